"""What kind of input the `distances` of a siting problem is."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from submod.applications.networks.conversion import length_attribute, network_of
from submod.applications.networks.network import Network
from submod.applications.siting.distances import Distances, Routes
from submod.applications.siting.points import Points, coordinate_columns, is_geometry
from submod.applications.siting.streets import Streets, TwoSided
from submod.applications.siting.tables import DistanceMatrix, Listed, Pairs, as_lengths, roles_in
from submod.errors import AmbiguousInputError, InputError
from submod.inputs.values import frame_labels
from submod.inputs.vocabulary import names_ids, names_row_numbers

# Three columns are as likely to be points or pairs, if they have this many unlabelled rows.
MANY_ROWS = 30


def as_points(source: Any, coordinates: str) -> Points:
    """One table of points, or a pair of the sites' and the clients'."""
    if isinstance(source, Distances | Network) or hasattr(source, "adjacency"):
        raise InputError("coordinates says what bare points are, and these distances are none")
    return Points(*source if _is_two_tables(source) else [source], coordinates=coordinates)


def as_distances(source: Any, distance: Any, candidates: Any, clients: int | None) -> Distances:
    """The input as `Distances`. A `distance` of `...` was not given. `candidates` are nodes.

    `clients` is their number, if another argument shows it.
    """
    if hasattr(source, "adjacency"):
        network = network_of(source, candidates, distance=_lengths_of(source, distance))
        return (Streets if network.is_graph else TwoSided)(network, source)
    named = None if distance in (..., "weight") else distance
    if hasattr(source, "iloc") and source.index.nlevels == 2 and source.shape[1:] in [(), (1,)]:
        return _of_stacked(source)
    if frame_labels(source)[0] is not None and not is_geometry(source):
        return _of_frame(source, named, clients)
    if named is not None:
        raise InputError("distance names an edge attribute or a column of pairs, but there is none")
    if isinstance(source, Distances):
        return source
    if isinstance(source, Network):
        return _of_network(source)
    if is_geometry(source):
        return Points(source)
    if _is_two_tables(source):
        return Points(*source)
    if isinstance(source, Mapping) and not hasattr(source, "tocoo"):
        raise InputError(
            "distances is a mapping. For coordinates give Points(mapping); for a number for each "
            "pair, a pandas Series; and for nested ones, DataFrame.from_dict(mapping, 'index')"
        )
    if hasattr(source, "tocoo"):
        pairs = source.tocoo()
        routes = Routes(pairs.row, pairs.col, as_lengths(pairs.data))
        return Listed(range(pairs.shape[0]), range(pairs.shape[1]), routes)
    matrix = DistanceMatrix(source)
    _refuse_tall(matrix.matrix, clients)
    return matrix


def _lengths_of(graph: Any, distance: Any) -> str | None:
    found = length_attribute(graph, "weight" if distance is ... else distance)
    if distance is ... and found == "weight":
        for *_, data in graph.edges(data=True):
            if "length" not in data:
                break
            if data["length"] != data.get("weight"):
                choices = {"distance": "length"}, {"distance": "weight"}
                raise AmbiguousInputError(
                    "the edges have a length and a weight; which counts?", *choices
                )
    return found


def _of_stacked(values: Any) -> Pairs:
    """One distance for each pair in the index, as `stack` and `groupby` give them."""
    table = values.reset_index()
    ends = [None, None] if any(values.index.names) else table.columns[:2]
    return Pairs(table, ends[0], ends[1], table.columns[2])


def _is_two_tables(source: Any) -> bool:
    is_pair = isinstance(source, tuple | list) and len(source) == 2
    return is_pair and all(_holds_points(side) for side in source)


def _holds_points(side: Any) -> bool:
    if not hasattr(side, "iloc"):
        return hasattr(side, "keys") or np.ndim(side) == 2
    return side.ndim == 2 or side.dtype.kind not in "biuf"  # A Series of numbers is a row.


def _of_frame(frame: Any, distance: str | None, clients: int | None) -> Distances:
    found = coordinate_columns(frame.columns)
    if distance is not None or len(roles_in(frame.columns)) > 1:
        return Pairs(frame, distance=distance)
    if found["lat"] and found["lon"]:
        return Points(frame)
    try:
        matrix = DistanceMatrix(frame)
    except InputError:
        for name, column in frame.items():
            if column.dtype.kind == "O" and any(isinstance(cell, str) for cell in column):
                raise InputError(
                    f"the column {name!r} of distances holds text. If it names the rows of a "
                    f"matrix, give .set_index({name!r}); for a long table give Pairs(table, site, "
                    "client, distance), and for coordinates Points(table)"
                ) from None
        raise
    plain_rows = frame.index.dtype.kind in "iu" and frame.index.name is None
    may_be_points = found["x"] and found["y"] and len(frame) > frame.shape[1]
    if may_be_points and (plain_rows or "z" not in frame):
        raise InputError("are x and y coordinates? Give Points(table), or a matrix's .stack()")
    if plain_rows:
        _refuse_ids(frame)
    plain_columns = frame.columns.tolist() == list(range(frame.shape[1]))
    hinted = (found["x"] and found["y"]) or {"east", "north"} == set(frame.columns)
    if plain_rows or plain_columns or hinted or (frame.shape[1] == 2 and len(frame) >= MANY_ROWS):
        _refuse_tall(matrix.matrix, clients)
    return matrix


def _refuse_ids(frame: Any) -> None:
    """Ids that are numbers would pass for distances."""
    names = [name for name in frame.columns if isinstance(name, str)]
    ids = [name for name in names[:1] if names_row_numbers(name) or names_ids(name)]
    ids = [name for name in ids if name.startswith("Unnamed") or not name[-1:].isdigit()]
    if ids or roles_in(names) or [kind.kind for kind in frame.dtypes] == ["i", "i", "f"]:
        raise InputError(
            f"does the column {frame.columns[0]!r} of distances hold ids? For a long table give "
            "Pairs(table, site, client, distance), and for a matrix make its sites the index"
        )


def _refuse_tall(table: np.ndarray, clients: int | None) -> None:
    """Two columns may be coordinates. So may three, or they may be a long table of pairs."""
    rows, columns = table.shape
    if columns not in (2, 3) or rows <= columns or clients == columns:
        return
    ends = table[:, :2].T
    are_ids = (ends == ends.round()).all() and all(2 * len(set(end)) <= rows for end in ends)
    are_pairs = are_ids and len(np.unique(ends, axis=1).T) == rows
    if np.isfinite(ends).all() and (columns == 2 or are_pairs or rows >= MANY_ROWS):
        raise InputError(
            f"are these the distances from {rows} sites to only {columns} clients? If so, list "
            "them in clients=, or give their weights. For coordinates give Points(table), and for "
            "a long table Pairs(table, site, client, distance)"
        )


def _of_network(network: Network) -> Distances:
    if network.distances is None and (network.weights is not None or network.other_numbers):
        raise InputError("the network has no distances; read it with as_distances=True")
    return (Streets if network.is_graph else TwoSided)(network, None)
