"""A second table, with a row for each candidate or element."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import names_ids, same_name
from submod.io.cells import to_numpy
from submod.io.layout import Layout
from submod.io.roles import Meaning, Roles
from submod.io.table import Table


def node_table(text: str, layout: Layout, given: dict[str, Any], known: Sequence[Any]) -> Table:
    """The table beside a main file of the `known` ids. Its rows are laid out in their own way."""
    layout = replace(layout, separator=None, header=None, skip=0)
    asked = list(filter(None, given.values()))
    try:
        return Table(text, layout, asked)
    except AmbiguousInputError as error:
        if {"header": True} not in error.args:
            raise
    table = Table(text, replace(layout, header=False))
    is_data = any(cells[0].as_py() in known for cells in table.columns)
    return table if is_data else Table(text, replace(layout, header=True), asked)


def with_numbers(
    network: Network, role: str, text: str, layout: Layout, meaning: Meaning, known_as: list[str]
) -> Network:
    """The network with a table's "demand" or "cost". `known_as` names the main file's ids."""
    known = network.elements if role == "demand" else network.candidates
    given = {"id": getattr(meaning, f"{role}_id"), role: getattr(meaning, role)}
    table = node_table(text, layout, given, known)
    roles = Roles(table, given)
    if role not in roles and (found := roles.named(role)):
        roles.take(role, found)
    if "id" not in roles:
        roles.take("id", holding_ids(roles, known, known_as), f"{role}_id")
    if role not in roles:
        roles.take(role, roles.numbers())
    # Further ids are elements if they have a demand. Their costs are never used.
    is_used = to_numpy(pc.is_in(table.columns[roles["id"]], pa.array(known, pa.string())))
    if role == "demand":
        is_used = is_used | np.isfinite(table.numbers([roles[role]], missing=np.inf)[0])
    rows = table.only_rows(np.flatnonzero(is_used))
    ids: list[Any] = rows.keys(roles["id"])
    numbers = dict(zip(ids, rows.numbers([roles[role]])[0], strict=True))
    if missing := [label for label in known if label not in numbers]:
        where = f"in column {table.name(roles['id'])!r} ({len(missing)} ids are missing)"
        raise InputError(f"has no {role} for {missing[0]!r} {where}")

    labels = list(dict.fromkeys([*known, *numbers]))
    values = np.array([numbers[label] for label in labels])
    reading = f"{network.reading}; {meaning.file(role)}: {table.describe(roles)}"
    if role == "cost":
        return replace(network, costs=values, reading=reading)
    if network.candidates is network.elements:
        if network.costs is not None and len(labels) > len(known):
            raise InputError(f"{labels[-1]!r} has a demand, but is no node and has no cost")
        network = replace(network, candidates=labels)
    return replace(network, elements=labels, demands=values, reading=reading)


def holding_ids(roles: Roles, known: Sequence[Any], known_as: Sequence[str]) -> list[int]:
    """The free column that is named as in the main file, or else those that hold its ids."""
    table, columns = roles.cells, roles.free
    plain = _without_zeros(pa.array(known, pa.string()))
    held = (pc.is_in(plain, value_set=_without_zeros(table.columns[at])) for at in columns)
    shares = {at: to_numpy(each).mean() for at, each in zip(columns, held, strict=True)}
    same = [at for at in columns if any(same_name(table.name(at), name) for name in known_as)]
    found = [at for at in same if shares[at] and table.names]
    found = found or [at for at in columns if 2 * shares[at] >= max(shares.values()) > 0]
    if not found:
        raise InputError(f"no column holds ids such as {known[0]!r}")
    if found == [0, 1] and table.width == 2 and (not table.names or names_ids(table.name(0))):
        return [0]
    # Columns with the same cells are one reading.
    return [at for at in found if at == found[0] or table.columns[at] != table.columns[found[0]]]


def _without_zeros(ids: Any) -> Any:
    """03 and 3.0 are not the id 3, but a column of them is more likely meant than row numbers."""
    return pc.replace_substring_regex(ids, r"^0*(\d+)(\.0*)?$", r"\1")
