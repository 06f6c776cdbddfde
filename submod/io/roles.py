"""Which column or attribute has which role."""

from collections.abc import Callable, Collection, Sequence

import numpy as np

from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import (
    denies_length,
    hints_at,
    names_ids,
    names_row_numbers,
    role_of,
    words,
)
from submod.io.cells import Cells
from submod.io.options import Columns


def named(cells: Cells, free: Sequence[int], role: str) -> list[int]:
    """The columns whose names stand for a role. Those of a number's role must hold digits."""
    found = [at for at in free if role_of(cells.name(at)) == role]
    if role in ("source", "target"):
        return found
    return [
        at
        for at in found
        if cells.kind(at) != "text"
        or (role != "demand" and all(any(map(str.isdigit, cell)) for cell in cells.sample(at)))
    ]


def node_number(
    cells: Cells, free: Sequence[int], role: str, fits: Callable[[int], bool] = lambda _: True
) -> int | None:
    """The column of the "demand" or "cost". One that only hints at it, and `fits`, is a doubt."""
    if found := named(cells, free, role):
        return cells.only(role, found)
    for at in unexplained(cells, free):
        if hints_at(name := cells.name(at), role) and fits(at):
            raise AmbiguousInputError(
                f"is {cells.noun} {name!r} the {role}?", {role: name}, {"ignore": name}
            )
    return None


def edge_number(
    cells: Cells, free: Sequence[int], columns: Columns, *, in_graph: bool, optional: bool = False
) -> dict[str, int]:
    """The column of the edges' "weight" or "distance", if they have one.

    Numbers of no known meaning are a doubt, unless they are `optional` and there is no radius.
    """
    given = {role: name for role, name in columns.given().items() if role in ("weight", "distance")}
    if given or columns.unweighted:
        return {role: cells.column(name) for role, name in given.items()}
    weights, distances = (named(cells, free, role) for role in ("weight", "distance"))
    weights, distances = ([at for at in each if cells.sample(at)] for each in (weights, distances))
    others = [at for at in unexplained(cells, free) if at not in weights + distances]
    if columns.as_distances:
        roles = ["distance"]
        lengths = [at for at in weights if "weight" in words(cells.name(at))]  # as in networkx
        others = [at for at in others if cells.kind(at) == "number"]
        found = distances or lengths + others
        # Without a distance, a graph has another reading: hops.
        only = len(found) == 1 and (found != others or not (in_graph and cells.names))
        only = only and not (found == others and denies_length(cells.name(found[0])))
        found = found or weights  # similarities, which a radius cannot use
    else:
        roles = ["weight"] if columns.as_weights else ["weight", "distance"]
        others = [at for at in others if not optional and not _is_constant(cells, at)]
        found = (weights or others) if columns.as_weights else (weights + distances or others)
        only = len(found) == 1 and (found != others or columns.as_weights)
    if only:
        return {"distance" if found == distances else roles[0]: found[0]}
    if not found:
        return {}
    if found == others and cells.names and not (in_graph or columns.as_distances):
        roles += ["demand", "cost"]
    choices: list[dict[str, str]] = [
        {role: cells.name(at)}
        for at in found
        for role in roles
        if role == "weight" or cells.kind(at) != "flag"
    ]
    if len(found) > 1 and not cells.names:
        choices.insert(0, {"format": "matrix"})
    plain = [] if columns.as_distances and not in_graph else [{"unweighted": True}]
    question = "hold the lengths?" if columns.as_distances else "count, and as what?"
    raise AmbiguousInputError(
        f"does {cells.noun} {cells.listing(found)} {question}", *plain, *choices
    )


def unexplained(cells: Cells, free: Sequence[int]) -> list[int]:
    """The columns of numbers or flags, but for those named as ids."""
    return [
        at
        for at in free
        if cells.kind(at) in ("number", "flag")
        and not (cells.names and (names_ids(cells.names[at]) or names_row_numbers(cells.names[at])))
    ]


def _is_constant(cells: Cells, column: int) -> bool:
    """Whether all edges have one number above 0, so that no reading tells them apart."""
    try:
        values = cells.numbers([column])[0]
    except InputError:
        return False
    return bool(values.min() == values.max() > 0)


def free_columns(cells: Cells, columns: Columns, taken: Collection[int]) -> list[int]:
    """The columns that are free to take a role."""
    ignored = set(map(cells.column, columns.ignore))
    return [at for at in range(cells.width) if at not in taken and at not in ignored]


def read_numbers(cells: Cells, roles: dict[str, int]) -> dict[str, np.ndarray]:
    """The numbers of all the roles. A distance that is missing is infinite."""
    values = dict(zip(roles, cells.numbers(list(roles.values()), missing=np.inf), strict=True))
    for role in roles.keys() - {"distance"}:
        cells.refuse(roles[role], np.isinf(values[role]), "is not a finite number")
    return values
