"""How a table is written: what separates its cells, and where its data start."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from statistics import mode
from typing import NamedTuple

from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import is_column_name, same_name
from submod.io.cells import is_missing, is_number

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "blanks"}
_DIGITS = re.compile(r"\d+")

csv.field_size_limit(2**31 - 1)  # A column of outlines from a GIS is longer than the default.


@dataclass(frozen=True)
class Layout:
    """What a user has said of a table. Whatever is None must follow from the file."""

    separator: str | None = None
    """One character; " " stands for any run of blanks."""
    decimal: str | None = None
    header: bool | None = None
    skip: int = 0
    """Lines to ignore at the top."""
    comments: str | None = None
    """The characters that start a comment line."""
    encoding: str = "utf-8"


class TextRow(NamedTuple):
    """The cells that start on a line, less the empty ones at the end, which `width` counts."""

    line: int
    cells: list[str]
    width: int


def rows_of(text: str, separator: str, *, strict: bool = False) -> Iterator[TextRow]:
    """Every row, blank ones included. This is slower than pyarrow, but takes uneven rows."""
    lines = (match[0] for match in re.finditer(r".*\n|.+", text))
    if separator == " ":
        lines = (line.replace("\t", " ") for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            width = len(cells)
            while cells and not cells[-1].strip():
                cells.pop()
            yield TextRow(
                line, list(map(str.strip, cells)), len(cells) if separator == " " else width
            )
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line}: a quote is not closed at the end of its cell") from error


def find_separator(head: str) -> str:
    """The only separator that makes a table of a file's first lines."""
    head = re.sub(r'(?<![^,;|\t \n])("[^"]*")+', "quoted", head)
    head = re.sub(r"(?m)^[,;|\t ]+$", "", head)
    rows = {each: [row for row in rows_of(head, each) if row.cells] for each in SEPARATORS}
    split = {each: {row.line for row in rows[each] if row.width > 1} for each in rows}
    data = {each: own[len(own) // 2 :] for each, own in rows.items()}  # surely below any title

    def commas_are_decimal(separator: str, ids: int = 0) -> bool:
        cells = (pair for row in data[separator] for pair in enumerate(row.cells))
        return all(at >= ids and is_number(cell) for at, cell in cells if "," in cell)

    present = [each for each in rows if any(row.width > 1 for row in data[each])]
    if present == ["\t", " "] and split["\t"] < split[" "]:
        mixed = len({row.width for row in rows[" "]}) == 1 or any(r.width < 2 for r in data["\t"])
        return " " if mixed else "\t"
    # Blanks are also found inside ids, commas inside numbers, and any separator inside text.
    if present != [",", " "] or not commas_are_decimal(" ", ids=2):
        present = [each for each in present if each != " "] or present
    if any(commas_are_decimal(each) for each in present if each not in ", "):
        present = [each for each in present if each != ","]
    found = [each for each in present if all(row.width > 1 for row in data[each])] or present
    found = [each for each in found if not any(split[each] < split[other] for other in found)]
    if len(found) > 1:
        choices = ({"separator": each} for each in found)
        raise AmbiguousInputError("what separates the cells?", *choices)
    return found[0] if found else ","


def names_columns(cells: Sequence[str], below: Sequence[TextRow], asked: Collection[str]) -> bool:
    """Whether the cells hold a name that the user asked for, or several of the usual names."""
    if any(same_name(cell, name) for cell in cells for name in asked):
        return True
    known = sum(map(is_column_name, cells[:50]))
    others = [row.cells for row in below[:3] if row.cells != cells]
    return known >= 2 and all(sum(map(is_column_name, row[:50])) < known for row in others)


def find_start(
    rows: Sequence[TextRow],
    header: bool | None,
    asked: Collection[str],
    everything: Iterator[TextRow],
) -> tuple[int, bool]:
    """Which of the first rows starts the table, and whether it is a header."""
    width = mode(len(row.cells) for row in reversed(rows))
    full = [at for at, row in enumerate(rows) if len(row.cells) >= width]
    full = [at for at in full if not rows[at].cells[0].endswith(":")] or full  # "Exported:, 2024"
    named = [at for at in full[:10] if names_columns(rows[at].cells, rows[at + 1 :], asked)]
    written = mode(row.width for row in reversed(rows))
    full = [at for at in full if len(rows[at].cells) <= written or at in named] or full
    start = full[0]
    if named and header is not False:
        above, below = [rows[at] for at in full if at < named[0]], rows[named[0] + 1 :]
        if all(not all(row.cells) and not _is_like(row, below) for row in above):
            return named[0], True
        if header is None:
            line = rows[named[0]].line
            choices = {"skip": line - 1}, {"header": True}, {"header": False}
            raise AmbiguousInputError(
                f"is the header on line {line}, at the top, or nowhere?", *choices
            )
    short = rows[start - 1].cells if start and any(map(is_number, rows[start].cells)) else []
    is_named = names_columns(short, rows[start:], asked) if header is None else header
    if len(short) == width - 1 > 1 and is_named:
        return start - 1, True  # It lacks a name, which reading will report.
    if header is None:
        header = _is_header(rows[start], rows[start + 1 :], everything)
    titled = header or all(_is_title(row, rows[start:]) for row in rows[:start])
    if not titled and rows[start - 1].width < width:
        line = rows[start - 1].line
        raise AmbiguousInputError(
            f"line {line} is too short; is it no part of the table?", {"skip": line}
        )
    return start if titled else 0, header


def _is_header(first: TextRow, below: Sequence[TextRow], everything: Iterator[TextRow]) -> bool:
    """Whether a row without the usual names is a header all the same."""
    cells = first.cells[:50]
    columns = [[row.cells[at] for row in below if row.cells[at:]] for at in range(len(cells))]
    if not cells[0] and all(columns[0]):  # the corner of a matrix, or above an index
        return True
    if cells == [str(at) for at in range(len(cells))]:  # as pandas has it for unnamed columns
        return any(each and not any(map(is_number, each)) for each in columns)
    if _is_like(first, below):
        return False
    texts = [at for at, cell in enumerate(cells) if not is_number(cell) and not is_missing(cell)]
    numbered = [columns[at] for at in texts if all(map(_DIGITS.search, columns[at] or [""]))]
    over_digits = len(numbered) == len(cells) or any(map(_is_one_series, numbered))
    if any(map(is_number, cells)) or not texts:
        # Numbers head the columns of a matrix, and years those of any table.
        years = [at for at, cell in enumerate(cells) if re.fullmatch(r"(19|20)\d\d", cell)]
        lone_year = any(all(len(cell) != 4 for cell in columns[at]) for at in years)
        if not (below and texts and (over_digits or lone_year or is_column_name(cells[0]))):
            return False
    elif over_digits and len(texts) == len(cells):
        return True
    own = {cells[at] for at in texts}
    later = (row.cells for row in everything if row.line > first.line and row.cells != first.cells)
    if not all(map(own.isdisjoint, later)):  # No name of a column comes again in the data.
        return False
    question = f"is line {first.line} ({', '.join(map(repr, cells[:3]))[:80]}) a header or data?"
    matrix = [{"format": "matrix"}] if len(cells) > 2 and texts == [0] else []
    raise AmbiguousInputError(question, {"header": True}, {"header": False}, *matrix)


def _is_one_series(cells: list[str]) -> bool:
    """Whether the cells are numbers, or several ids that differ only in their digits."""
    shapes = {_DIGITS.sub("0", cell) for cell in cells}
    return all(map(is_number, cells)) or (len(shapes) == 1 and len(cells) > 1)


def _is_like(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether some text of the row comes again below, but for its digits."""
    shapes = {_DIGITS.sub("0", cell) for other in below for cell in other.cells[:50]}
    texts = [cell for cell in row.cells[:50] if not is_number(cell) and not is_missing(cell)]
    return any(_DIGITS.sub("0", cell) in shapes for cell in texts)


def _is_title(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether a row of the wrong width is surely no damaged edge, even with no header below."""
    if len(row.cells) == 1 and re.search(r"\S \S+ \S|^sep=", row.cells[0]):
        return True
    return not is_number(row.cells[0]) and all(is_number(other.cells[0]) for other in below)
