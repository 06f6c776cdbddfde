"""Named columns of text, and their reading as ids or numbers."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import NUMBER_WORDS, same_name

SAMPLE_ROWS = 200
MISSING = r"(?i)^(|-|\.|\\N|#?n/?a|<na>|<null>|nan|null|none|\+?inf(inity)?|∞)$"
TRUE, FALSE = "(?i)^(true|t|yes|y)$", "(?i)^(false|f|no|n)$"
NUMBER = r"^[+-]?(\d+([., ]\d{3})*[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?$"


def is_number(cell: str) -> bool:
    """Whether the cell looks like a number, with either decimal mark."""
    return len(cell) < 400 and bool(re.match(NUMBER, cell))


def is_missing(cell: str) -> bool:
    return bool(re.match(MISSING, cell))


def to_numpy(array: Any) -> np.ndarray:
    """Arrow's own method imports pandas, which would triple the time of a small run."""
    if array.type == pa.bool_():
        return np.from_dlpack(array.cast(pa.uint8())).view(bool)
    return np.from_dlpack(array)


@dataclass
class Cells:
    """Columns of trimmed text. `names` is empty without a header, and `place` locates a row.

    `decimals` holds the decimal marks that are possible. Of two, the first is the usual one.
    """

    names: list[str]
    columns: list[Any]
    place: Callable[[int], str]
    decimals: str
    noun: str = "column"

    def __post_init__(self) -> None:
        self.width = len(self.columns)

    @classmethod
    def of_lists(cls, columns: dict[str, Any], place: Callable[[int], str], noun: str) -> "Cells":
        """The attributes of some objects: for each name, the text that each object has."""
        arrays = [pa.array(cells, pa.string()) for cells in columns.values()]
        return Cells(list(columns), arrays, place, ".,", noun)

    @property
    def has_own_names(self) -> bool:
        """Whether someone named the columns, which R otherwise calls V1, V2 and pandas 0, 1."""
        return not all(re.fullmatch(r"V?\d*", name) for name in self.names)

    def column(self, name: str) -> int:
        """The index of the column with this name, or with this number counted from 1."""
        if not self.has(name):
            others = self.listing(range(self.width))
            raise InputError(f"has no {self.noun} {name!r}; it has {others}")
        found = [at for at, own in enumerate(self.names) if own == name]
        found = found or [at for at, own in enumerate(self.names) if same_name(own, name)]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}; give the column's number")
        return found[0] if found else int(name) - 1

    def has(self, name: str) -> bool:
        """Whether some column has this name or number."""
        numbers = map(str, range(1, self.width + 1))
        return any(same_name(own, name) for own in [*self.names, *numbers])

    def name(self, column: int) -> str:
        """What to call the column in an option."""
        name = self.names[column] if self.names else ""
        return name if name and self.names.count(name) == 1 else str(column + 1)

    def listing(self, columns: Collection[int]) -> str:
        shown = ", ".join(repr(self.name(at)[:40]) for at in list(columns)[:50]) or "none"
        return shown + (f" and {len(columns) - 50} more" if len(columns) > 50 else "")

    def describe(self, roles: Mapping[str, int]) -> str:
        """The column of each role, and the columns that have none."""
        unused = [at for at in range(self.width) if at not in roles.values()]
        unused = [at for at in unused if self.sample(at) or (self.names and self.names[at])]
        in_order = sorted(roles.items(), key=lambda pair: pair[1])
        parts = [f"{role} {self.name(at)!r}" for role, at in in_order]
        return ", ".join(parts + [f"unused: {self.listing(unused)}"] * bool(unused))

    def sample(self, column: int) -> list[str]:
        """Some of the column's distinct values: all of them, if it has only one or two."""
        cells = self.columns[column]
        found = [cell for cell in cells[:SAMPLE_ROWS].unique().to_pylist() if not is_missing(cell)]
        if len(found) > 2:
            return found
        return [cell for cell in cells.unique()[:SAMPLE_ROWS].to_pylist() if not is_missing(cell)]

    def kind(self, column: int) -> str:
        """What the column holds: "number", "flag" (true and false), "text" or "empty"."""
        if not (values := self.sample(column)):
            return "empty"
        if all(re.match(TRUE, cell) or re.match(FALSE, cell) for cell in values):
            return "flag"
        return "number" if 2 * sum(map(is_number, values)) >= len(values) else "text"

    def holds_words(self, column: int) -> bool:
        """Whether the column is text without digits, unlike numbers with a unit, such as 9 km."""
        return self.kind(column) == "text" and not re.search(r"\d", "".join(self.sample(column)))

    def holds_whole_numbers(self, column: int) -> bool:
        return all(map(str.isdecimal, self.sample(column)))

    def is_constant(self, column: int) -> bool:
        """Whether all rows have one number above 0, so that no reading tells them apart."""
        values = self._parse(column, self._marks([column])[0])
        return bool(values.min() == values.max() > 0)

    def ids(self, column: int) -> tuple[np.ndarray, list[str]]:
        """A code for each row, and the distinct ids in the order of their first appearance."""
        cells = self.columns[column]
        self.refuse(column, to_numpy(pc.binary_length(cells)) == 0, "")
        encoded = cells.dictionary_encode()
        return to_numpy(encoded.indices).copy(), encoded.dictionary.to_pylist()

    def keys(self, column: int) -> list[str]:
        """The ids of a column that has one row for each."""
        codes, ids = self.ids(column)
        self.refuse(column, codes != np.arange(len(codes)), "is listed twice")
        return ids

    def numbers(
        self, columns: Sequence[int], *, signed: bool = False, missing: float | None = None
    ) -> list[np.ndarray]:
        """One array for each column. All share one decimal mark, and flags are 1 and 0.

        A cell that is empty, infinite or marked as missing gives `missing`, or else an error.
        """
        readings = [[self._parse(at, mark) for at in columns] for mark in self._marks(columns)]
        faults = [sum(int(np.isneginf(values).sum()) for values in each) for each in readings]
        best = [each for each, count in zip(readings, faults, strict=True) if count == min(faults)]
        for at, values, other in zip(columns, best[0], best[-1], strict=True):
            self.refuse(at, np.isneginf(values), "is not a number")
            for row in np.flatnonzero((values < other) | (values > other))[:1]:
                question = f"does {self.name(at)!r} hold {values[row]:g} or {other[row]:g}?"
                marks = {"decimal": "."}, {"decimal": ","}
                raise AmbiguousInputError(f"{self.place(row)}: {question}", *marks)
            if not signed:
                self.refuse(at, values < 0, "must not be negative")
            if missing is None:
                self.refuse(at, ~np.isfinite(values), "is not a finite number")
        return [np.where(np.isfinite(values), values, missing or 0) for values in best[0]]

    def by_role(self, roles: Mapping[str, int]) -> dict[str, np.ndarray]:
        """The numbers of each role that has some. Only a distance may be missing, as infinity."""
        columns = {role: at for role, at in roles.items() if role in NUMBER_WORDS}
        if "distance" in columns and self.kind(columns["distance"]) == "flag":
            raise InputError("true and false are no distances; they can be a weight of 1 and 0")
        numbers = self.numbers(list(columns.values()), missing=np.inf)
        values = dict(zip(columns, numbers, strict=True))
        for role in columns.keys() - {"distance"}:
            self.refuse(columns[role], np.isinf(values[role]), "is not a finite number")
        return values

    def _marks(self, columns: Sequence[int]) -> str:
        """The decimal marks that are worth a reading."""

        def holds(pattern: str) -> bool:
            found = (pc.match_substring_regex(self.columns[at], pattern) for at in columns)
            return any(pc.any(each).as_py() for each in found)

        if len(self.decimals) == 1:
            return self.decimals
        # Where the point is usual, 1.234 is taken at face value and only 1,234 is ambiguous.
        if not holds("," if self.decimals == ".," else "[,.]"):
            return "."
        return "," if holds(r",(\d\d?|\d{4,})$") else self.decimals

    def _parse(self, column: int, mark: str) -> np.ndarray:
        """The numbers, with NaN for a missing one and -inf for anything else."""
        cells, grouping = self.columns[column], "," if mark == "." else "."
        with suppress(pa.ArrowInvalid):
            if mark == ".":
                return to_numpy(cells.cast(pa.float64()))
            if not pc.any(pc.match_substring(cells, ".")).as_py():
                return to_numpy(pc.replace_substring(cells, ",", ".").cast(pa.float64()))
        if self.kind(column) == "flag":
            cells = pc.replace_substring_regex(cells, TRUE, "1")
            cells = pc.replace_substring_regex(cells, FALSE, "0")
        absent = to_numpy(pc.match_substring_regex(cells, MISSING))
        whole = rf"(\d+|[1-9]\d?\d?([{grouping} ]\d\d\d)+)"
        number = rf"^[+-]?({whole}([{mark}]\d*)?|[{mark}]\d+)([eE][+-]?\d+)?$"
        valid = pc.match_substring_regex(cells, number)
        cells = cells.filter(valid)
        for old, new in [(grouping, ""), (" ", ""), (mark, ".")]:
            cells = pc.replace_substring(cells, old, new)
        values = np.where(absent, np.nan, -np.inf)
        values[to_numpy(valid)] = to_numpy(cells.cast(pa.float64()))
        return values

    def refuse(self, column: int, bad: np.ndarray, problem: str) -> None:
        """Raise an error that names the first cell that `bad` marks, if any."""
        for row in np.flatnonzero(bad)[:1].tolist():
            cell = self.columns[column][row].as_py()
            what = f"holds {cell[:40]!r}, which {problem}" if cell else "is empty"
            raise InputError(f"{self.place(row)}: {self.noun} {self.name(column)!r} {what}")

    def only_rows(self, rows: np.ndarray) -> "Cells":
        """The same columns, with only the rows at these positions."""
        columns = [cells.take(rows) for cells in self.columns]
        return Cells(self.names, columns, lambda at: self.place(rows[at]), self.decimals, self.noun)
