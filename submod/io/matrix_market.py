"""Matrix Market files: rows are candidates and columns elements, both named from "1"."""

import io
import re
import string

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import InputError
from submod.inputs.values import Numbered
from submod.io.matrix import refuse_zero_lengths
from submod.io.roles import Meaning
from submod.io.source import MAX_NODES

BANNER = re.compile(r"(?i)\s*+(?:[%#].*+\s*+){0,20}?%+\s*MatrixMarket(?=\s+matrix\b)")


def parse_matrix_market(text: str, meaning: Meaning) -> Network:
    from scipy.io import mminfo, mmread
    from scipy.sparse import coo_array

    start = banner.end() if (banner := BANNER.match(text)) else 0
    content = "".join(["%%MatrixMarket" * bool(banner), text[start:], "\n"]).encode()
    try:
        height, width, entries, storage, field, symmetry = mminfo(io.BytesIO(content))
        if max(height, width) > MAX_NODES:
            raise ValueError(f"the limit is {MAX_NODES:,} rows or columns")
        if entries > len(content) or min(height, width) < 1:
            raise ValueError(f"it does not hold the {height} x {width} matrix that it declares")
        if field == "complex" or (symmetry != "general" and height != width):
            raise ValueError(f"a {field} {symmetry} {height} x {width} matrix is no graph")
        _check_characters(content, field, 1 + text.count("\n", 0, start))
        table = mmread(io.BytesIO(content), spmatrix=False)
        if isinstance(table, np.ndarray) and meaning.as_distances and not meaning.unweighted:
            # A distance of 0 is an edge.
            table = (table.ravel(), np.indices(table.shape, np.int32).reshape(2, -1))
        matrix = coo_array(table, shape=(height, width), dtype=float)
    except (ValueError, OverflowError) as error:
        raise InputError(f"cannot be read as Matrix Market: {error}") from error
    if not matrix.has_canonical_format:
        matrix = matrix.tocsr().tocoo()  # adds up repeated entries, as the format has it
    reading, numbers = f"Matrix Market, {field} {symmetry}", {}
    if field != "pattern" and not meaning.unweighted:
        role = "distances" if meaning.as_distances else "weights"
        good = ~(matrix.data < 0) & (meaning.as_distances | np.isfinite(matrix.data))
        for at in np.flatnonzero(~good)[:1]:
            raise InputError(
                f"row {matrix.row[at] + 1}, column {matrix.col[at] + 1} holds "
                f"{matrix.data[at]:g}, but must be finite and not negative"
            )
        reading, numbers = f"{reading}, entries as {role}", {role: matrix.data}
    sides = Numbered(height), Numbered(width)
    network = Network(*sides, matrix.row, matrix.col, reading=reading, **numbers)
    network = network.as_kind(meaning.kind)
    return refuse_zero_lengths(network) if storage == "array" else network


def _check_characters(content: bytes, field: str, first_line: int) -> None:
    """scipy reads "1,5" as 1, and 2.5 in an integer matrix as 2, without complaint."""
    body = next(re.finditer(rb"^[ \t]*[^%\s]|\Z", content, re.MULTILINE)).start()
    usual = (string.digits + string.whitespace + ("+-" if "integer" in field else "+-.eE")).encode()
    # Slicing the result spares a copy of the whole file.
    in_header = len(content[:body].translate(None, usual))
    if content.translate(None, usual)[in_header:] and "integer" not in field:
        content = content[:body] + re.sub(rb"(?i)\b(inf(inity)?|nan)\b", b"", content[body:])
    if strange := content.translate(None, usual)[in_header:]:
        line = first_line + content.count(b"\n", 0, content.index(strange[0], body))
        found = strange.decode()[0]
        raise ValueError(f"line {line} holds {found!r}, which is no part of {field} entries")
