"""Labelled matrices: a row for each candidate, under a header that names the elements."""

import re
from collections import Counter

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import names_a_pair, names_ids, role_of
from submod.io.cells import SAMPLE_ROWS
from submod.io.roles import Columns, free_columns
from submod.io.table import Table


def is_matrix(table: Table, columns: Columns) -> bool:
    """Whether a table can only be a matrix. One that may be an edge list raises a question."""
    if columns.source in ("rows", "columns") and columns.source not in table.names:
        return True
    if table.width < 3 or columns.given():
        return False
    texts = [at for at in free_columns(table, columns, [0])[:50] if table.kind(at) == "text"]
    if texts and (texts[1:] or texts[0] < 3 or table.names[0]):  # more than a column of remarks
        return False
    names = [name for name in table.names[1:50] if not re.search(r"\d", name)]
    is_named = any(map(role_of, names)) or sum(map(names_ids, names[:2])) == 2
    # An index from pandas or R leaves the corner empty too, but is followed by ids and few more.
    ends = [cell for at in (1, 2) for cell in table.columns[at][:SAMPLE_ROWS].to_pylist()]
    ids_follow = table.width < 6 and all(map(str.isdecimal, ends))
    has_corner = not table.names[0] and (table.kind(0) == "text" or not ids_follow)
    if has_corner and not is_named:
        return True
    if is_named or names_a_pair(table.names[:2]):
        if table.names[0] or table.kind(0) != "text":
            return False
    elif len(table.columns[0].unique()) < len(table.columns[0]):
        return False
    question = "is this a matrix with a row for each candidate, or a list of edges?"
    raise AmbiguousInputError(question, {"format": "matrix"}, {"format": "edges"})


def refuse_bare_matrix(table: Table) -> None:
    """Numbers without labels, whose first two columns would pass for ids."""
    if table.width < 3 or any(table.kind(at) != "number" for at in range(min(table.width, 50))):
        return
    whole = [all(map(str.isdecimal, table.sample(at))) for at in (0, 1)]
    is_square = len(table.lines) == table.width
    diagonal = (cells[at].as_py() for at, cells in enumerate(table.columns))
    if not any(whole) or (is_square and (not all(whole) or set(diagonal) == {"0"})):
        question = "a matrix needs a header and a first column of labels; is this an edge list?"
        raise AmbiguousInputError(question, {"format": "edges"})


def refuse_zero_lengths(network: Network) -> Network:
    """An adjacency matrix has 0 for no edge, and a distance matrix for no distance."""
    zeros = (network.distances == 0) & (network.sources != network.targets)
    if network.is_graph and zeros.any():
        raise InputError(
            f"is the 0 at {network.edge(zeros.argmax())} a length, or no edge? Leave the cells "
            "without an edge empty, or write the graph as a list of edges"
        )
    return network


def parse_matrix(table: Table, columns: Columns) -> Network:
    """A cell that is empty is no edge, and nor is a weight of 0."""
    if columns.given().keys() - {"source"} or columns.source not in (None, "rows", "columns"):
        raise InputError("a matrix has no columns to choose; its source is 'rows' or 'columns'")
    down = role_of(table.name(0)) or role_of(table.columns[0][0].as_py())
    across = role_of(table.names[1])
    if columns.source is None and down != across and (down == "target" or across == "source"):
        question = "by their names, the columns of this matrix are the candidates; are they?"
        raise AmbiguousInputError(question, {"source": "columns"}, {"source": "rows"})
    used = [at for at in free_columns(table, columns, [0]) if not table.holds_words(at)]
    rows, names = table.keys(0), [table.names[at] for at in used]
    for name, count in Counter(names).items():
        if count > 1 or not name:
            raise InputError(f"each column of a matrix needs a name of its own, unlike {name!r}")
    if not names or re.fullmatch(r"(?i)all|(grand )?totals?|sum", names[-1]):
        raise InputError("a matrix must end in a column of elements, not of totals")
    values = np.array(table.numbers(used, missing=np.inf)).T
    if columns.source == "columns":
        rows, names, values = names, rows, values.T
    plain = columns.unweighted or np.isin(values, [0, 1, np.inf]).all()
    if not (plain or columns.as_distances or columns.as_weights):
        question = "do the cells of this matrix hold distances, or weights (larger is better)?"
        raise AmbiguousInputError(question, {"as_distances": True}, {"as_weights": True})
    lengths = columns.as_distances and not columns.unweighted
    sources, targets = np.nonzero(np.isfinite(values) & (lengths | (values > 0)))
    numbers = values[sources, targets]
    meaning = "distances" if lengths else "0 for no edge" if plain else "weights"
    side = columns.source or "rows"
    unused = sorted(set(range(1, table.width)) - set(used))
    return Network(
        rows,
        names,
        sources,
        targets,
        weights=None if lengths or plain else numbers,
        distances=numbers if lengths else None,
        reading=f"a matrix of {len(rows)} candidates ({side}) by {len(names)} elements, {meaning}"
        + (f", unused: {table.listing(unused)}" if unused else ""),
    )
