"""What `submod site` prints and writes."""

import io
import json
import math
from typing import Any

import numpy as np
import pandas as pd

from submod import SitingPlan
from submod.applications.siting.sides import named
from submod.cli.report import Report, aligned, number, percent, shown

OBJECTIVES = {
    "p-median": "sum of demand times distance",
    "p-center": "longest distance",
    "maximal-covering": "demand covered",
    "set-covering": "cost",
    "fixed-charge": "cost of opening and travel",
    "p-dispersion": "least distance between sites",
}
# A spreadsheet takes a cell that starts so for a formula, unless an apostrophe comes first.
FORMULA_MARKS = ("=", "+", "-", "@", "\t", "\r")


def describe(model: str, plan: SitingPlan, reading: list[str], notes: list[str]) -> Report:
    pairs = pd.DataFrame(plan.columns("pair"))
    served, travel = pairs.served.sum(), pairs.served @ pairs.distance
    if split := pairs.client[pairs.client.duplicated()].unique().tolist():
        notes = [*notes, f"split between sites, with a row for each part in --out: {named(split)}"]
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
        "sites": _table(plan, "site").to_dict("records"),
        "notes": notes,
    }


def _table(plan: SitingPlan, by: str) -> pd.DataFrame:
    """With None for a number that JSON and spreadsheets do not have."""
    table = pd.DataFrame(plan.columns(by), dtype=object)
    return table.mask(table.isna() | (table == np.inf), None)


def _parts(plan: SitingPlan) -> pd.DataFrame:
    """A row for each client, or for each part of one that is split, so that loads add up."""
    clients, pairs = _table(plan, "client"), _table(plan, "pair")
    if "split" not in clients:
        return clients
    whole, split = clients[~clients.split.astype(bool)], clients[clients.split.astype(bool)]
    parts = split.drop(columns=pairs.columns[1:]).join(pairs.set_index("client"), "client")
    return pd.concat([whole, parts]).sort_index(kind="stable")


def as_json(report: Report, plan: SitingPlan) -> str:
    tables = {"clients": _table(plan, "client").to_dict("records")}
    if "capacity" in plan.columns("site"):
        tables["pairs"] = _table(plan, "pair").to_dict("records")
    return json.dumps(report | tables, indent=2) + "\n"


def as_geojson(plan: SitingPlan, sites: Any, clients: Any) -> str:
    """The chosen sites and then the clients, each with its `role` and its row of the plan."""
    features = []
    for role, table, shapes in (
        ("site", _table(plan, "site"), sites),
        ("client", _parts(plan), clients),
    ):
        shapes = shapes.to_crs(4326) if shapes.crs else shapes
        table.insert(0, "role", role)
        features += table.set_geometry(shapes[table[role]].array).iterfeatures(drop_id=True)
    return json.dumps({"type": "FeatureCollection", "features": features}) + "\n"


def as_csv(plan: SitingPlan) -> str:
    return _parts(plan).map(_cell).to_csv(index=False, lineterminator="\r\n")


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


def as_map(report: Report, plan: SitingPlan, suffix: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 8), dpi=120, layout="constrained")
    axes = plan.plot(ax=figure.subplots())
    axes.set_title(f"{len(plan.items)} sites; {report['objective']}: {number(plan.value)}")
    picture = io.BytesIO()
    figure.savefig(picture, format=suffix[1:].lower())
    return picture.getvalue()
