"""The files of `submod site`, as the arguments of a siting problem."""

import re
from dataclasses import fields, replace
from typing import Any

import click

from submod import InputError, Points, read_network
from submod.applications.networks.network import Network
from submod.applications.siting.sides import named
from submod.cli.report import id_notes
from submod.io.cells import Cells
from submod.io.geojson import geopandas, is_geojson, parse_geojson
from submod.io.layout import Layout
from submod.io.places import Places, has_column
from submod.io.source import decode, naming, read_bytes
from submod.io.table import Table

# For each table, the option that names the column of each role.
COLUMNS = {
    "site": {"id": "site_id", "cost": "cost", "capacity": "capacity", "district": "district"}
    | {"existing": "existing_column", "barred": "barred_column"},
    "client": {"id": "client_id", "demand": "demand"},
}
DISTANCE_OPTIONS = ("source", "target", "distance", "kind", "format", "demand", "cost")


class SitingFiles:
    """The distances and the tables of sites and clients that the `given` options name.

    Args:
        model: The problem that they are for.
        given: The command's options.
        located: Whether an output needs coordinates.

    Attributes:
        priced: Whether the answer depends on the sites' costs.
        weighted: Whether it depends on the size of the demands.
        reading: How each file was read.
        notes: What the user should know of how they were joined.
    """

    def __init__(self, model: str, given: dict[str, Any], *, located: bool) -> None:
        self.model, self.given, self.located = model, given, located
        self.priced = model in ("set-covering", "fixed-charge") or given["budget"] is not None
        self.weighted = model in ("p-median", "maximal-covering", "fixed-charge")
        self.weighted |= bool(given["capacity"] or given["fraction"])
        self.reading, self.notes = list[str](), list[str]()
        self.layout = Layout(**{field.name: given[field.name] for field in fields(Layout)})
        self.shapes: dict[str, Any] = {}
        self.tables = {side: self._table(side) for side in COLUMNS if given[f"{side}s"]}
        self.network = self._network()
        self.frames = {side: self._frame(side) for side in self.tables}
        if self.network is None:  # One table may list both the sites and the clients.
            self.frames = dict.fromkeys(COLUMNS, *[*self.frames.values()][:1]) | self.frames

    def _columns(self, side: str) -> dict[str, str]:
        """The column of each role that an option names for a table."""
        alone = not self.given["distances"] and not (self.given["sites"] and self.given["clients"])
        options = (
            [*COLUMNS["site"].items(), *COLUMNS["client"].items()]
            if alone
            else COLUMNS[side].items()
        )
        options = [*options, ("x", "x"), ("y", "y")]
        return {role: self.given[option] for role, option in options if self.given[option]}

    def _table(self, side: str) -> Cells:
        layout, path = self.layout, self.given[f"{side}s"]
        if self.given["distances"]:  # These options are about that file.
            layout = replace(layout, header=None, separator=None, skip=0)
        with naming(path):
            if is_geojson(content := read_bytes(path)):
                cells, self.shapes[side] = parse_geojson(content)
                return cells
            return Table(decode(content, layout.encoding), layout, self._columns(side).values())

    def _network(self) -> Network | None:
        given, tables = self.given, self.tables.values()
        ignore = [name for name in given["ignore"] if not any(has_column(t, name) for t in tables)]
        options = {name: given[name] for name in DISTANCE_OPTIONS if given[name]}
        if not given["distances"]:
            if options.keys() - {"demand", "cost"}:
                raise click.UsageError("--source, --target and the like are about --distances")
            if ignore:
                raise InputError(f"no table has a column {ignore[0]!r} to ignore")
            return None
        for role, side in ("demand", "client"), ("cost", "site"):
            name, table = given[role], self.tables.get(side)
            if name and table and (has_column(table, name) or name.isdecimal()):
                del options[role]
            else:  # It is a column of the distances.
                given[role] = None
            for option in filter(given.get, () if table else COLUMNS[side].values()):
                raise click.UsageError(f"--{option.replace('_', '-')} names a column of --{side}s")
        options |= vars(self.layout) | {"needs_costs": self.priced, "ignore": ignore}
        network = read_network(given["distances"], as_distances=True, **options)
        self.reading.append(f"{given['distances']}: {network.reading}")
        # A table of all pairs is no list of streets.
        if len(network.sources) < len(network.candidates) * (len(network.elements) - 1):
            self.notes += id_notes(network, kind_given=bool(given["kind"]))
        return network if self.priced else replace(network, costs=None)

    def _frame(self, side: str) -> Any:
        given, network, cells = self.given, self.network, self.tables[side]
        path, alone = given[f"{side}s"], network is None and len(self.tables) == 1
        known = network and (network.candidates if side == "site" else network.elements)
        with naming(path):
            places = Places(cells, side, self._columns(side), given["ignore"], known)
            needed = (network is None or self.located) and side not in self.shapes
            places.locate(given["coordinates"], needed=needed)
            if self.priced and (alone or side == "site"):
                asks = self.model != "set-covering" and (network is None or network.costs is None)
                places.find("cost", {} if asks else None)
            if not given["unweighted"] and (alone or side == "client"):
                asks = self.weighted and (network is None or network.demands is None)
                places.find("demand", {"unweighted": True} if asks else None)
        for name in map(cells.name, places.free if alone or side == "site" else ()):
            if (role := name.lower()) in {"capacity", "existing", "barred"} - places.roles.keys():
                flag = COLUMNS["site"][role].replace("_", "-")
                self.notes.append(f"the column {name!r} counts only with --{flag} {name}")
        if (
            network
            and not network.is_graph
            and (lost := set(known or ()) - set(places.frame.index))
        ):
            self.notes.append(f"left out, as not in {path}: {named(sorted(lost, key=str))}")
        self.reading.append(f"{path}: {cells.describe(places.roles)}")
        if side not in self.shapes:
            return places.frame
        shapes = self.shapes[side]
        if network is None and (areas := shapes.notna() & (shapes.geom_type != "Point")).any():
            self.notes.append(f"the areas and lines of {path} are measured from their centroids")
            shapes = shapes.mask(areas, [each and each.centroid for each in shapes])
        return places.frame.set_geometry(shapes.array)

    def arguments(self) -> dict[str, Any]:
        """All that the files and the options about sites give to the problem."""
        given, sites, clients = self.given, self.frames.get("site"), self.frames.get("client")
        distances = self.network or Points(sites, clients, coordinates=given["coordinates"])
        arguments = {"distances": distances, "candidates": sites, "clients": clients}
        arguments |= {name: given[name] for name in ("time_limit", "same_places", "single_source")}
        own = getattr(sites, "columns", ())
        for argument, role in ("costs", "cost"), ("capacities", "capacity"), ("groups", "district"):
            arguments[argument] = role if role in own else None
        if given["unweighted"] or "demand" in getattr(clients, "columns", ()):
            arguments["weights"] = 1 if given["unweighted"] else "demand"
        if given["district"]:
            arguments["quotas"] = _quotas(given["quota"], list(self.frames["site"]["district"]))
        for role in "existing", "barred":
            marked = self.frames["site"].query(f"{role} > 0").index if role in own else ()
            arguments[role] = list(dict.fromkeys([*given[role], *marked]))
        if self.priced and "cost" not in own and getattr(self.network, "costs", None) is None:
            self.notes.append("there are no costs, so each site costs 1")
        if self.model == "p-dispersion":
            for name in "clients", "weights", "capacities", "same_places", "single_source":
                arguments.pop(name, None)
        return arguments

    def geometries(self) -> list[Any]:
        """The shapes of the sites and of the clients, by id."""
        found = {}
        for side in self.tables:
            frame = self.frames[side]
            if side in self.shapes:
                found[side] = self.shapes[side].set_axis(frame.index)
            elif "lon" in frame:
                found[side] = geopandas().GeoSeries.from_xy(frame.lon, frame.lat, crs=4326)
            else:
                found[side] = geopandas().GeoSeries.from_xy(frame.x, frame.y)
                self.notes.append(f"the {side}s' x and y are written as they are, with no CRS")
        return [found.get(side, next(iter(found.values()))) for side in COLUMNS]


def _quotas(texts: tuple[str, ...], districts: list[str]) -> dict[str, Any]:
    """The least and the most for every district. One without a quota has no limit."""
    sides: dict[str | None, tuple[int, int | None]] = {}
    for text in texts:
        if not (parts := re.fullmatch(r"(?:(.+)=)?(\d{0,9}):(\d{0,9})", text)):
            raise click.UsageError(f"--quota must look like 1:3 or north=1:3, not {text!r}")
        name, least, most = parts.groups()
        if name is not None and name not in districts:
            known = named(list(dict.fromkeys(districts)))
            raise InputError(f"--quota names {name!r}, but the districts are {known}")
        if name in sides:
            raise click.UsageError(f"give one --quota for {name or 'all districts'}")
        sides[name] = int(least or 0), int(most) if most else None
    return {name: sides.get(name, sides.get(None)) for name in districts}
