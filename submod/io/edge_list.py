"""Edge lists: one row for each candidate and element that it covers."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import permutations

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import (
    ID_WORDS,
    NUMBER_WORDS,
    ends_among,
    hints_at,
    names_a_pair,
    names_ids,
    names_row_numbers,
    words,
)
from submod.io.roles import Columns, edge_number, free_columns, named, node_number, unexplained
from submod.io.table import Table

# The comments by which SNAP and KONECT say what a file holds.
DECLARATIONS = {
    "undirected": r"(?i)#\s*undirected graph|%\s*sym\b",
    "directed": r"(?i)#\s*directed graph|%\s*asym\b",
    "bipartite": r"%\s*bip\b",
}
DIRECTIONS = ("directed", "undirected", "mutual")  # in Gephi's column Type
OWNERS = {"demand": "target", "cost": "source"}


class EdgeList:
    """A table whose columns have been given their `roles`.

    The roles in `elsewhere` are read from other files.
    """

    def __init__(
        self, table: Table, columns: Columns, kind: str | None, elsewhere: Collection[str]
    ) -> None:
        self.table, self.columns, self.kind = table, columns, kind
        self.roles = {role: table.column(name) for role, name in columns.given().items()}
        if len(set(self.roles.values())) < len(self.roles):
            raise InputError("one column has been given two roles")
        # networkx.write_edgelist ends each row in {} when edges have no attributes.
        free = free_columns(table, columns, self.roles.values())
        self.free = [at for at in free if table.sample(at) != ["{}"]]
        self._heed_declarations()
        self.in_graph = self.kind in ("directed", "undirected")
        self._find_ids()
        with ThreadPoolExecutor() as threads:
            found = threads.map(table.ids, [self.roles[role] for role in ID_WORDS])
            self.ids = dict(zip(ID_WORDS, found, strict=True))
        for role in OWNERS:
            self._find_node_number(role, is_placed=role in elsewhere or role in self.roles)
        self.roles |= edge_number(table, self.free, self.columns, in_graph=self.in_graph)

    def network(self) -> Network:
        table, roles = self.table, self.roles
        values = table.by_role({role: roles[role] for role in NUMBER_WORDS if role in roles})
        for role in values.keys() & OWNERS:
            values[role] = self._one_for_each(role, roles[role], values[role])
        (sources, candidates), (targets, elements) = self.ids.values()
        others = [] if self.columns.unweighted else unexplained(table, self.free)
        network = Network(
            candidates,
            elements,
            sources,
            targets,
            weights=values.get("weight"),
            distances=values.get("distance"),
            demands=values.get("demand"),
            costs=values.get("cost"),
            other_numbers=[table.name(at) for at in others if at not in roles.values()],
            reading=table.describe(roles),
        )
        if "direction" not in roles:
            return network.as_kind(self.kind)
        codes, directions = table.ids(roles["direction"])
        which = np.array([each.lower() for each in directions])
        table.refuse(roles["direction"], ~np.isin(which, DIRECTIONS)[codes], "is no direction")
        return network.undirected((which != "directed")[codes])

    def _take(self, role: str, column: int | None) -> None:
        if column is not None:
            self.roles[role] = column
            self.free.remove(column)

    def _heed_declarations(self) -> None:
        """What the file says of itself counts, unless the user has said otherwise."""
        table, top = self.table, self.table.comments[:10]
        for kind, pattern in DECLARATIONS.items():
            if self.kind is None and any(re.match(pattern, comment) for comment in top):
                self.kind = kind
        konect = re.match(r"%\s*(?:a?sym|bip)\s+(\w*weighted|positive)", "".join(top[:1]))
        if konect and konect[1] in ("unweighted", "positive"):
            self.columns = replace(self.columns, unweighted=True)
        elif konect and not table.names and table.width <= 4:
            table.names = ["source", "target", "weight", "time"][: table.width]
        for at in list(self.free) if table.width > 2 else []:
            if table.sample(at) and all(cell.lower() in DIRECTIONS for cell in table.sample(at)):
                self.free.remove(at)
                if self.kind is None:
                    self.roles["direction"], self.kind = at, "directed"

    def _find_ids(self) -> None:
        """By their names; and those that have none, in order, if no other column can be meant."""
        table = self.table
        by_name = {role: named(table, self.free, role) for role in ID_WORDS.keys() - self.roles}
        for role, found in by_name.items():
            self._take(role, found[0] if len(found) == 1 else None)
        if not (missing := [role for role in ID_WORDS if role not in self.roles]):
            return
        possible = self._possible_ids(len(missing))
        if len(possible) < len(missing):
            raise table.which(missing[0], self.free)
        names = list(map(table.name, possible))
        # Beside further ids, a start and an end may be times.
        if len(missing) == 2 and len(possible) <= 3 and not any(by_name.values()):
            possible = [possible[at] for at in ends_among(names)] or possible
        first, rest = possible[: len(missing)], possible[len(missing) :]
        # Of origin and facility, either may be the one that serves. Of item1 and item2, the first.
        rivals = [at for role in missing for at in by_name[role]]
        is_clear = set(rivals) <= set(first) and all(
            words(table.name(at)) == words(table.name(rivals[0])) for at in rivals
        )
        if not is_clear or (rest and not self._hold_no_ids(rest, first)):
            orders = permutations(names[:5], len(missing))
            choices = (dict(zip(missing, order, strict=True)) for order in orders)
            raise AmbiguousInputError(f"which of {table.listing(possible)} hold the ids?", *choices)
        for role, column in zip(missing, first, strict=True):
            self._take(role, column)

    def _possible_ids(self, needed: int) -> list[int]:
        """The free columns, less those that are named as numbers or as an index."""
        table = self.table
        if table.width == 2 or not table.names:
            return [at for at in self.free if at < 2 or table.sample(at)]
        numbers = [at for role in NUMBER_WORDS for at in named(table, self.free, role)]
        numbers += [at for at in unexplained(table, self.free) if hints_at(table.name(at), "cost")]
        possible = [at for at in self.free if at not in numbers and table.sample(at)]
        # A column "id" numbers the edges only if the two after it are named as ids too.
        edge_ids = all(names_ids(table.name(at)) for at in possible[:3])
        index = [
            at
            for at in possible
            if names_row_numbers(table.names[at])
            and table.kind(at) == "number"
            and (edge_ids or table.names[at].lower() != "id")
        ]
        return [at for at in possible if at not in index or len(possible) == needed]

    def _hold_no_ids(self, rest: list[int], first: list[int]) -> bool:
        """Whether the `rest` of the columns can be passed over in favour of the `first`."""
        table, columns = self.table, self.columns
        are_numbers = unexplained(table, rest) == rest
        if not table.names:
            return are_numbers or bool(columns.weight or columns.distance or columns.unweighted)
        names = list(map(table.name, first))
        if all(map(names_ids, names)):
            return are_numbers or names_a_pair(names)
        # Whole numbers may be ids too. Beside one column of text, they are if they need not be
        # the edges' number.
        whole = [at for at in first + rest if all(map(str.isdecimal, table.sample(at)))]
        texts = [at for at in first if table.kind(at) == "text"]
        if set(whole).isdisjoint(rest):
            return are_numbers and set(first) <= {*whole, *texts}
        has_number = any(named(table, range(table.width), role) for role in NUMBER_WORDS)
        has_number |= bool(columns.weight or columns.distance)
        return are_numbers and texts == first and (len(first) == 2 or not has_number)

    def _find_node_number(self, role: str, *, is_placed: bool) -> None:
        """Find the demand or the cost. A job that needs no costs leaves unreadable ones unused."""
        table, found = self.table, named(self.table, self.free, role)

        def is_per_node(column: int) -> bool:
            with suppress(InputError):
                self._one_for_each(role, column, table.numbers([column], missing=np.nan)[0])
                return not self.in_graph
            return table.kind(column) == "text"

        if not is_placed and (role == "demand" or self.columns.needs_costs):
            # Routing tools call a length a cost, so one that varies may be the missing distance.
            has_distance = "distance" in self.roles or named(table, self.free, "distance")
            may_vary = role == "demand" or (self.columns.as_distances and not has_distance)
            fits = is_per_node if may_vary or self.in_graph else lambda _: True
            self._take(role, node_number(table, self.free, role, fits))
            return
        # Any other cost describes the edges, and may be their length.
        unused = [at for at in found if role == "demand" or is_per_node(at)]
        self.free = [at for at in self.free if at not in unused]
        if not is_placed and len(found) == len(unused) == 1:
            with suppress(InputError):
                table.numbers(found)
                self.roles[role] = found[0]

    def _one_for_each(self, role: str, column: int, values: np.ndarray) -> np.ndarray:
        """A node's number, which every one of its rows repeats."""
        codes, ids = self.ids[OWNERS[role]]
        numbers = np.empty(len(ids))
        numbers[codes] = values
        for row in np.flatnonzero(abs(numbers[codes] - values) > 0)[:1]:
            raise AmbiguousInputError(
                f"{self.table.place(row)}: the {role} of {ids[codes[row]]!r} is {values[row]:g} "
                f"here and {numbers[codes[row]]:g} further down; does it describe the edges?",
                *({each: self.table.name(column)} for each in ("distance", "weight", "ignore")),
            )
        return numbers
