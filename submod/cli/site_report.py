"""What `submod site` prints and writes."""

import math
from typing import Any

import numpy as np
import pandas as pd

from submod import SitingPlan
from submod.applications.siting.reading import named
from submod.cli.report import Report, aligned, number, percent, shown

# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def describe(plan: SitingPlan, notes: list[str]) -> Report:
    """The plan's part of the answer's JSON."""
    pairs = _table(plan, "pair")
    served, travel = pairs.served.sum(), (pairs.served * pairs.distance).sum()
    if split := pairs.client[pairs.client.duplicated()].unique().tolist():
        notes = [*notes, f"split between sites, with a row for each part in --out: {named(split)}"]
    names = "items", "value", "bound", "gap", "optimal", "cost", "share", "uncovered"
    report = {name: getattr(plan, name) for name in names}
    report |= {"mean_distance": travel / served if served else None, "notes": notes}
    tables = ["site", "client"] + ["pair"] * ("capacity" in plan.to_frame("site"))
    return report | {f"{by}s": _table(plan, by).to_dict("records") for by in tables}


def _table(plan: SitingPlan, by: str) -> pd.DataFrame:
    """Without shapes, and with None for a number that JSON and spreadsheets do not have."""
    table = pd.DataFrame(plan.to_frame(by)).drop(columns="geometry", errors="ignore")
    table = table.reset_index(drop=by == "pair").astype(object)
    return table.mask(table.isna() | (table == np.inf), None)


def _parts(plan: SitingPlan) -> pd.DataFrame:
    """A row for each client, or for each part of one that is split, so that loads add up."""
    clients = _table(plan, "client")
    if "split" not in clients:
        return clients
    pairs, is_split = _table(plan, "pair").set_index("client"), clients.split.astype(bool)
    parts = clients[is_split].drop(columns=pairs.columns).join(pairs, "client")
    return pd.concat([clients[~is_split], parts]).sort_index(kind="stable")


def as_geojson(plan: SitingPlan, shapes: dict[str, Any]) -> Report:
    """The chosen sites and then the clients, each with its `role` and its row of the plan."""
    features = []
    for role, table in ("site", _table(plan, "site")), ("client", _parts(plan)):
        table.insert(0, "role", role)
        features += table.set_geometry(shapes[role][table[role]].array).iterfeatures(drop_id=True)
    return {"type": "FeatureCollection", "features": features}


def as_csv(plan: SitingPlan) -> bytes:
    """The clients. Excel takes a file for UTF-8 only if it starts with a byte-order mark."""
    text = _parts(plan).map(_cell).to_csv(index=False, lineterminator="\r\n")
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.15g}"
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
