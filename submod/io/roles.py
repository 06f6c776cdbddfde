"""Which column has which role: the one that the user gives, or the one with the role's name.

Any other column of numbers that could change the answer raises a question.
"""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass

from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import (
    ID_WORDS,
    NUMBER_WORDS,
    denies_length,
    hints_at,
    names_ids,
    names_row_numbers,
    role_of,
    words,
)
from submod.io.cells import Cells


@dataclass(frozen=True)
class Columns:
    """Where each role is found: a column's name or its number from 1, or a GraphML attribute."""

    source: str | None = None
    target: str | None = None
    weight: str | None = None
    distance: str | None = None
    demand: str | None = None
    cost: str | None = None
    ignore: Sequence[str] = ()
    """Columns that have no role, whatever their names."""
    unweighted: bool = False
    """Ignore the numbers on the edges."""
    as_distances: bool = False
    """The numbers on the edges are distances, as a radius implies."""
    as_weights: bool = False
    """The numbers on the edges are weights."""
    needs_costs: bool = True
    """If not, costs that cannot be read are left unused."""

    def __post_init__(self) -> None:
        as_weights, as_distances = (
            self.weight or self.as_weights,
            self.distance or self.as_distances,
        )
        # `as_distances` may go with `unweighted`: a radius then counts hops.
        if (as_weights and as_distances) or (self.unweighted and (as_weights or self.distance)):
            names = "weight", "as_weights", "distance", "as_distances", "unweighted"
            said = ({name: getattr(self, name)} for name in names if getattr(self, name))
            question = "the edges' numbers have one meaning, and a radius needs distances."
            raise AmbiguousInputError(question, *said)

    def given(self) -> dict[str, str]:
        """The roles that have been placed."""
        names = {role: getattr(self, role) for role in ID_WORDS | NUMBER_WORDS}
        return {role: str(name) for role, name in names.items() if name is not None}


def free_columns(cells: Cells, columns: Columns, taken: Collection[int]) -> list[int]:
    """The columns that are free to take a role."""
    ignored = set(map(cells.column, columns.ignore))
    return [at for at in range(cells.width) if at not in taken and at not in ignored]


def named(cells: Cells, free: Sequence[int], role: str) -> list[int]:
    """The columns whose names stand for a role. Those of a number's role must not hold words."""
    found = [at for at in free if role_of(cells.name(at)) == role]
    if role == "demand":  # Text of that name is the ids of the points of demand.
        return [at for at in found if cells.kind(at) != "text"]
    return [at for at in found if role in ID_WORDS or not cells.holds_words(at)]


def unexplained(cells: Cells, free: Sequence[int]) -> list[int]:
    """The columns of numbers or flags, but for those named as ids."""
    return [
        at
        for at in free
        if cells.kind(at) in ("number", "flag")
        and not (cells.names and (names_ids(cells.names[at]) or names_row_numbers(cells.names[at])))
    ]


def node_number(
    cells: Cells, free: Sequence[int], role: str, fits: Callable[[int], bool] = lambda _: True
) -> int | None:
    """The column of the "demand" or "cost". One that hints at it, and `fits`, raises a question."""
    if found := named(cells, free, role):
        return cells.only(role, found)
    prices = [at for at in free if role == "cost" and cells.kind(at) == "text"]
    prices = [at for at in prices if not cells.holds_words(at)]  # such as $5
    for at in unexplained(cells, free) + prices:
        if hints_at(name := cells.name(at), role) and fits(at):
            question = f"is {cells.noun} {name!r} the {role}?"
            raise AmbiguousInputError(question, {role: name}, {"ignore": name})
    return None


def edge_number(
    cells: Cells, free: Sequence[int], columns: Columns, *, in_graph: bool, optional: bool = False
) -> dict[str, int]:
    """The column of the edges' "weight" or "distance", if they have one.

    Numbers of no known meaning raise a question, unless `optional` and there is no radius.
    """
    given = {role: name for role, name in columns.given().items() if role in ("weight", "distance")}
    if given or columns.unweighted:
        return {role: cells.column(name) for role, name in given.items()}
    free = [at for at in free if cells.sample(at)]
    weights, distances = named(cells, free, "weight"), named(cells, free, "distance")
    others = [at for at in unexplained(cells, free) if at not in weights + distances]
    if columns.as_distances:
        roles, others = ["distance"], [at for at in others if cells.kind(at) == "number"]
        # networkx calls lengths weights. Similarities are no lengths, but are worth a question.
        plain = distances or [at for at in weights if "weight" in words(cells.name(at))]
        # A graph has another reading, which is hops.
        if len(others) == 1 and not (in_graph and cells.names):
            plain = plain or [at for at in others if not denies_length(cells.name(at))]
        found = distances or sorted({*plain, *others}) or weights
    else:
        roles = ["weight"] if columns.as_weights else ["weight", "distance"]
        others = [at for at in others if not optional and not _is_constant(cells, at)]
        plain = (weights or others) if columns.as_weights else weights + distances
        found = plain or others
    if not found or (len(found) == 1 and found == plain):
        return {"distance" if at in distances else roles[0]: at for at in found}
    if found == others and cells.names and not (in_graph or columns.as_distances):
        roles += ["demand", "cost"]
    choices: list[dict[str, str | bool]] = [
        {role: cells.name(at)} for at in found for role in roles
    ]
    if len(found) > 1 and not cells.names:
        choices.insert(0, {"format": "matrix"})
    if in_graph or not columns.as_distances:
        choices.insert(0, {"unweighted": True})
    question = "hold the lengths?" if columns.as_distances else "count, and as what?"
    raise AmbiguousInputError(f"does {cells.noun} {cells.listing(found)} {question}", *choices)


def _is_constant(cells: Cells, column: int) -> bool:
    """Whether all edges have one number above 0, so that no reading tells them apart."""
    with suppress(InputError):
        values = cells.numbers([column])[0]
        return bool(values.min() == values.max() > 0)
    return False
