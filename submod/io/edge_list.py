"""Edge lists: one row for each candidate and element that it covers."""

import numpy as np
from numpy.typing import NDArray

from submod.errors import InputError
from submod.io.body import Body
from submod.io.options import Columns, Layout
from submod.io.table import Table
from submod.io.vocabulary import ID_WORDS, NUMBER_WORDS, ROW_NUMBERS, role_of, words
from submod.problems.network import Network


def parse_edge_list(text: str, layout: Layout, columns: Columns) -> Network:
    table = Table(text, layout, columns.given().values())
    roles = _assign_roles(table, columns)
    body = Body(table, list(roles.values()))
    source, target = roles.pop("source"), roles.pop("target")
    sources, candidates = body.ids(source)
    targets, elements = body.ids(target)
    if table.names and table.name(source) in candidates:
        repeated = sources == candidates.index(table.name(source))
        for row in np.flatnonzero(repeated)[:1]:
            if elements[targets[row]] == table.name(target):
                raise InputError(f"line {table.line_of(row)} repeats the header; remove it")

    numbers = dict(zip(roles, body.numbers(list(roles.values())), strict=True))
    if columns.as_distances and "weight" in roles:
        name = table.name(roles["weight"])
        if columns.weight or "weight" not in words(name):  # networkx calls lengths "weight"
            raise InputError(f"{name!r} is a similarity, but a radius needs a --distance COLUMN")
    if "value" in numbers and not columns.as_distances and np.ptp(numbers["value"]) > 0:
        name = table.name(roles["value"])
        raise InputError(
            f"is column {name!r} a similarity (larger is better) or a distance? "
            f"Give --weight {name!r}, --distance {name!r} or --unweighted"
        )
    per_node = {
        role: _one_for_each(table, roles[role], role, codes, ids, numbers[role])
        for role, codes, ids in [("cost", sources, candidates), ("demand", targets, elements)]
        if role in numbers
    }
    return Network(
        candidates,
        elements,
        sources,
        targets,
        weights=numbers.get("weight", numbers.get("value")),
        distances=numbers.get("distance"),
        demands=per_node.get("demand"),
        costs=per_node.get("cost"),
    )


def _assign_roles(table: Table, columns: Columns) -> dict[str, int]:
    """The column of each role. "value" is a number on the edges whose meaning is not known."""
    roles = {role: table.column(name) for role, name in columns.given().items()}
    if len(set(roles.values())) < len(roles):
        raise InputError("one column has been given two roles")
    free = [column for column in range(table.width) if column not in roles.values()]
    free = [column for column in free if _holds_data(table, column)]
    _assign_named_numbers(table, roles, free)
    _assign_ids(table, roles, free)
    if columns.unweighted:
        return {role: at for role, at in roles.items() if role not in ("weight", "distance")}
    if "weight" in roles and "distance" in roles:
        if not (columns.weight or columns.distance or columns.as_distances):
            raise InputError("has weights and distances; choose with --weight or --distance")
        del roles["distance" if columns.weight else "weight"]
    if "weight" not in roles and "distance" not in roles:
        unknown = [column for column in free if not table.names or table.is_numeric(column)]
        unknown = [column for column in unknown if "id" not in words(table.name(column))]
        if len(unknown) > 1 or (unknown and not table.is_numeric(unknown[0])):
            raise InputError(
                f"what is in column {table.listing(unknown)}? "
                "Give --weight COLUMN, --distance COLUMN or --unweighted"
            )
        if unknown:
            roles["value"] = unknown[0]
    return roles


def _holds_data(table: Table, column: int) -> bool:
    """False for an empty column, and for the unnamed index that R and pandas write."""
    if table.names and not table.names[column] and column == 0 and table.width > 2:
        return False
    # networkx.write_edgelist ends each row in {} when edges have no attributes.
    return bool(set(table.cells(column)) - {"", "{}"}) or bool(table.names and table.names[column])


def _assign_named_numbers(table: Table, roles: dict[str, int], free: list[int]) -> None:
    for role in [role for role in NUMBER_WORDS if role not in roles and table.width > 2]:
        named = [column for column in free if role_of(table.name(column), NUMBER_WORDS) == role]
        # "demand_id", and a "demand" that is text, are elements and not their demand.
        named = [each for each in named if not {"id", "point"} & set(words(table.name(each)))]
        named = [each for each in named if table.is_numeric(each) or role != "demand"]
        if len(named) > 1:
            named = [column for column in named if table.is_numeric(column)]
        if len(named) > 1:
            raise InputError(f"the {role} may be in {table.listing(named)}; give --{role} COLUMN")
        if named:
            roles[role] = named[0]
            free.remove(named[0])


def _assign_ids(table: Table, roles: dict[str, int], free: list[int]) -> None:
    for role in [role for role in ID_WORDS if role not in roles]:
        named = [column for column in free if role_of(table.name(column), ID_WORDS) == role]
        if len(named) == 1:
            roles[role] = named[0]
            free.remove(named[0])
    missing = [role for role in ID_WORDS if role not in roles]
    if len(free) > len(missing):
        free[:] = [each for each in free if table.name(each).lower() not in ROW_NUMBERS]
    if len(free) < len(missing):
        raise InputError(f"an edge needs two ids; which column is the --{missing[0]}?")
    choice = free[: len(missing)]
    if table.names and missing and any(not table.is_numeric(each) for each in free[len(missing) :]):
        raise InputError(
            f"the ids may be in {table.listing(free)}; give --source COLUMN for the candidates "
            "and --target COLUMN for the elements"
        )
    roles.update(zip(missing, choice, strict=True))
    del free[: len(missing)]


def _one_for_each(
    table: Table,
    column: int,
    role: str,
    codes: NDArray[np.int32],
    ids: list[str],
    values: NDArray[np.float64],
) -> NDArray[np.float64]:
    """A node's number, which every one of its rows repeats."""
    numbers = np.empty(len(ids))
    numbers[codes] = values
    for row in np.flatnonzero(numbers[codes] != values)[:1]:
        name = table.name(column)
        raise InputError(
            f"line {table.line_of(row)}: the {role} of {ids[codes[row]]!r} is {values[row]:g} "
            f"here and {numbers[codes[row]]:g} further down; if the column describes the edge, "
            f"give --distance {name!r} or --weight {name!r}"
        )
    return numbers
