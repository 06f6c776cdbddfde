"""A delimited text table, read by pyarrow."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from functools import reduce
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from submod.errors import AmbiguousInputError, InputError
from submod.io.cells import SAMPLE_ROWS, Cells, is_number, to_arrow, to_numpy
from submod.io.layout import (
    SEPARATORS,
    Layout,
    TextRow,
    find_separator,
    find_start,
    names_columns,
    rows_of,
)

MAX_CELLS = 100_000


class Table(Cells):
    """The table in `text`. `asked` holds the names of columns that the user gave.

    Attributes:
        comments: The comment lines, with their marks.
        lines: The line on which each row starts.
    """

    def __init__(self, text: str, layout: Layout, asked: Collection[str] = ()) -> None:
        if layout.separator not in (None, ":", *SEPARATORS):
            raise InputError("separator must be one of , ; | : tab and space")
        if layout.decimal not in (None, ".", ","):
            raise InputError("decimal must be . or ,")
        text = text.replace("\u00a0", " ").replace("\u202f", " ")  # spaces that do not break
        text, self.comments = _without_comments(text, layout)
        # R's write.table gives the column of row names no cell in the header.
        top = re.match(r'\n*((?:"[^"\n]*" )+"[^"\n]*")\n(".*)', text)
        if top and len({row.width - row.line for row in rows_of(top[0].strip(), " ")}) == 1:
            text = text.replace('"', '"" "', 1)
        head = re.match(rf"(\s*.*){{{SAMPLE_ROWS}}}", text)[0]  # type: ignore[index]
        self.separator = layout.separator or find_separator(head)
        if self.separator == " " and re.search(r" \{'.*\}$", head, re.MULTILINE):
            raise InputError("holds Python dictionaries; write it with write_weighted_edgelist")
        if self.separator == " " and layout.comments != "":
            marks = re.escape(layout.comments or "#%")
            head, text = (re.sub(f" [{marks}] .*", "", each) for each in (head, text))
        if not (rows := [row for row in rows_of(head, self.separator) if row.cells]):
            raise InputError("has no rows")
        asked = [name for name in asked if not name.isdecimal()]
        start, header = find_start(rows, layout.header, asked, rows_of(text, self.separator))
        self.titles, below = start, rows[start + header :]
        if not below:
            raise InputError("has a header but no rows")
        names = rows[start].cells if header else self._names_in_comment(below, asked)
        written = mode(row.width for row in reversed(below))
        width = len(names) or written
        if not 2 <= width <= MAX_CELLS:
            raise InputError(f"needs from 2 to {MAX_CELLS:,} columns, but has {width:,}")
        if layout.comments is None:
            self._refuse_doubtful_comments(names, width)
        columns, lines = _read(text, below[0].line, self.separator, width, max(width, written))
        self.lines = lines
        super().__init__(
            [unicodedata.normalize("NFC", name) for name in names],
            columns,
            lambda row: f"line {lines[row]}",
            layout.decimal or (",." if self.separator == ";" else ".,"),
        )
        self._refuse_totals()

    def describe(self, roles: Mapping[str, int]) -> str:
        """In one line: how the table is written, each role's column, and the unused columns."""
        separator = SEPARATORS.get(self.separator, "colons")
        parts = [f"{len(self.columns[0])} rows split at {separator}"]
        parts.append("a header" if self.names else "no header")
        skipped = self.titles + len(self.comments)
        parts += [f"{skipped} title or comment lines"] * bool(skipped)
        return ", ".join(filter(None, [*parts, super().describe(roles)]))

    def _split(self, line: str) -> list[str]:
        return next(rows_of(line + "\n", self.separator)).cells

    def _names_in_comment(self, below: list[TextRow], asked: Collection[str]) -> list[str]:
        """SNAP and numpy.savetxt put the header in a comment above the data."""
        width = max(len(row.cells) for row in below)
        for comment in reversed(self.comments[: below[0].line - 1]):
            cells = self._split(comment.lstrip(comment[0] + " \t"))
            fits = len(cells) == width and not any(map(is_number, cells))
            if fits and names_columns(cells, below, asked):
                return cells
        return []

    def _refuse_doubtful_comments(self, names: list[str], width: int) -> None:
        for comment in self.comments:
            # Prose has a blank after its mark, and after its commas.
            packed = names and self.separator in ",;|" and f"{self.separator} " not in comment
            cells = self._split(comment) if packed or re.match(r".\w", comment) else []
            like_a_row = len(cells) == width and cells[1:] != names[1:] and cells[0][-1] != ":"
            if like_a_row or (comment.count('"') % 2 and re.search(r'"($|[,;|\t])', comment)):
                question = f"is {comment[:60]!r} a comment or data?"
                raise AmbiguousInputError(question, {"comments": comment[0]}, {"comments": ""})

    def _refuse_totals(self) -> None:
        """A spreadsheet's last row would count as one more id."""
        last = [cells[-1].as_py() for cells in self.columns[:50]]
        if any(re.fullmatch(r"(?i)(grand )?(totals?|sum):?", cell) for cell in last):
            for column in (at for at, cell in enumerate(last) if is_number(cell)):
                *above, total = self.numbers([column], signed=True, missing=0)[0].tolist()
                if len(above) > 1 and np.isclose(sum(above), total, rtol=1e-3):
                    raise InputError(f"{self.place(-1)} holds totals; remove it")


def _without_comments(text: str, layout: Layout) -> tuple[str, list[str]]:
    """The text with skipped lines and comments blanked, so that line numbers hold; the comments."""
    if layout.skip:
        *skipped, text = (text + "\n").split("\n", layout.skip)
        text = "\n" * len(skipped) + text
    marks = "#%" if layout.comments is None else layout.comments
    if (last := max(map(text.rfind, marks), default=-1)) < 0:
        return text, []
    end = text.find("\n", last) % (len(text) + 1)  # Comments are mostly at the top.
    parts = re.split(rf"\n *([{re.escape(marks)}].*)", "\n" + text[:end])
    return "\n".join(parts[::2])[1:] + text[end:], parts[1::2]


def _without_padding(body: bytes, separator: str) -> bytes:
    """pyarrow takes each blank as a separator, and a quote only at the very start of a cell."""
    if separator != " ":
        for before in (separator.encode(), b"\n") if b'"' in body else ():
            body = re.sub(re.escape(before) + rb' +"(?!"[^\n,;|\t])', before + b'"', body)
        return body
    parts = body.split(b'"')
    unquoted = b"\0".join(parts[::2]).replace(b"\t", b" ")
    while b"  " in unquoted:
        unquoted = unquoted.replace(b"  ", b" ")
    parts[::2] = unquoted.replace(b"\n ", b"\n").replace(b" \n", b"\n").split(b"\0")
    return b'"'.join(parts)


def _read(
    text: str, first: int, separator: str, width: int, written: int
) -> tuple[list[Any], np.ndarray]:
    """The columns of the rows that are not blank, from line `first` on, and each row's line.

    Most rows are `written` with that many cells, of which any beyond `width` must be empty.
    """
    # The blank line at each end gives every row a line feed on both sides.
    body = b"".join([b"\n", text.encode().split(b"\n", first - 1)[-1], b"\n\n"])
    body = _without_padding(body, separator)
    names = list(map(str, range(written)))
    uneven: list[Any] = []

    def put_aside(row: Any) -> str:
        uneven.append(row)
        return "skip"

    try:
        table = csv.read_csv(
            pa.BufferReader(body),
            csv.ReadOptions(use_threads=False, block_size=2**23, column_names=names),
            csv.ParseOptions(
                delimiter=separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=put_aside,
            ),
            csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
        )
    except pa.ArrowInvalid as error:
        raise InputError("has a row of over 8 MB, or a quote that is not closed") from error
    lines = np.arange(len(table) + len(uneven)) + first - 1
    if len(lines) != body.count(b"\n"):  # A cell spans lines, which an unclosed quote also does.
        rows = rows_of("\n" * (first - 1) + body[1:].decode(), separator, strict=True)
        lines = np.array([0, *(row.line for row in rows if row.line >= first)])
    columns = table.columns
    del body, table
    for at, cells in enumerate(columns):
        columns[at] = pc.utf8_trim_whitespace(cells.combine_chunks())
    if uneven:
        columns = _with_uneven(columns, uneven, separator, lines)
    filled = [to_numpy(pc.binary_length(each)) > 0 for each in columns]
    for column in range(width, written):
        for row in np.flatnonzero(filled[column])[:1]:
            problem = f"the table has {width} columns, but this row has {column + 1}"
            raise InputError(f"line {lines[row]}: {problem}")
    kept = np.flatnonzero(reduce(np.logical_or, filled))
    if len(kept) and kept[-1] - kept[0] < len(kept):  # no blank row among them
        return [each[kept[0] : kept[-1] + 1] for each in columns[:width]], lines[kept]
    taken = to_arrow(kept)
    return [each.take(taken) for each in columns[:width]], lines[kept]


def _with_uneven(
    columns: list[Any], uneven: list[Any], separator: str, lines: np.ndarray
) -> list[Any]:
    """Put back the rows that leave out their last cells, or end in more empty ones."""
    rows = [row.cells for row in rows_of("".join(row.text + "\n" for row in uneven), separator)]
    places = np.array([row.number - 1 for row in uneven])
    for place, cells, row in zip(places, rows, uneven, strict=True):
        if len(cells) > len(columns) or len(cells) == row.actual_columns == 1:
            problem = f"the table has {len(columns)} columns, but this row has {len(cells)}"
            raise InputError(f"line {lines[place]}: {problem}")
    order = to_arrow(np.r_[np.delete(np.arange(len(lines)), places), places].argsort(kind="stable"))
    more = (to_arrow(["".join(row[at : at + 1]) for row in rows]) for at in range(len(columns)))
    return [pa.concat_arrays(pair).take(order) for pair in zip(columns, more, strict=True)]
