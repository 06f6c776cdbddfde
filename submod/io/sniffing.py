"""Working out from a table's first rows how it is separated and where its data start."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import islice
from typing import NamedTuple

from submod.errors import InputError
from submod.io._cells import is_number
from submod.io._scanner import RowError, Scanner
from submod.io.vocabulary import is_column_name, same_name

SEPARATORS = "\t;,| "  # the earlier wins a tie: ids hold blanks, and numbers commas
SAMPLE_ROWS = 200


class Row(NamedTuple):
    line: int
    cells: list[str]


def first_rows(scanner: Scanner) -> list[Row]:
    return [Row(scanner.line, cells) for cells in islice(scanner, SAMPLE_ROWS)]


def usual_width(rows: Sequence[Row]) -> tuple[int, int]:
    """The commonest number of cells, if two or more, and how many rows have it."""
    widths = Counter(len(row.cells) for row in reversed(rows) if len(row.cells) > 1)
    return widths.most_common(1)[0] if widths else (1, 0)


def find_separator(text: str, comments: str, skip: int) -> str:
    """The separator that gives the most rows of one width."""
    samples: dict[str, list[Row]] = {separator: [] for separator in SEPARATORS}
    for separator, rows in samples.items():
        scanner = Scanner(text, separator, comments, skip)
        with suppress(RowError):  # if this is the separator, reading reports it
            rows.extend(Row(scanner.line, cells) for cells in islice(scanner, SAMPLE_ROWS))
    regular = {separator: usual_width(rows)[1] for separator, rows in samples.items()}
    blanks = regular.pop(" ")
    best = max(regular, key=regular.__getitem__)
    if best == "," and _has_decimal_commas(samples[" "]):
        if blanks > regular[","]:
            return " "
        raise InputError(
            f"line {samples[' '][-1].line}: is the comma a separator or a decimal mark? "
            "Give --separator , or --separator space"
        )
    # Blanks also split a title into a regular row, so they have to win clearly. But they may
    # well be mixed with tabs.
    return " " if regular[best] < blanks * (1 if best == "\t" else 0.6) else best


def _has_decimal_commas(rows: Sequence[Row]) -> bool:
    """Whether rows split at blanks have commas, and only in the numbers after two ids."""
    width = usual_width(rows)[0]
    commas = [
        column >= 2 and len(row.cells) == width and is_number(cell)
        for row in rows
        for column, cell in enumerate(row.cells)
        if "," in cell
    ]
    return bool(commas) and all(commas)


def names_columns(cells: Sequence[str], body: Sequence[Row], asked: Collection[str]) -> bool:
    """Whether the cells hold a name that the user asked for, or several of the usual names."""
    if any(same_name(cell, name) for cell in cells for name in asked):
        return True
    known = sum(map(is_column_name, cells))
    below = [row.cells for row in body[:3] if row.cells != cells]
    return known >= 2 and all(sum(map(is_column_name, row)) < known for row in below)


def is_header(cells: Sequence[str], body: Sequence[Row], asked: Collection[str]) -> bool | None:
    """Whether the cells are column names and not a row like those of `body`. None if unclear."""
    if names_columns(cells, body, asked):
        return True
    # pandas numbers the columns that have no names, and leaves that of its index empty.
    named = [cell for cell in cells if cell]
    if len(named) > 1 and named == [str(at) for at in range(len(named))]:
        columns = zip(*(row.cells for row in body), strict=False)
        if any(all(cell and not is_number(cell) for cell in column) for column in columns):
            return True
    if any(map(is_number, cells)):
        return False
    shapes = {_shape(cell) for row in body for cell in row.cells}
    if any(cell and _shape(cell) in shapes for cell in cells):
        return False
    for column in range(len(cells)):
        below = [row.cells[column] for row in body if column < len(row.cells)]
        if below and sum("0" in _shape(cell) for cell in below) >= 0.9 * len(below):
            return True
    return None


def is_title(row: Row, body: Sequence[Row]) -> bool:
    """Whether a row of the wrong width is surely no damaged edge, even with no header below."""
    if len(row.cells) == 1 and re.search(r"\S \S+ \S|^sep=", row.cells[0]):
        return True
    return not is_number(row.cells[0]) and all(is_number(other.cells[0]) for other in body)


def _shape(cell: str) -> str:
    return re.sub(r"\d+", "0", cell)
