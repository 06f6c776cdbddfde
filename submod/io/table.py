"""A delimited text table: where its data start, and what its columns are called."""

import re
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from submod.errors import InputError
from submod.io._cells import is_number
from submod.io._scanner import RowError, Scanner
from submod.io.options import Layout
from submod.io.sniffing import (
    Row,
    find_separator,
    first_rows,
    is_header,
    is_title,
    names_columns,
    usual_width,
)
from submod.io.vocabulary import same_name


class Table:
    """The table in `text`. `asked` holds the column names and numbers that the user gave."""

    def __init__(self, text: str, layout: Layout, asked: Collection[str] = ()) -> None:
        if layout.separator not in (None, *"\t ,;|:") or layout.decimal not in (None, ".", ","):
            raise InputError("the separator is one of , ; | : tab and space; the decimal . or ,")
        text = text.replace("\u00a0", " ").replace("\u202f", " ")  # spaces that do not break
        self.text, self.layout = text, layout
        self.comments = "#%" if layout.comments is None else layout.comments
        self.separator = layout.separator or find_separator(text, self.comments, layout.skip)
        self.names: list[str] = []
        self.skip = layout.skip
        with self._located():
            self.sample = first_rows(self._scanner())
        if not self.sample:
            raise InputError("has no rows")
        self.width = usual_width(self.sample)[0]
        if self.width < 2:
            raise InputError("has one column, but needs two or more; is the --separator right?")
        self._find_start([name for name in asked if not name.isdecimal()])
        if not self.sample:
            raise InputError("has a header but no rows")
        if layout.comments is None:
            self._refuse_doubtful_comments()

    def column(self, name: str) -> int:
        """The index of the column with this name, or with this number counted from 1."""
        found = [index for index, own in enumerate(self.names) if same_name(own, name)]
        if len(found) > 1:
            raise InputError(f"{len(found)} columns are named {name!r}; give the column's number")
        if found:
            return found[0]
        if name in map(str, range(1, self.width + 1)):
            return int(name) - 1
        raise InputError(f"has no column {name!r}; it has {self.listing(range(self.width))}")

    def name(self, column: int) -> str:
        """What to call the column in an option."""
        return (self.names[column] if column < len(self.names) else "") or str(column + 1)

    def listing(self, columns: Collection[int]) -> str:
        return ", ".join(repr(self.name(column)[:40]) for column in islice(columns, 20))

    def is_numeric(self, column: int) -> bool:
        """Whether most of the column's first cells are numbers."""
        return 2 * sum(map(is_number, self.cells(column))) >= len(self.sample)

    def cells(self, column: int) -> list[str]:
        """The column's first cells."""
        return [row.cells[column] for row in self.sample if column < len(row.cells)]

    def spans(self, columns: Sequence[int]) -> NDArray[np.uint32]:
        """Where the cells of these columns are in ``text``, from one pass over all rows."""
        with self._located():
            return self._scanner().spans(columns, self.width)

    def line_of(self, row: int) -> int:
        return self._scanner().line_of(row)

    def error(self, line: int, problem: str) -> InputError:
        is_top = line == self.skip + 1 and not self.names
        hint = " (--skip N ignores lines above the table)" if is_top else ""
        return InputError(f"line {line}: {problem}{hint}")

    def _scanner(self) -> Scanner:
        return Scanner(self.text, self.separator, self.comments, self.skip)

    def _split(self, line: str) -> list[str]:
        with suppress(RowError):
            return next(Scanner(line, self.separator, ""), [])
        return []

    @contextmanager
    def _located(self) -> Iterator[None]:
        try:
            yield
        except RowError as error:
            raise self.error(*error.args) from None

    def _find_start(self, asked: Collection[str]) -> None:
        """Step over title rows and the header."""
        rows = self.sample
        start = next(index for index in range(len(rows)) if self._fits(index, asked))
        first, body = rows[start], rows[start + 1 :]
        header = self.layout.header
        if header is None:
            header = is_header(first.cells, body, asked)
        if header is None and not self._recurs(first):
            raise InputError(
                f"is line {first.line} ({', '.join(map(repr, first.cells[:3]))[:80]}) a header "
                "or an edge? Give --header or --no-header"
            )
        if header:
            self.names, self.sample = [plain_id(cell) for cell in first.cells], body
            self.width = len(self.names)
        elif all(is_title(row, rows[start:]) for row in rows[:start]):
            self.sample = rows[start:]
            self._take_names_from_comment(asked)
        if self.sample:
            self.skip = self.sample[0].line - 1

    def _fits(self, index: int, asked: Collection[str]) -> bool:
        cells, body = self.sample[index].cells, self.sample[index + 1 :]
        if len(cells) == self.width:
            return not (cells[0].endswith(":") and body)  # "Exported:, 2024" is a title
        # A header is wider than most rows when its last columns are mostly empty.
        wider = len(cells) > self.width and self.separator != " "
        return not body or (wider and names_columns(cells, body, asked))

    def _recurs(self, row: Row) -> bool:
        """Whether a cell of the row comes again further down, as no column name would."""
        own = set(row.cells) - {""}
        with self._located():
            below = Scanner(self.text, self.separator, self.comments, row.line)
            return not all(map(own.isdisjoint, below))

    def _take_names_from_comment(self, asked: Collection[str]) -> None:
        """SNAP and numpy.savetxt put the header in the last comment above the data."""
        above = self.text[: 2**16].split("\n")[: self.sample[0].line - 1]
        for line in [line for line in above if line.strip()][-1:]:
            cells = self._split(line.lstrip(self.comments + " \t"))
            fits = len(cells) == self.width and not any(map(is_number, cells))
            if fits and names_columns(cells, self.sample, asked):
                self.names = cells

    def _refuse_doubtful_comments(self) -> None:
        if not any(marker in self.text for marker in self.comments):
            return
        for match in re.finditer(r"\n([#%]\w.*)", "\n" + self.text):
            cells = self._split(match[1])
            is_names = cells[1:] == self.names[1:]
            if len(cells) == self.width and not is_names and not cells[0].endswith(":"):
                raise InputError(
                    f"is {match[1][:60]!r} a comment or an edge? "
                    f"Give --comments '{match[1][0]}' or --comments ''"
                )


def plain_id(cell: str) -> str:
    """One spelling for cells that a spreadsheet shows alike."""
    return unicodedata.normalize("NFC", cell.replace('""', '"').strip())
