"""Matrix Market files: rows are candidates and columns elements, both named from "1"."""

import io
import re
import string

import numpy as np

from submod.errors import InputError
from submod.io.numbered import MAX_NODES, Numbered
from submod.problems.network import Network


def parse_matrix_market(text: str) -> Network:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    content = (text if text.endswith("\n") else text + "\n").lstrip().encode()
    try:
        rows, columns, entries, _, field, symmetry = mminfo(io.BytesIO(content))
        if max(rows, columns) > MAX_NODES:
            raise ValueError(f"the limit is {MAX_NODES:,} rows or columns")
        if entries > len(content) or min(rows, columns) < 1:
            raise ValueError(f"it does not hold the {rows} x {columns} matrix that it declares")
        if field == "complex" or (symmetry != "general" and rows != columns):
            raise ValueError(f"a {field} {symmetry} {rows} x {columns} matrix is no graph")
        _check_characters(content, field, 1 + text.count("\n", 0, text.find("%")))
        table = mmread(io.BytesIO(content), spmatrix=False)
        if isinstance(table, np.ndarray):  # Its zeros are kept, as they may be distances.
            table = (table.ravel(), np.indices(table.shape, np.int32).reshape(2, -1))
        matrix = coo_array(table, shape=(rows, columns), dtype=float)
    except (ValueError, OverflowError) as error:
        raise InputError(f"cannot be read as Matrix Market: {error}") from error
    if not matrix.has_canonical_format:
        matrix = matrix.tocsr().tocoo()  # adds up repeated entries, as the format has it
    for at in np.flatnonzero(~np.isfinite(matrix.data) | (matrix.data < 0))[:1]:
        raise InputError(
            f"row {matrix.row[at] + 1}, column {matrix.col[at] + 1} holds {matrix.data[at]:g}, "
            "but must be finite and not negative"
        )
    weights = None if field == "pattern" else matrix.data
    return Network(
        Numbered.up_to(rows), Numbered.up_to(columns), matrix.row, matrix.col, weights=weights
    )


def _check_characters(content: bytes, field: str, first_line: int) -> None:
    """scipy reads "1,5" as 1, and 2.5 in an integer matrix as 2, without complaint."""
    body = next(re.finditer(rb"^[ \t]*[^%\s]|\Z", content, re.MULTILINE)).start()
    usual = string.digits + string.whitespace + ("+-" if "integer" in field else "+-.eE")
    # Slicing the result spares a copy of the whole file.
    in_header = len(content[:body].translate(None, usual.encode()))
    if strange := content.translate(None, usual.encode())[in_header:]:
        line = first_line + content.count(b"\n", 0, content.index(strange[0], body))
        found = strange.decode()[0]
        raise ValueError(f"line {line} holds {found!r}, which is no part of {field} entries")
