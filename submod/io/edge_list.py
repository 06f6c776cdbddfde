"""Edge lists: one row for each candidate and element that it covers."""

import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import (
    ID_WORDS,
    NUMBER_WORDS,
    ends_among,
    names_a_pair,
    names_ids,
    names_row_numbers,
    words,
)
from submod.io.options import Columns
from submod.io.roles import edge_number, free_columns, named, node_number, read_numbers, unexplained
from submod.io.table import Table

# The comments by which SNAP and KONECT say what a file holds.
DECLARATIONS = {
    "undirected": r"(?i)#\s*undirected graph|%\s*sym\b",
    "directed": r"(?i)#\s*directed graph|%\s*asym\b",
    "bipartite": r"%\s*bip\b",
}
DIRECTIONS = ("directed", "undirected", "mutual")  # in Gephi's column Type


class EdgeList:
    """A table whose columns have been given their `roles`.

    The roles in `elsewhere` are read from other files.
    """

    def __init__(
        self, table: Table, columns: Columns, kind: str | None, elsewhere: Collection[str] = ()
    ) -> None:
        self.table, self.columns, self.kind = table, columns, kind
        self._heed_comments()
        self.roles = {role: table.column(name) for role, name in columns.given().items()}
        if len(set(self.roles.values())) < len(self.roles):
            raise InputError("one column has been given two roles")
        # networkx.write_edgelist ends each row in {} when edges have no attributes.
        self.free = free_columns(table, columns, self.roles.values())
        self.free = [at for at in self.free if table.sample(at) != ["{}"]]
        if directions := [at for at in self.free if self._holds_directions(at)]:
            self.free.remove(directions[0])
            if kind is None:
                self.roles["direction"], self.kind = directions[0], "directed"
        self.in_graph = self.kind in ("directed", "undirected")
        self._find_ids()
        with ThreadPoolExecutor() as threads:
            found = threads.map(table.ids, [self.roles[role] for role in ID_WORDS])
            self.ids = dict(zip(ID_WORDS, found, strict=True))
        self._refuse_other_headers()
        if "demand" in elsewhere or "demand" in self.roles:
            self.free = [at for at in self.free if at not in named(table, self.free, "demand")]
        else:
            self._take_node_number("demand")
        self._find_cost("cost" in elsewhere)
        self.roles |= edge_number(table, self.free, self.columns, in_graph=self.in_graph)

    def network(self) -> Network:
        table, roles = self.table, self.roles
        values = read_numbers(table, {role: roles[role] for role in NUMBER_WORDS if role in roles})
        for role in values.keys() & {"demand", "cost"}:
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

    def _heed_comments(self) -> None:
        top = self.table.comments[:10]
        for kind, pattern in DECLARATIONS.items():
            self.kind = self.kind or next((kind for each in top if re.match(pattern, each)), None)
        konect = re.match(r"%\s*(?:a?sym|bip)\s+(\w*weighted|positive)", "".join(top[:1]))
        if konect and konect[1] in ("unweighted", "positive"):
            self.columns = replace(self.columns, unweighted=True)
        elif konect and not self.table.names and self.table.width <= 4:
            self.table.names = ["source", "target", "weight", "time"][: self.table.width]

    def _holds_directions(self, column: int) -> bool:
        cells = self.table.sample(column) if self.table.width > 2 else []
        return bool(cells) and all(cell.lower() in DIRECTIONS for cell in cells)

    def _find_ids(self) -> None:
        """By their names; and those that have none, in order, if no other column can be meant."""
        table, by_name = self.table, {}
        for role in (role for role in ID_WORDS if role not in self.roles):
            by_name[role] = named(table, self.free, role)
            self._take(role, by_name[role][0] if len(by_name[role]) == 1 else None)
        if not (missing := [role for role in ID_WORDS if role not in self.roles]):
            return
        numbers = [at for role in NUMBER_WORDS for at in named(table, self.free, role)]
        possible = [at for at in self.free if table.width == 2 or at not in numbers]
        if len(possible) > len(missing):
            possible = [at for at in possible if table.sample(at) or not (table.names or at > 1)]
        if len(possible) > len(missing) and table.names:
            possible = [at for at in possible if not self._numbers_rows(at, possible)]
        if len(possible) < len(missing):
            choices = ({missing[0]: table.name(at)} for at in self.free)
            raise AmbiguousInputError(
                f"an edge needs two ids; which column is the {missing[0]}?", *choices
            )
        ends = [possible[at] for at in ends_among([table.name(at) for at in possible])]
        # Beside further ids, a start and an end may be times.
        if ends and len(missing) == 2 and len(possible) <= 3 and not any(by_name.values()):
            possible = ends
        first, rest = possible[: len(missing)], possible[len(missing) :]
        # Of origin and facility, either may be the one that serves.
        alike = any(
            len({tuple(words(table.name(at))) for at in each}) > 1 for each in by_name.values()
        )
        if alike or (
            rest and not self._are_the_only_ids(first, rest, by_name[missing[0]], numbers)
        ):
            columns = by_name[missing[0]] or possible
            choices = ({missing[0]: table.name(at)} for at in columns)
            pairs = (
                {"source": table.name(a), "target": table.name(b)}
                for a in columns
                for b in by_name.get("target") or possible
                if a != b
            )
            question = f"which of {table.listing(possible)} hold the ids?"
            raise AmbiguousInputError(
                question, *(choices if len(missing) == 1 else islice(pairs, 20))
            )
        for role, column in zip(missing, first, strict=True):
            self._take(role, column)

    def _numbers_rows(self, column: int, possible: list[int]) -> bool:
        """Whether the column only counts the rows, as an index from pandas or a GIS does."""
        table, name = self.table, self.table.names[column]
        if not names_row_numbers(name) or table.kind(column) != "number":
            return False
        return name.lower() != "id" or all(names_ids(table.name(at)) for at in possible[:3])

    def _are_the_only_ids(
        self, first: list[int], rest: list[int], by_name: list[int], numbers: list[int]
    ) -> bool:
        table, said = self.table, self.columns.given().keys() & {"weight", "distance"}
        if not table.names:
            return bool(said) or self.columns.unweighted or unexplained(table, rest) == rest
        if names_a_pair([table.name(at) for at in first]):
            return True
        if by_name or unexplained(table, rest) != rest:
            return False
        if all(names_ids(table.name(at)) for at in first):
            return True
        # Whole numbers may be ids too. Beside one column of text, they are if they need not be
        # the edges' number.
        rivals = [at for at in rest if all(map(str.isdecimal, table.sample(at)))]
        texts = all(table.kind(at) == "text" for at in first)
        if not rivals:
            numeric = [at for at in first if table.kind(at) != "text"]
            return all(cell.isdecimal() for at in numeric for cell in table.sample(at))
        return texts and (len(first) == 2 or not (numbers or said))

    def _refuse_other_headers(self) -> None:
        """Files that were joined end to end repeat their header."""
        same = np.array(bool(self.table.names))
        for role, (codes, ids) in self.ids.items():
            name = self.table.name(self.roles[role])
            if not same.any() or name not in ids or name.isdecimal():
                return
            same = same & (codes == ids.index(name))
        for row in np.flatnonzero(same)[:1]:
            raise InputError(f"{self.table.place(row)} repeats the header; remove it")

    def _take_node_number(self, role: str) -> None:
        def fits(column: int) -> bool:
            with suppress(InputError):
                values = self.table.numbers([column])[0]
                return not self.in_graph and not self._differing(role, values).any()
            return False

        self._take(role, node_number(self.table, self.free, role, fits))

    def _find_cost(self, elsewhere: bool) -> None:
        table, found = self.table, named(self.table, self.free, "cost")
        if "cost" not in self.roles and self.columns.needs_costs and not elsewhere:
            self._take_node_number("cost")
            return
        for column in found:
            with suppress(InputError):
                values = table.numbers([column], missing=np.inf)[0]
                if self.in_graph or self._differing("cost", values).any():
                    continue  # It describes the edges, and may be their length.
                is_whole = np.isfinite(values).all() and found == [column]
                if is_whole and not elsewhere and "cost" not in self.roles:
                    self.roles["cost"] = column
            self.free.remove(column)

    def _per_node(self, role: str, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each node's last number, and each row's node."""
        codes, ids = self.ids["source" if role == "cost" else "target"]
        numbers = np.empty(len(ids))
        numbers[codes] = values
        return numbers, codes

    def _differing(self, role: str, values: np.ndarray) -> np.ndarray:
        numbers, codes = self._per_node(role, values)
        return (numbers[codes] != values) & np.isfinite(values + numbers[codes])

    def _one_for_each(self, role: str, column: int, values: np.ndarray) -> np.ndarray:
        """A node's number, which every one of its rows repeats."""
        numbers, codes = self._per_node(role, values)
        for row in np.flatnonzero(self._differing(role, values))[:1]:
            node = self.ids["source" if role == "cost" else "target"][1][codes[row]]
            raise AmbiguousInputError(
                f"{self.table.place(row)}: the {role} of {node!r} is {values[row]:g} here and "
                f"{numbers[codes[row]]:g} further down; does the column describe the edges?",
                *({each: self.table.name(column)} for each in ("distance", "weight", "ignore")),
            )
        return numbers
