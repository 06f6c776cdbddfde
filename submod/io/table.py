"""A delimited text table, read by pyarrow."""

import re
from collections import deque
from collections.abc import Collection, Iterator, Mapping
from itertools import islice, zip_longest
from statistics import mode
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from submod.errors import AmbiguousInputError, InputError
from submod.io.cells import SAMPLE_ROWS, Cells, is_number, to_numpy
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
        width = len(names) or mode(row.width for row in reversed(below))
        if not 2 <= width <= MAX_CELLS:
            raise InputError(f"needs from 2 to {MAX_CELLS:,} columns, but has {width:,}")
        if layout.comments is None:
            self._question_comments(names, width)
        self._body, self._above = text.split("\n", below[0].line - 1)[-1] + "\n", below[0].line - 1
        columns = self._even_columns(width) or self._uneven_columns(width)
        decimals = layout.decimal or (",." if self.separator == ";" else ".,")
        super().__init__(names, columns, lambda row: f"line {self.line(row)}", decimals)
        self._refuse_totals()
        self._refuse_repeated_header()

    def describe(self, roles: Mapping[str, int]) -> str:
        """In one line: how the table is written, each role's column, and the unused columns."""
        separator = SEPARATORS.get(self.separator, "colons")
        parts = [f"{len(self.columns[0])} rows split at {separator}"]
        parts.append("a header" if self.names else "no header")
        skipped = self.titles + len(self.comments)
        parts += [f"{skipped} title or comment lines"] * bool(skipped)
        return ", ".join(filter(None, [*parts, super().describe(roles)]))

    def line(self, row: int) -> int:
        """The line on which a row starts. Only messages need it, so it is counted when asked."""
        return next(islice((each for each in self._rows() if each.cells), row, None)).line

    def _rows(self, *, strict: bool = False) -> Iterator[TextRow]:
        return rows_of("\n" * self._above + self._body, self.separator, strict=strict)

    def _even_columns(self, width: int) -> list[Any] | None:
        """The usual file, quickly: each line is blank or has `width` cells. Otherwise None."""
        body = self._body.encode().rstrip(b"\n") + b"\n"
        # pyarrow takes each blank as a separator, and a quote only at the very start of a cell.
        if self.separator == " " and b'"' not in body:
            body = body.replace(b"\t", b" ")
            while b"  " in body:
                body = body.replace(b"  ", b" ")
            body = body.replace(b"\n ", b"\n").replace(b" \n", b"\n").lstrip(b" ")
        elif any(mark in body for mark in ([b"\t", b"  "] if self.separator == " " else [b' "'])):
            return None
        names = list(map(str, range(width)))
        parsing = ParseOptions(newlines_in_values=True, ignore_empty_lines=False)
        parsing.delimiter = self.separator
        try:
            table = read_csv(
                pa.BufferReader(body + b"\n"),
                ReadOptions(use_threads=False, block_size=2**23, column_names=names),
                parsing,
                ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
            )
        except pa.ArrowInvalid:
            return None
        if len(table) <= body.count(b"\n"):  # A cell spans lines, or a quote is not closed.
            return None
        columns = [pc.utf8_trim_whitespace(cells).combine_chunks()[:-1] for cells in table.columns]
        filled = np.any([to_numpy(pc.binary_length(cells)) for cells in columns], axis=0)
        return columns if filled.all() else [cells.filter(filled) for cells in columns]

    def _uneven_columns(self, width: int) -> list[Any]:
        """Any file, row by row. A row may leave out its last cells, but not all its separators."""
        rows = list(self._rows())
        for row in rows:
            if len(row.cells) > width or len(row.cells) == row.width == 1:
                problem = f"the table has {width} columns, but this row has {len(row.cells)}"
                raise InputError(f"line {row.line}: {problem}")
        if len(rows) < self._above + self._body.count("\n"):  # A cell spans lines.
            deque(self._rows(strict=True), 0)  # raises if its quote is not closed
        columns = zip_longest([""] * width, *(row.cells for row in rows if row.cells), fillvalue="")
        return [pa.array(cells[1:], pa.string()) for cells in columns]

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

    def _question_comments(self, names: list[str], width: int) -> None:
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
                    raise InputError(f"{self.place(len(above))} holds totals; remove it")

    def _refuse_repeated_header(self) -> None:
        """Files that were joined end to end repeat their header."""
        if not self.names or all(map(is_number, filter(None, self.names))):
            return
        same = np.ones(len(self.columns[0]), bool)
        for name, cells in zip(self.names, self.columns, strict=True):
            same &= to_numpy(pc.starts_with(cells, name))
            same &= to_numpy(pc.binary_length(cells)) == len(name.encode())
            if not same.any():
                return
        raise InputError(f"{self.place(int(same.argmax()))} repeats the header; remove it")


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
