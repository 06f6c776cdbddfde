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
            cells = list(map(str.strip, cells))
            yield TextRow(line, cells, len(cells) if separator == " " else width)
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
    """Whether the cells hold an `asked` name, or more of the usual names than the next rows."""
    if any(same_name(cell, name) for cell in cells for name in asked):
        return True
    others = [row.cells for row in below[:3] if row.cells != cells]
    own, *later = (sum(map(is_column_name, each[:50])) for each in [cells, *others])
    return own > max([1, *later])


def find_start(
    rows: Sequence[TextRow], header: bool | None, asked: Collection[str], text: Iterator[TextRow]
) -> tuple[int, bool]:
    """Which of the first `rows` of the `text` starts the table, and whether it is a header."""
    filled = mode(len(row.cells) for row in reversed(rows))
    written = mode(row.width for row in reversed(rows))
    fits = [filled <= len(row.cells) <= written and row.cells[0][-1:] != ":" for row in rows]
    start = fits.index(True) if any(fits) else 0
    wide = [at for at, row in enumerate(rows[: start + 10]) if len(row.cells) >= filled - 1]
    named = [at for at in wide if names_columns(rows[at].cells, rows[at + 1 :], asked)]
    if named and header is not False:
        best = min(named, key=lambda at: abs(len(rows[at].cells) - written))
        if not any(fits[at] and all(rows[at].cells) for at in range(best)):
            return best, True
        if header is None:
            line = rows[best].line
            question = f"is the header on line {line}, at the top, or nowhere?"
            choices = {"skip": line - 1}, {"header": True}, {"header": False}
            raise AmbiguousInputError(question, *choices)
    if header and start and len(rows[start - 1].cells) == filled - 1 > 1:
        return start - 1, True  # It lacks a name, which reading will report.
    found = _is_header(rows[start], rows[start + 1 :], text) if header is None else header
    if found or all(_is_title(row, rows[start:]) for row in rows[:start]):
        return start, found
    if (above := rows[start - 1]).width < filled:
        question = f"line {above.line} is too short; is it no part of the table?"
        raise AmbiguousInputError(question, {"skip": above.line})
    return 0, header is None and _is_header(rows[0], rows[1:], iter(rows))


def _is_header(first: TextRow, below: Sequence[TextRow], text: Iterator[TextRow]) -> bool:
    """Whether a row without the usual names is a header: it must differ in kind from the rest."""
    cells = first.cells[:50]
    columns = [[row.cells[at] for row in below if row.cells[at:]] for at in range(len(cells))]
    words = {cell for cell in cells if not is_number(cell) and not is_missing(cell)}
    if not cells[0] and all(columns[0]):  # the corner of a matrix, or above an index
        return bool(words) or len(cells) > 2 or cells[1] == "0"
    if cells == [str(at) for at in range(len(cells))]:  # as pandas has it for unnamed columns
        return any(each and not any(map(is_number, each)) for each in columns)
    # An id is like some other id but for its digits, or comes again. A column's name does neither.
    shapes = {_DIGITS.sub("0", cell) for column in columns for cell in column}
    if not words or any(_DIGITS.sub("0", word) in shapes for word in words):
        return False
    numbered = [bool(each) and all(map(_DIGITS.search, each)) for each in columns]
    if words != set(cells):
        # Numbers head the columns of a matrix, and years those of any table.
        has_year = any(re.fullmatch(r"(19|20)\d\d", cell) for cell in cells)
        over_digits = any(numbered[cells.index(word)] for word in words)
        if not below or not (has_year or over_digits or is_column_name(cells[0])):
            return False
    elif all(numbered[:2]) or any(each and all(map(is_number, each)) for each in columns):
        return True
    later = (row.cells for row in text if row.line > first.line and row.cells != first.cells)
    if not all(map(words.isdisjoint, later)):
        return False
    question = f"is line {first.line} ({', '.join(map(repr, cells[:3]))[:80]}) a header or data?"
    matrix = [{"format": "matrix"}] if len(cells) > 2 and words == {cells[0]} else []
    raise AmbiguousInputError(question, {"header": True}, {"header": False}, *matrix)


def _is_title(row: TextRow, below: Sequence[TextRow]) -> bool:
    """Whether a row of the wrong width is surely no damaged edge, even with no header below."""
    if len(row.cells) == 1 and re.search(r"\S \S+ \S|^sep=", row.cells[0]):
        return True
    return not is_number(row.cells[0]) and all(is_number(other.cells[0]) for other in below)
