"""The files of `submod site`, as the arguments of a siting problem."""

import re
from dataclasses import replace
from typing import Any

import click
import numpy as np
import pandas as pd

from submod import AmbiguousInputError, InputError, Points, read_network
from submod.applications.networks.network import Network
from submod.applications.siting.points import coordinate_columns, locate
from submod.applications.siting.reading import named
from submod.cli.options import flag
from submod.cli.report import id_notes
from submod.inputs import names_ids, names_row_numbers, role_of
from submod.io.cells import Cells
from submod.io.geojson import geopandas, is_geojson, parse_geojson
from submod.io.layout import Layout
from submod.io.node_table import holding_ids
from submod.io.roles import Roles
from submod.io.source import decode, naming, read_bytes
from submod.io.table import Table

# For each table, the options that name its columns. They are also the columns' roles.
COLUMNS = {
    "site": ["site_id", "cost", "capacity", "district", "existing_column", "barred_column"],
    "client": ["client_id", "demand"],
}
# What an empty cell means. Other roles need a number.
EMPTY = {"capacity": np.inf, "existing_column": 0, "barred_column": 0}
AXES = {"xy": ["x", "y"], "lonlat": ["lon", "lat"]}
ABOUT_DISTANCES = ("source", "target", "distance", "kind", "format")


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
        self.model, self.given, self.located = model, given, located or not given["distances"]
        self.priced = model in ("set-covering", "fixed-charge") or given["budget"] is not None
        self.weighted = model in ("p-median", "maximal-covering", "fixed-charge")
        self.weighted |= bool(given["capacity"] or given["fraction"])
        self.reading, self.notes = list[str](), list[str]()
        self.layout = Layout(**{name: given[name] for name in vars(Layout())})
        # The sides that each table lists. Without distances, one table may list both.
        self.sides = {side: [side] for side in COLUMNS if given[f"{side}s"]}
        if not given["distances"] and len(self.sides) == 1:
            self.sides = {side: list(COLUMNS) for side in self.sides}
        self.outlines: dict[str, Any] = {}
        self.tables = {side: self._table(side) for side in self.sides}
        self.network = self._network()
        self.frames: dict[str, Any] = {}
        for side, sides in self.sides.items():
            with naming(given[f"{side}s"]):
                self.frames |= dict.fromkeys(sides, self._frame(side))

    def _columns(self, side: str) -> dict[str, str]:
        """The column of each role that an option names for a table."""
        roles = [role for each in self.sides[side] for role in COLUMNS[each]] + ["x", "y"]
        names = {role: self.given[role] for role in roles if self.given[role]}
        return {"id" if role.endswith("_id") else role: name for role, name in names.items()}

    def _table(self, side: str) -> Cells:
        layout, path = self.layout, self.given[f"{side}s"]
        if self.given["distances"]:  # These options are about that file.
            layout = replace(layout, header=None, separator=None, skip=0)
        with naming(path):
            if is_geojson(content := read_bytes(path)):
                cells, shapes = parse_geojson(content)
                self.outlines |= dict.fromkeys(self.sides[side], shapes)
                return cells
            return Table(decode(content, layout.encoding), layout, self._columns(side).values())

    def _network(self) -> Network | None:
        """The distances. They have the columns that are named but are in no other table."""
        given, tables = self.given, self.tables
        ignore = [name for name in given["ignore"] if not any(t.has(name) for t in tables.values())]
        options = {name: given[name] for name in ABOUT_DISTANCES if given[name]}
        if not given["distances"]:
            if options:
                raise click.UsageError("--source, --target and the like are about --distances")
            if ignore:
                raise InputError(f"no table has a column {ignore[0]!r} to ignore")
            return None
        for role, side in ("demand", "client"), ("cost", "site"):
            if given[role] and not (side in tables and tables[side].has(given[role])):
                options[role], given[role] = given[role], None
            for option in filter(given.get, () if side in tables else COLUMNS[side]):
                raise click.UsageError(f"{flag(option)} names a column of --{side}s")
        options |= vars(self.layout) | {"needs_costs": self.priced, "ignore": ignore}
        network = read_network(given["distances"], as_distances=True, **options)
        self.reading.append(f"{given['distances']}: {network.reading}")
        # A table of all pairs is no list of streets.
        if len(network.sources) < len(network.candidates) * (len(network.elements) - 1):
            self.notes += id_notes(network, given["kind"])
        return network if self.priced else replace(network, costs=None)

    def _frame(self, side: str) -> Any:
        """A row for each id, and a column for each role that has one."""
        network, cells, path = self.network, self.tables[side], self.given[f"{side}s"]
        roles = Roles(cells, self._columns(side), self.given["ignore"])
        known = network and (network.candidates if side == "site" else network.elements)
        frame = pd.DataFrame(index=_ids(roles, side, known))
        if network and not network.is_graph and (lost := set(known or ()) - set(frame.index)):
            self.notes.append(f"left out, as not in {path}: {named(sorted(lost))}")
        needs_coordinates = self.located and side not in self.outlines
        for name, column in _coordinates(roles, needed=needs_coordinates).items():
            frame[name] = column
        self._find_amounts(roles, self.sides[side])
        for role in roles.keys() & {"cost", "demand", *EMPTY}:
            frame[role] = cells.numbers([roles[role]], missing=EMPTY.get(role))[0]
        if "district" in roles:
            codes, districts = cells.ids(roles["district"])
            frame["district"] = [districts[code] for code in codes]
        self.reading.append(f"{path}: {cells.describe(roles)}")
        if (shapes := self.outlines.get(side)) is None:
            return frame
        if network is None and (areas := shapes.notna() & (shapes.geom_type != "Point")).any():
            self.notes.append(f"the areas and lines of {path} are measured from their centroids")
            shapes = shapes.mask(areas, [each and each.centroid for each in shapes])
        return frame.set_geometry(shapes.array)

    def _find_amounts(self, roles: Roles, sides: list[str]) -> None:
        """Find the cost and the demand. Where one is lacking, other numbers raise a question."""
        name, network = roles.cells.name, self.network
        if self.priced and "site" in sides:
            roles.find("cost")
            is_open = "cost" not in roles and getattr(network, "costs", None) is None
            if is_open and self.model != "set-covering" and (others := roles.numbers()):
                raise roles.question(["cost"], others, {"ignore": name(others[0])})
        if not self.given["unweighted"] and "client" in sides:
            roles.find("demand")
            is_open = "demand" not in roles and getattr(network, "demands", None) is None
            if is_open and self.weighted and (others := roles.numbers()):
                raise roles.question(["demand"], others, {"unweighted": True})
        for own in map(name, roles.free if "site" in sides else ()):
            for role in EMPTY.keys() - roles.keys():
                if role.removesuffix("_column") == own.lower():
                    self.notes.append(f"the column {own!r} counts only with {flag(role)} {own}")

    def arguments(self) -> dict[str, Any]:
        """All that the files and the options about sites give to the problem."""
        given, sites, clients = self.given, self.frames.get("site"), self.frames.get("client")
        distances = self.network or Points(sites, clients, coordinates=given["coordinates"])
        arguments = {"distances": distances, "candidates": sites, "time_limit": given["time_limit"]}
        own = getattr(sites, "columns", ())
        for role in "existing", "barred":
            marks = self.frames["site"][f"{role}_column"] if f"{role}_column" in own else {}
            marked = [site for site, mark in marks.items() if mark]
            arguments[role] = list(dict.fromkeys([*given[role], *marked]))
        if "cost" in own:
            arguments["costs"] = "cost"
        elif self.priced and getattr(self.network, "costs", None) is None:
            if self.model == "fixed-charge":
                raise InputError("fixed-charge needs the --cost of each site")
            self.notes.append("there are no costs, so each site costs 1")
        if given["district"]:
            districts = list(self.frames["site"]["district"])
            arguments |= {"groups": "district", "quotas": _quotas(given["quota"], districts)}
        if given["capacity"]:
            arguments |= {"capacities": "capacity", "single_source": given["single_source"]}
        if self.model == "p-dispersion":
            return arguments
        weights = "demand" if "demand" in getattr(clients, "columns", ()) else None
        arguments["weights"] = 1 if given["unweighted"] else weights
        return arguments | {"clients": clients, "same_places": given["same_places"]}

    def shapes(self) -> dict[str, Any]:
        """The shapes of each "site" and "client" by id, in degrees if their system is known."""
        found = {}
        for side in COLUMNS:
            frame = self.frames[side if side in self.frames else "site"]
            if side in self.outlines:
                found[side] = self.outlines[side].to_crs(4326).set_axis(frame.index)
                continue
            points = locate(frame, f"{side}s", self.given["coordinates"])
            found[side] = geopandas().GeoSeries.from_xy(*points.xy.T, index=frame.index)
            if not points.degrees:
                self.notes.append(f"the {side}s' x and y are written as they are, with no CRS")
        return found


def _ids(roles: Roles, side: str, known: Any) -> list[str]:
    """From the column that holds the `known` ids, or is named so, or is text. Else row numbers."""
    cells, role = roles.cells, "source" if side == "site" else "target"
    if "id" not in roles:
        names = {at: cells.name(at) for at in roles.free}
        if known:
            found = holding_ids(roles, known, [own for own in cells.names if role_of(own) == role])
        else:
            found = [at for at in names if role_of(names[at]) == role or names_ids(names[at])]
            found = [at for at in found if not names_row_numbers(names[at])] or found
        if not (found := found or [at for at in names if cells.kind(at) == "text"]):
            return [str(row + 1) for row in range(len(cells.columns[0]))]
        roles.take("id", found, f"{side}_id")
    return cells.keys(roles["id"])


def _coordinates(roles: Roles, *, needed: bool) -> dict[str, np.ndarray]:
    """The pairs of columns for `Points` to choose from. If not `needed`, they only get no role."""
    cells = roles.cells
    given = [cells.name(roles.pop(axis)) for axis in "xy" if axis in roles]
    systems = coordinate_columns(given or cells.names) or ({"xy": given} if given else {})
    roles.ignored += [cells.column(name) for names in systems.values() for name in names]
    if not needed:
        return {}
    if {len(names) for names in systems.values()} != {2}:
        raise AmbiguousInputError("which columns are the coordinates?", {"x": ..., "y": ...})
    axes = [axis for system in systems for axis in AXES[system]]
    roles.update(zip(axes, roles.ignored[-len(axes) :], strict=True))
    return dict(zip(axes, cells.numbers([roles[axis] for axis in axes], signed=True), strict=True))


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
