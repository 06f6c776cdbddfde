"""What the command says about an answer, as JSON or as a table."""

import json
import math
import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import numpy as np

from submod.applications.networks.network import Network
from submod.applications.networks.sampling import SampledResult
from submod.errors import InputError, ResultWarning
from submod.inputs.values import Numbered
from submod.result import CoverResult, Selection

Report = dict[str, Any]

SUMMARY = {
    "value": "value",
    "error": "standard error of the value, from sampled cascades",
    "mean_distance": "mean distance",
    "cost": "cost",
    "upper_bound": "no answer has a value above",
    "lower_bound": "no cover costs less than",
}


def describe(network: Network, result: Selection, given: dict[str, Any]) -> Report:
    """The answer's JSON, for the options that were `given`. A time limit leaves a bound."""
    radius, searched = given["radius"], given["time_limit"] is not None
    bound, is_cascade = given["bound"] or searched, bool(given.get("cascade"))
    costs = None if network.costs is None else network.costs[result.indices]
    report: Report = {
        "reading": f"{network.reading}; {_kind(network)}",
        "objective": _objective(network, radius, is_cascade),
        "candidates": len(network.candidates),
        "elements": len(network.elements),
        "items": list(result.items),
        "gains": np.asarray(result.gains).tolist(),
        "value": result.value,
        "cost": len(result.items) if costs is None else math.fsum(costs),
        "notes": [],
    }
    demand = len(network.elements) if network.demands is None else float(network.demands.sum())
    if network.distances is not None and radius is None:
        report["mean_distance"] = network.farthest - result.value / (demand or 1)
        if len(network.sources) < len(network.candidates) * len(network.elements):
            served = np.unique(network.targets[np.isin(network.sources, result.indices)])
            report["notes"].append(
                "a pair without a route counts as the longest distance; "
                f"{len(network.elements) - len(served)} elements have no route from any pick"
            )
    elif is_cascade or network.weights is None:
        report["total"] = demand
    if costs is not None:
        if math.isclose(report["cost"], result.cost, rel_tol=1e-12):
            report["cost"] = result.cost  # 1.10 and 2.20 spend a budget of 3.30 exactly
        report["costs"] = costs.tolist()
    if isinstance(result, CoverResult):
        report["uncovered"] = result.uncovered
        report["share"] = 1.0 if result.share is None else result.share
        if bound:
            report["lower_bound"] = result.lower_bound()
    elif bound:
        report["upper_bound"] = result.upper_bound()
    if searched:
        report["optimal"] = result.optimal
        report["notes"] += ["this answer is proved optimal"] * result.optimal
    if isinstance(result, SampledResult):
        report["error"] = result.error
        report["notes"] += ["the bound holds with 99.9% confidence"] * bound
    if not np.isfinite([demand, *(each for each in report.values() if type(each) is float)]).all():
        raise InputError("the numbers add up to more than a float64 holds; use larger units")
    report["notes"] += id_notes(network, given["kind"])
    return report


@contextmanager
def noted_warnings(notes: list[str]) -> Iterator[None]:
    """Add each warning that is given meanwhile to the notes, once."""
    with warnings.catch_warnings(record=True, action="always", category=ResultWarning) as caught:
        yield
    notes += dict.fromkeys(str(each.message) for each in caught)


def id_notes(network: Network, kind: str | None) -> list[str]:
    """What to say of ids that may have been meant as the same node."""
    is_open = not (kind or network.is_graph or isinstance(network.candidates, Numbered))
    if is_open and not set(network.candidates).isdisjoint(network.elements):
        return [
            "each first id was read as covering the second; some ids are in both columns, "
            "so if this is one graph give --directed or --undirected"
        ]
    sides = [network.elements] if network.is_graph else [network.candidates, network.elements]
    pairs = (_look_alikes(ids) for ids in sides if not isinstance(ids, Numbered))
    return ["ids stay text, so {} and {} are not the same".format(*pair) for pair in pairs if pair]


def _look_alikes(ids: Sequence[Any]) -> list[str]:
    """Two ids that differ only in case, width, an exponent or a final "." or ".0", if any do."""
    text = unicodedata.normalize("NFKC", "\0".join([*ids, ""])).casefold()
    if "e+" in text:
        text = re.sub(r"\b\d(\.\d+)?e\+\d+\b", lambda number: f"{float(number[0]):.15g}", text)
    plain = text.replace(".0\0", "\0").replace(".\0", "\0").split("\0")[:-1]
    if len(set(plain)) == len(plain):
        return []
    twice = Counter(plain).most_common(1)[0][0]
    return sorted(own for own, each in zip(ids, plain, strict=True) if each == twice)[:2]


def _kind(network: Network) -> str:
    if not network.is_graph:
        return "candidates cover separate elements"
    return "an undirected graph" if network.is_undirected else "a directed graph"


def _objective(network: Network, radius: float | None, is_cascade: bool) -> str:
    what = "nodes" if network.is_graph else "elements"
    what = what if network.demands is None else "demand"
    if is_cascade:
        return f"expected {what} reached"
    if radius is not None:
        return f"{what} within {radius:g}"
    if network.distances is not None:
        return f"distance saved from {network.farthest:g}, over all {what}"
    return f"{what} covered" if network.weights is None else f"best weight, over all {what}"


def as_json(report: Report) -> str:
    return json.dumps(report, indent=2) + "\n"


def as_table(report: Report) -> str:
    columns = {
        "pick": [str(place + 1) for place in range(len(report["items"]))],
        "item": report["items"],
        "gain": map(number, report["gains"]),
        "value": map(number, accumulate(report["gains"])),
    }
    if "costs" in report:
        columns["cost"] = map(number, report["costs"])
    lines = aligned(columns, "item")
    sizes = f"{report['candidates']} candidates, {report['elements']} elements"
    lines += ["", f"read: {shown(report['reading'])}"]
    lines.append(f"objective: {report['objective']} ({sizes})")
    for key, label in SUMMARY.items():
        if key in report:
            lines.append(f"{label}: {number(report[key])}")
        if key == "value" and report.get("total"):
            lines[-1] += f" of {number(report['total'])} ({percent(report[key] / report['total'])})"
    if "share" in report:
        left = f"{len(report['uncovered'])} elements are left uncovered"
        lines.append(f"covered: {percent(report['share'])} of the whole demand; {left}")
    lines += [f"note: {shown(note)}" for note in report["notes"]]
    return "\n".join(lines) + "\n"


def draw_gains(axes: Any, report: Report) -> None:
    """The value reached after each pick, and what each pick added."""
    gains = report["gains"]
    steps = np.arange(len(gains) + 1) + 0.5
    axes.stairs(gains, steps, fill=True, color="0.8", label="gain of the pick")
    marker = "o" if len(gains) <= 50 else ""
    axes.plot(list(accumulate(gains, initial=0)), marker=marker, label="value so far")
    if "total" in report:
        axes.axhline(report["total"], color="0.3", linestyle=":", label="everything")
    if "upper_bound" in report:
        axes.axhline(report["upper_bound"], color="C3", linestyle="--", label="upper bound")
    axes.locator_params("x", integer=True)
    axes.set(xlabel="picks", ylabel=report["objective"], ylim=(0, None))
    axes.figure.legend(loc="outside upper center", ncols=4, frameon=False)


def aligned(columns: dict[str, Any], left: str) -> list[str]:
    """The lines of a table. The column named `left` is set left, and the others right."""
    rows = [list(columns), *(list(map(shown, row)) for row in zip(*columns.values(), strict=True))]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [
        "  ".join(
            cell.ljust(width) if name == left else cell.rjust(width)
            for name, cell, width in zip(columns, row, widths, strict=True)
        )
        for row in rows
    ]


def number(value: float) -> str:
    return f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.6g}"


def percent(share: float) -> str:
    """Never rounded up to 100%."""
    return f"{min(share, 0.999) if share < 1 - 1e-9 else 1:.1%}"


def shown(text: str) -> str:
    """Text in which nothing can break a line or steer a terminal."""
    return text if text.isprintable() else repr(text)
