"""What `submod site` prints and writes."""

import io
import json
import math
from typing import Any

from submod import SitingPlan
from submod.applications.siting.sides import named
from submod.cli.report import Report, aligned, number, percent, shown

OBJECTIVES = {
    "p-median": "sum of demand times distance",
    "p-center": "longest distance",
    "maximal-covering": "demand covered",
    "set-covering": "cost",
}
# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def describe(model: str, plan: SitingPlan, reading: list[str], notes: list[str]) -> Report:
    pairs = plan.to_frame("pair")
    served, travel = pairs.served.sum(), pairs.served @ pairs.distance
    if split := pairs.client[pairs.client.duplicated()].unique().tolist():
        notes = [*notes, f"split between sites, with a row for each part in a .csv: {named(split)}"]
    return {
        "reading": reading,
        "model": model,
        "objective": OBJECTIVES[model],
        "items": plan.items,
        "value": plan.value,
        "bound": plan.bound,
        "gap": plan.gap,
        "optimal": plan.optimal,
        "cost": plan.cost,
        "share": plan.share,
        "mean_distance": travel / served if served else None,
        "uncovered": plan.uncovered,
        "sites": _rows(plan, "site"),
        "notes": notes,
    }


def _rows(plan: SitingPlan, by: str) -> list[dict[str, Any]]:
    """With None for a number that JSON and spreadsheets do not have."""
    columns = {
        name: [None if isinstance(v, float) and not math.isfinite(v) else v for v in values]
        for name, values in plan.columns(by).items()
    }
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def as_json(report: Report, plan: SitingPlan) -> str:
    tables = {"clients": _rows(plan, "client")}
    if "capacity" in plan.columns("site"):
        tables["pairs"] = _rows(plan, "pair")
    return json.dumps(report | tables, indent=2) + "\n"


def as_csv(plan: SitingPlan) -> str:
    """A row for each client, or for each part of one that is split, so that loads add up."""
    table = plan.to_frame().reset_index()
    if "split" in table:
        parts = table[["client"]].merge(plan.to_frame("pair").astype(object), "left")
        table = parts.join(plan.to_frame().drop(columns=parts.columns[1:]), "client")[table.columns]
        table["served"] = table["served"].astype(float).fillna(0)
    return table.map(_cell).to_csv(index=False, lineterminator="\r\n")


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.15g}" if math.isfinite(value) else ""
    return f"'{value}" if isinstance(value, str) and value.startswith(FORMULA_MARKS) else value


def as_table(report: Report) -> str:
    sites = report["sites"]
    columns = {name: [_text(row[name]) for row in sites] for name in (sites[0] if sites else ())}
    lines = [*aligned(columns, "site"), ""]
    lines += [f"read: {shown(line)}" for line in report["reading"]]
    lines.append(f"{report['objective']}: {number(report['value'])}, {_verdict(report)}")
    lines.append(f"served: {percent(report['share'])} of the demand")
    if report["mean_distance"] is not None:
        lines[-1] += f", at a mean distance of {number(report['mean_distance'])}"
    if report["uncovered"]:
        lines.append(f"not fully served: {shown(named(report['uncovered']))}")
    lines += [f"note: {shown(note)}" for note in report["notes"]]
    return "\n".join(lines) + "\n"


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else value if isinstance(value, str) else number(value)


def _verdict(report: Report) -> str:
    if report["optimal"]:
        return "proved optimal"
    gap = math.ceil(1e4 * report["gap"]) / 1e4
    return f"within {gap:.2%} of the bound {number(report['bound'])}; --time-limit may narrow that"


def as_map(report: Report, plan: SitingPlan, suffix: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 8), dpi=120, layout="constrained")
    axes = plan.plot(ax=figure.subplots())
    axes.set_title(f"{len(plan.items)} sites; {report['objective']}: {number(plan.value)}")
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:].lower())
    return picture.getvalue()
