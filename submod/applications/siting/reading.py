"""The gate for `distances`, and for the arguments that go by the labels of sites and clients.

The input's type and its columns' names say what it is. How the numbers look never does, but it may
raise a question.
"""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import cached_property
from itertools import takewhile
from typing import Any

import numpy as np

from submod import AmbiguousInputError, InputError, inputs
from submod.applications.networks.network import Network, length_attribute, network_of
from submod.applications.siting.distances import Distances, Matrix, Routes
from submod.applications.siting.pairs import ROLES, Listed, Pairs
from submod.applications.siting.points import Points, coordinate_columns, is_geometry
from submod.applications.siting.streets import Streets

MAX_NAMED = 8  # labels in a message
MAX_COMPARED = 1000  # places whose routes to each other show how a table was meant
# Three columns are as likely to be points or pairs, if they have this many unlabelled rows.
MANY_ROWS = 30
OTHER_FORMS = (
    "For coordinates give Points(table), and for a long table Pairs(table, site, client, distance)"
)


class Side:
    """Those of the "sites" or "clients" of some distances that count: the `given` ones, or all.

    Attributes:
        labels: Their labels.
        positions: Where each is among those of the distances.
        tables: The data frames with a row for each: the given one, and that of their `Points`.
    """

    def __init__(self, distances: Distances, name: str, argument: str, given: Any) -> None:
        self.distances, self.name, self.listed = distances, name, given is not None
        known = getattr(distances, name)
        self.labels: Sequence[Hashable] = known if given is None else labels_of(given, argument)
        self.positions = np.arange(len(known)) if given is None else self._match(known, argument)
        self.tables = [given] if inputs.frame_labels(given)[0] is not None else []
        if isinstance(distances, Points) and hasattr(distances.tables[name], "iloc"):
            self.tables.append(distances.tables[name].iloc[self.positions])

    def _match(self, known: Sequence[Hashable], argument: str) -> np.ndarray:
        position = {label: at for at, label in enumerate(known)}
        if strangers := [label for label in self.labels if label not in position]:
            left_out = [label for label in known if label not in self.place]
            # A table of pairs may lack those without a route. Strays on both sides are misspelt.
            if left_out or not self.distances.open_ended:
                raise InputError(
                    f"{argument} holds {named(strangers)}, but the {self.name} of the distances "
                    f"are not called so: they include {named(left_out or known)}"
                )
            position |= {label: at for at, label in enumerate(strangers, len(known))}
        return np.array([position[label] for label in self.labels], dtype=np.intp)

    @cached_property
    def place(self) -> dict[Hashable, int]:
        """Where each label is among these."""
        return {label: at for at, label in enumerate(self.labels)}

    @property
    def geometry(self) -> Any:
        """The GeoSeries of their shapes, if they have any."""
        return next((table.geometry for table in self.tables if is_geometry(table)), None)

    def __len__(self) -> int:
        return len(self.labels)

    def values(self, given: Any, argument: str) -> Any:
        """An argument in the order of the labels. A string names a column or a node attribute."""
        if not isinstance(given, str):
            unordered = isinstance(self.distances, Pairs) and not self.listed
            by_place = isinstance(given, list | tuple | np.ndarray) and np.ndim(given) > 0
            if unordered and by_place and not _is_sorted(self.labels):
                raise InputError(
                    f"in which order is {argument}? The pairs name the {self.name} as "
                    f"{named(self.labels)}; give a mapping or a Series by label"
                )
            return inputs.in_order(given, self.labels, argument)
        for table in self.tables:
            if given in getattr(table, "columns", ()):
                return table[given].to_numpy()
        distances = self.distances
        if distances.graph is not None:
            return inputs.node_values(distances.graph, self.labels, given)
        if isinstance(distances, Pairs) and given in distances.table:
            return distances.column(self.name, given, self.positions)
        hint = f"; for the one that is so called, give [{given!r}]" if given in self.labels else ""
        raise InputError(f"{argument} names a column, {given!r}, that the {self.name} lack{hint}")

    def places(self, given: Any, argument: str) -> np.ndarray:
        """Where some labels are among these. A column, mask, mapping or Series may mark them."""
        if hasattr(given, "iloc") and given.shape[1:] == (1,) and self._is_marks(given.iloc[:, 0]):
            given = given.iloc[:, 0]
        if isinstance(given, str) or (_is_mask(given) and not hasattr(given, "keys")):
            marks = inputs.as_vector(self.values(given, argument), self.labels, argument)
            return np.flatnonzero(marks)
        if isinstance(given, Mapping) or self._is_marks(given):
            if not all(mark in (0, 1) for _, mark in given.items()):
                raise InputError(f"{argument} must map each site to True or False, or to 1 or 0")
            given = [label for label, mark in given.items() if mark]
        wanted = () if given is None else labels_of(given, argument)
        if strangers := [label for label in wanted if label not in self.place]:
            raise InputError(f"{argument} holds {named(strangers)}, not among the candidates")
        return np.array([self.place[label] for label in wanted], dtype=np.intp)

    def _is_marks(self, given: Any) -> bool:
        """Whether this is a Series of ones and zeros that are not the labels of a few sites."""
        if not hasattr(given, "is_unique") or not hasattr(given, "iloc"):
            return False
        if given.hasnans or not set(given) <= {0, 1}:
            return False
        may_be_labels = given.is_unique and set(given) <= self.place.keys()
        return given.dtype.kind == "b" or not may_be_labels or len(given) == len(self)

    def at(self, places: np.ndarray) -> list[Hashable | None]:
        """The labels at these places, and None for -1."""
        return [None if at < 0 else self.labels[at] for at in places.tolist()]


def labels_of(given: Any, argument: str) -> Sequence[Hashable]:
    """A collection of labels, or the index of a data frame."""
    if isinstance(given, str | int | np.integer):
        raise InputError(f"{argument} must be a collection of labels, such as [{given!r}]")
    if _is_mask(given):
        raise InputError(f"{argument} must hold labels, not a mask")
    index = inputs.frame_labels(given)[0]
    return inputs.as_labels(given if index is None else index, argument)


def _is_mask(given: Any) -> bool:
    if isinstance(given, Mapping):
        return {mark if np.isscalar(mark) else None for mark in given.values()} == {0, 1}
    if isinstance(given, list | tuple):
        return any(isinstance(each, bool | np.bool_) for each in given)
    return getattr(given, "dtype", None) == np.bool_


def named(labels: Sequence[Any]) -> str:
    """The first few labels, for a message."""
    more = f" and {len(labels) - MAX_NAMED:,} more" if len(labels) > MAX_NAMED else ""
    return ", ".join(map(repr, labels[:MAX_NAMED])) + more


def _is_sorted(labels: Sequence[Hashable]) -> bool:
    """Whether they are in order, as text or by the numbers in them."""
    texts = list(map(str, labels))
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) for text in texts]
    is_text = all(isinstance(label, str) for label in labels)
    return padded == sorted(padded) or (is_text and texts == sorted(texts))


def as_distances(
    source: Any, distance: Any, coordinates: str | None, candidates: Any, clients: int | None
) -> Distances:
    """The input as `Distances`. A `distance` of `...` was not given.

    `candidates` are labels, and `clients` is their number if another argument shows it.
    """
    if coordinates is not None or (is_geometry(source) and distance in (..., None, "weight")):
        if isinstance(source, Distances | Network) or hasattr(source, "adjacency"):
            raise InputError("coordinates says what bare points are, and these distances are none")
        return Points(source, coordinates=coordinates)
    if hasattr(source, "adjacency"):
        return _of_graph(source, distance, candidates)
    column = None if distance in (..., "weight") else distance
    if hasattr(source, "iloc") and source.index.nlevels == 2 and source.shape[1:] in [(), (1,)]:
        table = source.reset_index()  # One distance for each pair, as `stack` gives them.
        site, client = (None, None) if any(source.index.names) else table.columns[:2]
        return Pairs(table, site, client, table.columns[2])
    if hasattr(source, "iloc") and source.ndim == 2:
        return _of_frame(source, column, clients)
    if column is not None:
        raise InputError("distance names an edge attribute or a column of pairs, but there is none")
    if isinstance(source, Distances):
        return source
    if isinstance(source, Network):
        return _of_network(source)
    if hasattr(source, "tocoo"):
        pairs, (height, width) = source.tocoo(), source.shape
        return Listed(range(height), range(width), Routes(pairs.row, pairs.col, pairs.data))
    if isinstance(source, Mapping):
        raise InputError(
            "distances is a mapping. For coordinates give Points(mapping); for a number for each "
            "pair, a pandas Series; and for nested ones, DataFrame.from_dict(mapping, 'index')"
        )
    return _unless_tall(Matrix(source), clients)


def _of_graph(graph: Any, distance: Any, candidates: Any) -> Distances:
    """Streets, or the direct edges between the two sides of a graph that is marked bipartite."""
    length = length_attribute(graph, "weight" if distance is ... else distance)
    if distance is ... and length == "weight":
        edges = takewhile(lambda edge: "length" in edge[2], graph.edges(data=True))
        if any(data["length"] != data.get("weight") for *_, data in edges):
            question = "the edges have a length and a weight; which counts?"
            raise AmbiguousInputError(question, {"distance": "length"}, {"distance": "weight"})
    network, sides = network_of(graph, distance=length), inputs.find_sides(graph, candidates, None)
    if len(sides.candidates) < len(graph) and len(set(inputs.side_marks(graph).values())) == 2:
        network = network.between(sides.candidates, sides.elements)
    distances = _of_network(network)
    distances.graph, distances.open_ended = graph, False
    return distances


def _of_network(network: Network) -> Distances:
    if network.distances is None and (network.weights is not None or network.other_numbers):
        raise InputError("the network has no distances; read it with as_distances=True")
    edges = Routes(network.sources, network.targets, network.lengths)
    if network.is_graph:
        return Streets(network.elements, edges)
    distances = Listed(network.candidates, network.elements, edges)
    distances.open_ended = True
    return distances


def _of_frame(frame: Any, distance: str | None, clients: int | None) -> Distances:
    # A name with a number in it, such as "site 2", is a label.
    names = [name for name in frame if isinstance(name, str) and not any(map(str.isdigit, name))]
    roles = set(map(inputs.role_of, names)) & set(ROLES.values())
    if distance is not None or len(roles) > 1:
        return Pairs(frame, distance=distance)
    if "lonlat" in (systems := coordinate_columns(names)):
        return Points(frame)
    for name, cells in frame.select_dtypes(exclude="number").items():
        if any(isinstance(cell, str) for cell in cells):
            raise InputError(
                f"the column {name!r} of distances holds text. If it names the rows of a matrix, "
                f"give .set_index({name!r}). {OTHER_FORMS}"
            )
    unlabelled = frame.index.dtype.kind in "iu" and frame.index.name is None
    if systems and len(frame) > frame.shape[1] and (unlabelled or "z" not in frame):
        raise InputError("are x and y coordinates? Give Points(table), or a matrix's .stack()")
    first = str(next(iter(frame), 0))
    has_ids = first.startswith("Unnamed") or (
        first in names and (inputs.names_row_numbers(first) or inputs.names_ids(first))
    )
    if unlabelled and (has_ids or roles or [kind.kind for kind in frame.dtypes] == list("iif")):
        raise InputError(
            f"does the column {first!r} of distances hold ids? For a matrix make its sites the "
            f"index. {OTHER_FORMS}"
        )
    columns = list(frame)
    plain = columns == list(range(len(columns))) or systems or set(columns) == {"east", "north"}
    if unlabelled or plain or (len(columns) == 2 and len(frame) >= MANY_ROWS):
        return _unless_tall(Matrix(frame), clients)
    return Matrix(frame)


def _unless_tall(matrix: Matrix, clients: int | None) -> Matrix:
    """Two columns may be coordinates. So may three, or they may be a long table of pairs."""
    rows, columns = matrix.lengths.shape
    if columns not in (2, 3) or rows <= columns or clients == columns:
        return matrix
    ends = matrix.lengths[:, :2].T
    are_ids = (ends == ends.round()).all() and all(2 * len(set(end)) <= rows for end in ends)
    are_pairs = are_ids and len(np.unique(ends, axis=1).T) == rows
    if np.isfinite(ends).all() and (columns == 2 or are_pairs or rows >= MANY_ROWS):
        raise InputError(
            f"are these the distances from {rows} sites to only {columns} clients? If so, list "
            f"them in clients=, or give their weights. {OTHER_FORMS}"
        )
    return matrix


def with_own_places(
    distances: Distances, sites: Side, clients: Side, same_places: bool | None
) -> Distances:
    """Tables leave out how far a place is from itself. A name on both sides is one place.

    Numbers may count each side on its own, so they are one place only if `same_places` says so.
    """
    if same_places is False or not isinstance(distances, Matrix | Listed):
        return distances
    # As text, since pandas reads a matrix's numbers as such down its side, but not across its top.
    column_of = dict(zip(map(str, clients.labels), clients.positions, strict=True))
    row_of = dict(zip(map(str, sites.labels), sites.positions, strict=True))
    shared = [name for name in row_of if name in column_of]
    rows, columns = (np.array([of[name] for name in shared], np.intp) for of in (row_of, column_of))
    own = distances.given(rows, columns)
    blank = np.isnan(own)
    are_numbers = all(name.replace(".", "").isdecimal() for name in shared)
    if same_places is None:
        if (own > 0).any() or (are_numbers and not blank.any()):
            return distances
        listed = distances.between(rows[:MAX_COMPARED], columns[:MAX_COMPARED]) < np.inf
        np.fill_diagonal(listed, False)
        both_ways = (listed & listed.T).sum()
        if are_numbers and 2 * both_ways <= listed.sum():  # unlike routes among the same places
            return distances
        if are_numbers:
            name = shared[blank.argmax()]
            question = f"no distance is given from site {name} to client {name}; is it one place?"
            raise AmbiguousInputError(question, {"same_places": True}, {"same_places": False})
        if not both_ways and 2 * listed.sum() == listed.size - len(listed) > 0:
            question = "each pair is listed one way only, unlike undirected routes; is that meant?"
            raise AmbiguousInputError(question, {"same_places": True})
    return distances.with_zeros(rows[blank], columns[blank]) if blank.any() else distances
