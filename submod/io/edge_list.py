"""Edge lists: one row for each candidate and element that it covers."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.io.roles import Meaning, Roles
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
    """A table whose columns have been given their `roles`."""

    def __init__(self, table: Table, meaning: Meaning) -> None:
        self.table, self.meaning, self.kind = table, meaning, meaning.kind
        roles = self.roles = Roles(table, meaning.columns(), meaning.ignore)
        if len(set(roles.values())) < len(roles):
            raise InputError("one column has been given two roles")
        self._heed_declarations()
        self.in_graph = self.kind in ("directed", "undirected")
        if not table.names and (meaning.unweighted or meaning.weight or meaning.distance):
            roles.ignored += [at for at in roles.free[2:] if table.kind(at) == "text"]
        roles.find_ends()
        self.ids = {role: table.ids(roles[role]) for role in ("source", "target")}
        for role in filter(meaning.file, OWNERS):
            roles.ignored += roles.named(role)
        if not meaning.demand_file:
            roles.find("demand", partial(self._is_of_nodes, "demand"))
        if not meaning.cost_file:
            self._find_costs()
        roles.find_edge_number(self.meaning, in_graph=self.in_graph)

    def network(self) -> Network:
        table, roles = self.table, self.roles
        values = table.by_role(roles)
        for role in values.keys() & OWNERS:
            values[role] = self._one_for_each(role, roles[role], values[role])
        (sources, candidates), (targets, elements) = self.ids.values()
        network = Network(
            candidates,
            elements,
            sources,
            targets,
            weights=values.get("weight"),
            distances=values.get("distance"),
            demands=values.get("demand"),
            costs=values.get("cost"),
            other_numbers=[] if self.meaning.unweighted else list(map(table.name, roles.numbers())),
            reading=table.describe(roles),
        )
        if "direction" not in roles:
            return network.as_kind(self.kind)
        codes, directions = table.ids(roles["direction"])
        which = np.array([each.lower() for each in directions])
        table.refuse(roles["direction"], ~np.isin(which, DIRECTIONS)[codes], "is no direction")
        return network.undirected((which != "directed")[codes])

    def _heed_declarations(self) -> None:
        """What the file says of itself counts, unless the user has said otherwise."""
        table, top = self.table, self.table.comments[:10]
        for kind, pattern in DECLARATIONS.items():
            if self.kind is None and any(re.match(pattern, comment) for comment in top):
                self.kind = kind
        konect = re.match(r"%\s*(?:a?sym|bip)\s+(\w*weighted|positive)", "".join(top[:1]))
        if konect and konect[1] in ("unweighted", "positive"):
            self.meaning = replace(self.meaning, unweighted=True)
        elif konect and not table.names and table.width <= 4:
            table.names = ["source", "target", "weight", "time"][: table.width]
        for at in self.roles.free if table.width > 2 else []:
            values = {cell.lower() for cell in table.sample(at)}
            is_direction = values and values.issubset(DIRECTIONS)
            if is_direction and self.kind is None:
                self.roles["direction"], self.kind = at, "directed"
            elif is_direction or values == {"{}"}:  # networkx writes {} for no attributes
                self.roles.ignored.append(at)

    def _find_costs(self) -> None:
        """A job that needs no costs reports them if it can, and is not stopped by them."""
        roles, named = self.roles, self.roles.named("cost")
        if self.meaning.needs_costs or self.meaning.cost:
            # Routing tools call a length a cost, so one that varies may be the missing distance.
            has_distance = "distance" in roles or roles.named("distance")
            may_vary = self.in_graph or (self.meaning.as_distances and not has_distance)
            roles.find("cost", lambda at: not may_vary or self._is_of_nodes("cost", at))
        elif len(named) == 1 and self._is_of_nodes("cost", named[0]):
            roles.ignored += named
            with suppress(InputError):
                self.table.numbers(named)
                roles["cost"] = named[0]

    def _is_of_nodes(self, role: str, column: int) -> bool:
        """Whether the column may describe one end of the edges, and not the edges themselves."""
        with suppress(InputError):
            self._one_for_each(role, column, self.table.numbers([column], missing=np.nan)[0])
            return not self.in_graph
        return self.table.kind(column) == "text"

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
