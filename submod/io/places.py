"""A table of the sites or the clients of a siting problem."""

from collections.abc import Collection, Hashable, Sequence
from typing import Any

import numpy as np

from submod.applications.siting.points import coordinate_columns, coordinate_names
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import names_ids, names_row_numbers, role_of, same_name
from submod.io.layout import Layout
from submod.io.node_table import find_ids
from submod.io.roles import node_number, unexplained
from submod.io.source import StrPath, naming, read_text
from submod.io.table import Table


class Places:
    """The rows of a table of "site"s or "client"s. It notes what each column was used for.

    Call `identify` first, and `locate` before a column is looked for by its name.
    """

    def __init__(
        self, path: StrPath, side: str, layout: Layout, asked: Sequence[str | None]
    ) -> None:
        self.path, self.side = path, side
        self.roles: dict[str, int] = {}
        self.ignored: list[int] = []
        self.ids: list[str] = []
        with naming(path):
            self.table = Table(read_text(path, layout.encoding), layout, list(filter(None, asked)))

    def has(self, name: str) -> bool:
        """Whether some column is called so."""
        return any(same_name(name, own) for own in self.table.names)

    def ignore(self, names: Collection[str]) -> None:
        """Leave these columns unused, as far as the table has them."""
        self.ignored += [self.table.column(name) for name in names if self.has(name)]

    @property
    def free(self) -> list[int]:
        """The columns that have no use yet."""
        taken = [*self.roles.values(), *self.ignored]
        return [at for at in range(self.table.width) if at not in taken]

    def identify(self, column: str | None, known: Sequence[Hashable] | None) -> None:
        """Find the ids: the column that holds the `known` ones, or else the one named so."""
        table, role = self.table, "source" if self.side == "site" else "target"
        with naming(self.path):
            if column is not None:
                found: int | None = table.column(column)
            elif known:
                usual = [name for name in table.names if role_of(name) == role]
                found = find_ids(table, self.side, self.free, known, usual)
            else:
                names = {at: table.name(at) for at in self.free}
                named = [at for at in names if role_of(names[at]) == role or names_ids(names[at])]
                named = [at for at in named if not names_row_numbers(names[at])] or named
                texts = [at for at in names if table.kind(at) == "text"]
                found = table.only(f"{self.side}_id", named or texts)
            if found is None:
                self.ids = [str(row + 1) for row in range(len(table.columns[0]))]
            else:
                self.roles["id"], self.ids = found, table.keys(found)

    def locate(
        self, x: str | None, y: str | None, coordinates: str | None, *, needed: bool
    ) -> tuple[dict[str, Any], str | None] | None:
        """Each id's x and y, and the `coordinates` for `Points`. None unless they are `needed`."""
        table = self.table
        if not needed:  # They are still no candidates for the demand.
            names = [name for each in coordinate_columns(table.names).values() for name in each]
            self.ignore([*names, *filter(None, [x, y])])
            return None
        with naming(self.path):
            if x is None or y is None:
                if (found := coordinate_names(table.names, f"{self.side}s", coordinates)) is None:
                    raise AmbiguousInputError(
                        "which columns are the coordinates?", {"x": ..., "y": ...}
                    )
                (x, y), degrees = found
                coordinates = "lonlat" if degrees else coordinates
            elif coordinate_columns([y])["lat"] or coordinate_columns([x])["lat"]:
                if not coordinate_columns([y])["lat"]:
                    raise InputError("x is the longitude, and y the latitude")
                coordinates = "lonlat"
            self.roles |= {"x": table.column(x), "y": table.column(y)}
            points = table.numbers([self.roles["x"], self.roles["y"]], signed=True)
        return dict(zip(self.ids, np.transpose(points).tolist(), strict=True)), coordinates

    def numbers(
        self, role: str, column: str | None, missing: float | None = None
    ) -> dict[str, float] | None:
        """The given column, or else the one that is named for the role, by id."""
        table = self.table
        with naming(self.path):
            found = node_number(table, self.free, role) if column is None else table.column(column)
            if found is None:
                return None
            self.roles[role] = found
            values = table.numbers([found], missing=missing)[0]
        return dict(zip(self.ids, values.tolist(), strict=True))

    def texts(self, role: str, column: str) -> dict[str, str]:
        """A column of names, by id."""
        with naming(self.path):
            self.roles[role] = self.table.column(column)
            codes, names = self.table.ids(self.roles[role])
        return dict(zip(self.ids, map(names.__getitem__, codes.tolist()), strict=True))

    def refuse_unexplained(self, role: str, otherwise: dict[str, Any] | None) -> None:
        """Ask, if a column of numbers has no use and might be the one for this role."""
        if names := list(map(self.table.name, unexplained(self.table, self.free))):
            choices = [{role: name} for name in names] + [otherwise or {"ignore": names[0]}]
            with naming(self.path):
                raise AmbiguousInputError(
                    f"is one of the columns the {role}?", *choices[-1:], *choices[:-1]
                )

    @property
    def reading(self) -> str:
        """In one line, how the table was read."""
        return f"{self.path}: {self.table.describe(self.roles)}"
