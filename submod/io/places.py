"""A table of the sites or the clients of a siting problem, as a data frame."""

from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from submod.applications.siting.coordinates import coordinate_columns, coordinate_names
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import names_ids, names_row_numbers, role_of, same_name, words
from submod.io.cells import Cells
from submod.io.node_table import find_ids
from submod.io.roles import node_number, unexplained

# What an empty cell means. Other roles need a number.
EMPTY = {"capacity": np.inf, "existing": 0, "barred": 0}
LATITUDE = {"lat", "latitude"}
# The names of the two coordinates, for each value of `coordinates`.
AXES = {None: ["x", "y"], "xy": ["x", "y"], "lonlat": ["lon", "lat"], "latlon": ["lat", "lon"]}


class Places:
    """The rows of a table of "site"s or "client"s.

    Args:
        cells: The table.
        side: Which of the two it lists.
        columns: The name that was given for each role, such as "id", "x", "demand" or "district".
        ignore: The names of columns to leave unused, as far as the table has them.
        known: The ids that the distances have for this side, if there are any.

    Attributes:
        frame: A row for each id, and a column for each role that has one.
        roles: Which column of the table that is.
    """

    def __init__(
        self,
        cells: Cells,
        side: str,
        columns: Mapping[str, str],
        ignore: Sequence[str],
        known: Sequence[Hashable] | None,
    ) -> None:
        self.cells, self.side = cells, side
        self.roles = {role: cells.column(name) for role, name in columns.items()}
        self.ignored = [cells.column(name) for name in ignore if has_column(cells, name)]
        if "id" not in self.roles and (found := self._find_ids(known)) is not None:
            self.roles["id"] = found
        numbered = (str(row + 1) for row in range(len(cells.columns[0])))
        self.frame = pd.DataFrame(
            index=cells.keys(self.roles["id"]) if "id" in self.roles else numbered
        )
        for role in columns.keys() - {"id", "x", "y"}:
            self._take(role)

    @property
    def free(self) -> list[int]:
        """The columns that have no use yet."""
        taken = [*self.roles.values(), *self.ignored]
        return [at for at in range(self.cells.width) if at not in taken]

    def _find_ids(self, known: Sequence[Hashable] | None) -> int | None:
        """The column that holds the `known` ids, or else the one named so, or else that of text."""
        cells, role = self.cells, "source" if self.side == "site" else "target"
        if known:
            usual = [name for name in cells.names if role_of(name) == role]
            return find_ids(cells, self.side, self.free, known, usual)
        names = {at: cells.name(at) for at in self.free}
        named = [at for at in names if role_of(names[at]) == role or names_ids(names[at])]
        named = [at for at in named if not names_row_numbers(names[at])] or named
        texts = [at for at in names if cells.kind(at) == "text"]
        return cells.only(f"{self.side}_id", named or texts)

    def _take(self, role: str) -> None:
        if role == "district":
            codes, names = self.cells.ids(self.roles[role])
            self.frame[role] = [names[code] for code in codes]
        else:
            self.frame[role] = self.cells.numbers([self.roles[role]], missing=EMPTY.get(role))[0]

    def locate(self, coordinates: str | None, *, needed: bool) -> None:
        """Add the columns x and y, or lon and lat. If not `needed`, they only get no other role."""
        cells = self.cells
        if not needed:
            for names in coordinate_columns(cells.names).values():
                self.ignored += map(cells.column, names)
            return
        if "x" in self.roles:
            x, y = (set(words(cells.name(self.roles[axis]))) for axis in "xy")
            if x & LATITUDE:
                raise InputError("x is the longitude, and y the latitude")
            degrees = bool(y & LATITUDE)
        else:
            names, degrees = coordinate_names(cells.names, f"{self.side}s", coordinates)
            if not names:
                question = "which columns are the coordinates?"
                raise AmbiguousInputError(question, {"x": ..., "y": ...})
            self.roles["x"], self.roles["y"] = map(cells.column, names)
        axes = AXES["lonlat" if degrees else coordinates]
        self.frame[axes] = np.transpose(
            cells.numbers([self.roles["x"], self.roles["y"]], signed=True)
        )

    def find(self, role: str, otherwise: dict[str, Any] | None) -> None:
        """Take the column that is named as the "demand" or "cost".

        Without one, unused numbers raise a question, unless `otherwise` is None. That holds the
        arguments which say that no column is meant: by default, to ignore one.
        """
        if role in self.roles:
            return
        if (found := node_number(self.cells, self.free, role)) is not None:
            self.roles[role] = found
            self._take(role)
        elif otherwise is not None and (others := unexplained(self.cells, self.free)):
            choices = [{role: self.cells.name(at)} for at in others]
            none = otherwise or {"ignore": choices[0][role]}
            raise AmbiguousInputError(f"is one of the columns the {role}?", none, *choices)


def has_column(cells: Cells, name: str) -> bool:
    """Whether some column is called so."""
    return any(same_name(name, own) for own in cells.names)
