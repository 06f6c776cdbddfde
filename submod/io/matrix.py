"""Labelled matrices: a row for each candidate, under a header that names the elements."""

import re
from collections import Counter

import numpy as np

from submod.applications.networks.network import Network
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.vocabulary import names_ids, role_of
from submod.io.roles import Meaning, Roles
from submod.io.table import Table


def is_matrix(table: Table, meaning: Meaning) -> bool:
    """Whether a table can only be a matrix. One that may be an edge list raises a question."""
    if meaning.source in ("rows", "columns") and meaning.source not in table.names:
        return True
    if table.width < 3 or meaning.columns():
        return False
    free = [at for at in Roles(table, {}, meaning.ignore).free[:50] if at]
    texts = [at for at in free if table.kind(at) == "text"]
    if texts and (texts[1:] or texts[0] < 3 or table.names[0]):  # more than a column of remarks
        return False
    names = [name for name in table.names[1:50] if not re.search(r"\d", name)]
    is_named = any(map(role_of, names)) or sum(map(names_ids, names[:2])) == 2
    has_corner, has_labels = not table.names[0], table.kind(0) == "text"
    if is_named or all(map(names_ids, table.names[:2])):
        if not (has_corner and has_labels):
            return False
    elif has_corner:
        # An index from pandas or R leaves the corner empty too, but ids and few more follow it.
        if has_labels or table.width >= 6 or not all(map(table.holds_whole_numbers, (1, 2))):
            return True
    elif len(table.columns[0].unique()) < len(table.columns[0]):
        return False
    question = "is this a matrix with a row for each candidate, or a list of edges?"
    raise AmbiguousInputError(question, {"format": "matrix"}, {"format": "edges"})


def refuse_bare_matrix(table: Table) -> None:
    """Numbers without labels, whose first two columns would pass for ids."""
    if table.width < 3 or any(table.kind(at) != "number" for at in range(min(table.width, 50))):
        return
    whole = [table.holds_whole_numbers(at) for at in (0, 1)]
    is_square = len(table.columns[0]) == table.width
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


def parse_matrix(table: Table, meaning: Meaning) -> Network:
    """A cell that is empty is no edge, and nor is a weight of 0."""
    if meaning.columns().keys() - {"source"} or meaning.source not in (None, "rows", "columns"):
        raise InputError("a matrix has no columns to choose; its source is 'rows' or 'columns'")
    down = role_of(table.name(0)) or role_of(table.columns[0][0].as_py())
    across = role_of(table.names[1])
    if meaning.source is None and down != across and (down == "target" or across == "source"):
        question = "by their names, the columns of this matrix are the candidates; are they?"
        raise AmbiguousInputError(question, {"source": "columns"}, {"source": "rows"})
    used = [at for at in Roles(table, {}, meaning.ignore).free if at and not table.holds_words(at)]
    rows, names = table.keys(0), [table.names[at] for at in used]
    for name, count in Counter(names).items():
        if count > 1 or not name:
            raise InputError(f"each column of a matrix needs a name of its own, unlike {name!r}")
    if not names or re.fullmatch(r"(?i)all|(grand )?totals?|sum", names[-1]):
        raise InputError("a matrix must end in a column of elements, not of totals")
    values = np.array(table.numbers(used, missing=np.inf)).T
    if meaning.source == "columns":
        rows, names, values = names, rows, values.T
    plain = meaning.unweighted or np.isin(values, [0, 1, np.inf]).all()
    if not (plain or meaning.as_distances or meaning.as_weights):
        question = "do the cells of this matrix hold distances, or weights (larger is better)?"
        raise AmbiguousInputError(question, {"as_distances": True}, {"as_weights": True})
    lengths = meaning.as_distances and not meaning.unweighted
    if lengths and plain and (table.kind(used[0]) == "flag" or np.sum(values == 0) > len(rows)):
        raise InputError("a matrix of 0 and 1, or of true and false, holds no distances")
    sources, targets = np.nonzero(np.isfinite(values) & (lengths | (values > 0)))
    numbers = values[sources, targets]
    cells = "distances" if lengths else "0 for no edge" if plain else "weights"
    side = meaning.source or "rows"
    unused = sorted(set(range(1, table.width)) - set(used))
    return Network(
        rows,
        names,
        sources,
        targets,
        weights=None if lengths or plain else numbers,
        distances=numbers if lengths else None,
        reading=f"a matrix of {len(rows)} candidates ({side}) by {len(names)} elements, {cells}"
        + (f", unused: {table.listing(unused)}" if unused else ""),
    )
