"""The data of a table, read as ids and numbers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from submod.errors import InputError
from submod.io._cells import CellError, Column
from submod.io.table import Table, plain_id


class Body:
    """All rows of some of a table's columns."""

    def __init__(self, table: Table, columns: Sequence[int]) -> None:
        self.table = table
        self.columns = {
            column: Column(table.text, spans)
            for column, spans in zip(columns, table.spans(columns), strict=True)
        }

    def ids(self, column: int) -> tuple[NDArray[np.int32], list[str]]:
        """A code for each row, and the distinct ids in the order of their first appearance."""
        try:
            codes, ids = self.columns[column].ids()
        except CellError as error:
            raise self._error(column, *error.args) from None
        if self._surely_plain(ids) or (plain := list(map(plain_id, ids))) == ids:
            return codes, ids
        index: dict[str, int] = {}
        merged = [index.setdefault(each, len(index)) for each in plain]
        return np.array(merged, dtype=np.int32)[codes], list(index)

    def numbers(self, columns: Sequence[int]) -> list[NDArray[np.float64]]:
        """One array of non-negative numbers for each column. All share one decimal mark."""
        table = self.table
        may_hold_commas = table.separator == ";" or (
            ('"' if table.separator == "," else ",") in table.text
        )
        readings, errors = [], []
        for mark in table.layout.decimal or (".," if may_hold_commas else "."):
            values = []
            try:
                for column in columns:
                    values.append(self.columns[column].numbers(mark))
                readings.append(values)
            except CellError as error:
                row, problem = error.args
                errors.append((len(values), row, problem))
        if not readings:
            at, row, problem = max(errors)  # the mark that got further is the likelier
            raise self._error(columns[at], row, problem)
        for column, point, comma in zip(columns, readings[0], readings[-1], strict=True):
            self._check(column, point, comma)
        return readings[0]

    def _check(self, column: int, point: NDArray[np.float64], comma: NDArray[np.float64]) -> None:
        """Refuse a number that is negative, or that depends on the decimal mark."""
        name = self.table.name(column)
        # Outside files with semicolons, 1.234 is taken at face value and only 1,234 is in doubt.
        doubtful = point != comma if self.table.separator == ";" else point > comma
        for row in np.flatnonzero(doubtful)[:1]:
            raise InputError(
                f"line {self.table.line_of(row)}: does column {name!r} hold "
                f"{point[row]:g} or {comma[row]:g}? Give --decimal . or --decimal ,"
            )
        for row in np.flatnonzero(point < 0)[:1]:
            where = f"line {self.table.line_of(row)}: column {name!r}"
            raise InputError(f"{where} holds {point[row]:g}, but must not be negative")

    def _surely_plain(self, ids: list[str]) -> bool:
        """Whether ``plain_id`` can be skipped, which is slow on millions of ids."""
        text = self.table.text
        if not text.isascii():
            return False
        # Only quotes let a line break, a tab or another quote stand at the end of an id.
        if not any(mark in text for mark in '"\v\f'):
            return True
        joined = "".join(ids)
        return not any(mark in joined for mark in '"\v\f\n\t')

    def _error(self, column: int, row: int, problem: str) -> InputError:
        subject = f"column {self.table.name(column)!r}"
        return self.table.error(self.table.line_of(row), f"{subject} {problem}")
