"""The one gate for what columns mean.

A role comes from an argument, from the column's name, or from its position if no other column
could be meant. Any other column that could change the answer raises `Roles.question`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import (
    ID_WORDS,
    NUMBER_WORDS,
    denies_length,
    ends_among,
    mentions,
    names_ids,
    names_row_numbers,
    role_of,
)
from submod.io.cells import Cells
from submod.io.source import FORMATS, KINDS, StrPath


@dataclass(frozen=True)
class Meaning:
    """What a user has said that a file means. `read_network` describes the fields."""

    format: str | None = None
    kind: str | None = None
    graph: str | None = None
    source: str | None = None
    target: str | None = None
    weight: str | None = None
    distance: str | None = None
    demand: str | None = None
    cost: str | None = None
    demand_file: StrPath | None = None
    demand_id: str | None = None
    cost_file: StrPath | None = None
    cost_id: str | None = None
    ignore: Sequence[str] = ()
    unweighted: bool = False
    as_distances: bool = False
    as_weights: bool = False
    needs_costs: bool = True

    def __post_init__(self) -> None:
        if self.format not in (None, *FORMATS) or self.kind not in (None, *KINDS):
            raise InputError(f"format must be one of {FORMATS}, and kind one of {KINDS}")
        for role in "demand", "cost":
            if getattr(self, f"{role}_id") and not self.file(role):
                raise InputError(f"{role}_id names a column of the {role} file, but there is none")
        weighted = self.weight or self.as_weights
        measured = self.distance or self.as_distances
        # `as_distances` may go with `unweighted`: a radius then counts hops.
        if (weighted and measured) or (self.unweighted and (weighted or self.distance)):
            names = "weight", "as_weights", "distance", "as_distances", "unweighted"
            said = ({name: getattr(self, name)} for name in names if getattr(self, name))
            question = "the edges' numbers have one meaning, and a radius needs distances."
            raise AmbiguousInputError(question, *said)

    def file(self, role: str) -> StrPath | None:
        """The second table that holds this role's numbers, if any."""
        return getattr(self, f"{role}_file", None)

    def columns(self, roles: Iterable[str] = (*ID_WORDS, *NUMBER_WORDS)) -> dict[str, str]:
        """The column of the main file that was given for each of these roles, if any."""
        names = {role: getattr(self, role) for role in roles if not self.file(role)}
        return {role: str(name) for role, name in names.items() if name is not None}


class Roles(dict[str, int]):
    """The column of each role. It starts with those that were `given`, and `find` adds others.

    The names to `ignore` count as far as the table has them.
    """

    def __init__(self, cells: Cells, given: Mapping[str, Any], ignore: Iterable[str] = ()) -> None:
        super().__init__({role: cells.column(name) for role, name in given.items() if name})
        self.cells, self.ignored = cells, list(map(cells.column, filter(cells.has, ignore)))

    @property
    def free(self) -> list[int]:
        """The columns that have no role yet, and may get one."""
        taken = {*self.values(), *self.ignored}
        return [at for at in range(self.cells.width) if at not in taken]

    def named(self, role: str) -> list[int]:
        """The free columns that are named for a role. Those of a number must not hold words."""
        cells = self.cells
        found = [at for at in self.free if role_of(cells.name(at)) == role]
        if role == "demand":  # Text of that name is the ids of the points of demand.
            return [at for at in found if cells.kind(at) != "text"]
        return [at for at in found if role in ID_WORDS or not cells.holds_words(at)]

    def numbers(self) -> list[int]:
        """The free columns of numbers or flags, but for those named as ids."""
        cells = self.cells
        ids = [at for at, own in enumerate(cells.names) if names_ids(own) or names_row_numbers(own)]
        return [at for at in self.free if at not in ids and cells.kind(at) in ("number", "flag")]

    def question(
        self, roles: Sequence[str], columns: Sequence[int], *others: dict[str, Any]
    ) -> AmbiguousInputError:
        """The error that offers each of the columns for each role, after any `others` answers."""
        choices = [{role: self.cells.name(at)} for at in columns for role in roles]
        asked = " or ".join(roles).replace("_", " ") + (", if any" if others else "")
        return AmbiguousInputError(f"which {self.cells.noun} is the {asked}?", *others, *choices)

    def take(self, role: str, columns: Sequence[int], argument: str | None = None) -> None:
        """Give the role to the only one of these columns. Otherwise the `argument` must choose."""
        if len(columns) != 1:
            raise self.question([argument or role], columns or self.free)
        self[role] = columns[0]

    def find(self, role: str, fits: Callable[[int], bool] = lambda _: True) -> None:
        """Find the "demand" or the "cost". Ask about a name like `opening_cost`, if it `fits`."""
        if role in self:
            return
        if found := self.named(role):
            self.take(role, found)
            return
        for at in self.free:
            name = self.cells.name(at)
            is_amount = self.cells.sample(at) and not self.cells.holds_words(at)
            if mentions(name, role) and is_amount and not names_ids(name) and fits(at):
                question = f"is {self.cells.noun} {name!r} the {role}?"
                raise AmbiguousInputError(question, {role: name}, {"ignore": name})

    def find_ends(self) -> None:
        """Find the "source" and the "target"."""
        for role in ID_WORDS:
            if role not in self and len(found := self.named(role)) == 1:
                self[role] = found[0]
        if not (missing := [role for role in ID_WORDS if role not in self]):
            return
        possible = self._possible_ends(len(missing))
        if len(possible) < len(missing):
            raise self.question(missing[:1], self.free)
        names = [self.cells.name(at) for at in possible]
        pair = ends_among(names) if len(missing) == 2 else []
        # Beside further columns, a bare start and end may be times.
        if pair and (len(possible) <= 3 or names_ids(names[pair[0]])):
            possible = [possible[at] for at in pair]
        elif not self._are_clear(possible[: len(missing)], possible[len(missing) :]):
            orders = permutations(names[:5], len(missing))
            choices = [dict(zip(missing, order, strict=True)) for order in orders]
            raise AmbiguousInputError("which columns hold the ids?", *choices)
        self.update(zip(missing, possible, strict=False))

    def _possible_ends(self, needed: int) -> list[int]:
        """The free columns, less those that are named as amounts or as row numbers."""
        cells = self.cells
        if cells.width == 2 or not cells.names:
            return [at for at in self.free if at < 2 or cells.sample(at)]
        amounts = [at for role in NUMBER_WORDS for at in self.named(role)]
        amounts += [at for at in self.numbers() if mentions(cells.name(at), "cost")]
        possible = [at for at in self.free if at not in amounts and cells.sample(at)]
        index = [at for at in possible if names_row_numbers(cells.names[at])]
        if sum(names_ids(cells.name(at)) for at in possible) < 3:  # Then "id" may hold one end.
            index = [at for at in index if cells.name(at).lower() != "id"]
        return [at for at in possible if at not in index or len(possible) == needed]

    def _are_clear(self, ends: list[int], rest: list[int]) -> bool:
        """Whether nothing speaks against these ids: not their names, nor the other columns."""
        cells = self.cells
        if any(role_of(cells.name(at)) in ID_WORDS for at in ends + rest):
            return False  # Two columns are named for one role.
        if not set(rest) <= set(self.numbers()):
            return False
        if not rest or not cells.has_own_names or all(names_ids(cells.name(at)) for at in ends):
            return True
        # Whole numbers may be ids too, unless the ends are text and the edges have no other number.
        texts = [at for at in ends if cells.kind(at) == "text"]
        whole = [at for at in ends + rest if cells.holds_whole_numbers(at)]
        is_only_number = texts == ends and cells.width == 3
        return len(texts) == 2 or is_only_number or {*texts, *whole} == {*ends}

    def find_edge_number(self, meaning: Meaning, *, in_graph: bool, optional: bool = False) -> None:
        """Find the "weight" or the "distance", if the edges have one.

        Numbers of no known meaning raise the question, unless `optional` and there is no radius.
        """
        if "weight" in self or "distance" in self or meaning.unweighted:
            return
        cells = self.cells
        weights = [at for at in self.named("weight") if cells.sample(at)]
        distances = [at for at in self.named("distance") if cells.sample(at)]
        others = [at for at in self.numbers() if at not in weights + distances]
        if meaning.as_distances:
            roles = ["distance"]
            found = distances or weights + [at for at in others if cells.kind(at) == "number"]
            is_clear = len(found) == 1 and self._may_be_length(found[0], in_graph)
        else:
            roles = ["weight"] if meaning.as_weights else ["weight", "distance"]
            others = [at for at in others if not optional and not cells.is_constant(at)]
            named = weights if meaning.as_weights else weights + distances
            found = named or others
            is_clear = len(found) == 1 and bool(named or meaning.as_weights)
        if is_clear:
            self["distance" if found == distances else roles[0]] = found[0]
        elif found:
            if found == others and cells.names and not (in_graph or meaning.as_distances):
                roles += ["demand", "cost"]
            none = [{"unweighted": True}] if in_graph or not meaning.as_distances else []
            raise self.question(roles, found, *none)

    def _may_be_length(self, column: int, in_graph: bool) -> bool:
        """Whether the edges' only number is what a radius measures. In a graph that may be hops."""
        name = self.cells.name(column)
        if role_of(name) == "weight":  # networkx calls lengths weights, but no similarity is one.
            return "weight" in name.lower()
        is_unnamed = not self.cells.names
        return role_of(name) == "distance" or is_unnamed or not (in_graph or denies_length(name))
