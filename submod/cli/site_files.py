"""The files of `submod site`, as the arguments of a siting problem."""

import math
import re
from dataclasses import fields, replace
from typing import Any

import click

from submod.applications.networks.network import Network
from submod.applications.siting.points import Points
from submod.applications.siting.question import named
from submod.cli.report import id_notes
from submod.errors import InputError
from submod.io.layout import Layout
from submod.io.network_file import read_network
from submod.io.places import Places

# The options that name columns of each table. The first may name one of the distances instead.
COLUMNS = {
    "site": ("cost", "capacity", "district", "existing_column", "barred_column"),
    "client": ("demand",),
}
DISTANCE_OPTIONS = ("source", "target", "distance", "kind", "format")


class SitingFiles:
    """The distances and the tables of sites and clients that the `given` options name.

    Attributes:
        notes: What the user should know of how they were joined.
    """

    def __init__(self, given: dict[str, Any], *, drawn: bool, priced: bool) -> None:
        self.given, self.priced, self.notes = given, priced, list[str]()
        layout = Layout(**{field.name: given[field.name] for field in fields(Layout)})
        self.tables = self._tables(layout)
        ignore = [n for n in given["ignore"] if not any(t.has(n) for t in self.tables.values())]
        self.network = self._network(layout, ignore)
        network = self.network
        # A table of all pairs is no list of streets.
        if network and len(network.sources) < len(network.candidates) * (len(network.elements) - 1):
            self.notes += id_notes(network, kind_given=bool(given["kind"]))
        self.located: dict[str, tuple[dict[str, Any], str | None] | None] = {}
        for side, table in self.tables.items():
            self._identify(side, table)
            coordinates = (given[name] for name in ("x", "y", "coordinates"))
            self.located[side] = table.locate(*coordinates, needed=drawn or self.network is None)

    def _identify(self, side: str, table: Places) -> None:
        given, network = self.given, self.network
        table.ignore([*given["ignore"], *filter(None, map(given.get, COLUMNS[side]))])
        if network is None:
            both = len(self.tables) == 1 and (given["site_id"] or given["client_id"])
            table.identify(both or given[f"{side}_id"], None)
            return
        known = network.candidates if side == "site" else network.elements
        table.identify(given[f"{side}_id"], known)
        if not network.is_graph and (lost := set(known) - set(table.ids)):
            self.notes.append(f"left out, as not in {table.path}: {named(sorted(lost, key=str))}")

    def _tables(self, layout: Layout) -> dict[str, Places]:
        given, tables = self.given, {}
        if given["distances"]:  # The layout options are about that file.
            layout = replace(layout, header=None, separator=None, skip=0)
        for side, names in COLUMNS.items():
            asked = [given[name] for name in (f"{side}_id", *names, "x", "y")]
            if path := given[f"{side}s"]:
                tables[side] = Places(path, side, layout, asked)
            elif given["distances"]:
                for name in filter(given.get, (f"{side}_id", *names[1:])):
                    flag = name.replace("_", "-")
                    raise click.UsageError(f"--{flag} names a column of --{side}s")
        return tables

    def _network(self, layout: Layout, ignore: list[str]) -> Network | None:
        given = self.given
        options = {name: given[name] for name in DISTANCE_OPTIONS if given[name]}
        if not given["distances"]:
            if options:
                raise click.UsageError("--source, --target and the like are about --distances")
            if ignore:
                raise InputError(f"no table has a column {ignore[0]!r} to ignore")
            return None
        for role, side in ("demand", "client"), ("cost", "site"):
            name, table = given[role], self.tables.get(side)
            if name and not (table and (table.has(name) or name.isdecimal())):
                options[role], given[role] = name, None
        return read_network(
            given["distances"],
            as_distances=True,
            needs_costs=self.priced,
            ignore=ignore,
            **options,
            **vars(layout),
        )

    def _table(self, side: str) -> Places | None:
        """Without distances, one table may list both the sites and the clients."""
        return self.tables.get(side) or (None if self.network else next(iter(self.tables.values())))

    def source(self) -> Network | Points:
        """The `distances` of the problem."""
        if self.network is not None:
            unweighted = self.given["unweighted"]
            demands = None if unweighted else self.network.demands
            costs = self.network.costs if self.priced else None
            return replace(self.network, demands=demands, costs=costs)
        points, systems = zip(*filter(None, self.located.values()), strict=True)
        if len({system or "xy" for system in systems}) > 1:
            raise InputError("one table has degrees and the other x and y; give both in one system")
        return Points(*points, coordinates=systems[0])

    def arguments(self, *, weighted: bool) -> dict[str, Any]:
        """The other arguments. If `weighted`, the answer depends on the size of the demands."""
        given, sites, clients = self.given, self._table("site"), self._table("client")
        arguments: dict[str, Any] = {name: list(given[name]) for name in ("existing", "barred")}
        if sites is not None:
            arguments["candidates"] = sites.ids
            for option in ("capacity", "existing_column", "barred_column"):
                name, flag = option.removesuffix("_column"), option.replace("_", "-")
                if not given[option] and sites.has(name) and sites.table.column(name) in sites.free:
                    self.notes.append(f"the column {name!r} counts only with --{flag} {name}")
            if given["capacity"]:
                arguments["capacities"] = sites.numbers("capacity", given["capacity"], math.inf)
            if given["district"]:
                groups = arguments["groups"] = sites.texts("district", given["district"])
                arguments["quotas"] = _quotas(given["quota"], list(groups.values()))
            for name in ("existing", "barred"):
                if column := given[f"{name}_column"]:
                    marks = sites.numbers(name, column, 0) or {}
                    marked = [site for site in marks if marks[site]]
                    arguments[name] = list(dict.fromkeys([*arguments[name], *marked]))
            if self.priced:
                arguments["costs"] = sites.numbers("cost", given["cost"])
        if clients is not None:
            arguments["clients"] = clients.ids
            if not given["unweighted"]:
                arguments["weights"] = clients.numbers("demand", given["demand"])
            own = self.network is not None and self.network.demands is not None
            if weighted and not (arguments.get("weights") or own or given["unweighted"]):
                clients.refuse_unexplained("demand", {"unweighted": True})
        if (
            self.priced
            and not arguments.get("costs")
            and (self.network is None or self.network.costs is None)
        ):
            if sites is not None and given["budget"] is not None:
                sites.refuse_unexplained("cost", None)
            self.notes.append("there are no costs, so each site costs 1")
        return arguments

    def layouts(self) -> dict[str, Any]:
        """The arguments of `SitingPlan.plot`."""
        if self.network is None:
            return {}
        found = {f"{side}s": each for side, each in self.located.items() if each}
        return {side: points for side, (points, _) in found.items()} | {
            "coordinates": found["clients"][1]
        }

    @property
    def reading(self) -> list[str]:
        """One line for each file."""
        first = [f"{self.given['distances']}: {self.network.reading}"] if self.network else []
        return first + [table.reading for table in self.tables.values()]


def _quotas(texts: tuple[str, ...], districts: list[str]) -> dict[str, tuple[int, int]]:
    """The least and the most for every district. One without a quota has no limit."""
    sides: dict[str | None, tuple[int, int]] = {}
    for text in texts:
        if not (parts := re.fullmatch(r"(?:(.+)=)?(\d{0,9}):(\d{0,9})", text)):
            raise click.UsageError(f"--quota must look like 1:3 or north=1:3, not {text!r}")
        name, least, most = parts.groups()
        if name is not None and name not in districts:
            known = named(list(dict.fromkeys(districts)))
            raise InputError(f"--quota names {name!r}, but the districts are {known}")
        if name in sides:
            raise click.UsageError(f"give one --quota for {name or 'all districts'}")
        sides[name] = int(least or 0), int(most or max(len(districts), int(least or 0)))
    return {name: sides.get(name, sides.get(None, (0, len(districts)))) for name in districts}
