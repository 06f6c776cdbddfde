"""What kind of input the `distances` of a siting problem is."""

from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs.values import frame_labels
from submod.problems.conversion import length_attribute, network_of
from submod.problems.network import Network
from submod.problems.siting.distances import Distances, Routes
from submod.problems.siting.points import Points, coordinate_columns, is_geometry
from submod.problems.siting.streets import Streets, TwoSided
from submod.problems.siting.tables import DistanceMatrix, Listed, Pairs, as_lengths, roles_in

# A table with this many unlabelled rows and so few columns is as likely to be points or pairs.
MANY_ROWS, FEW_COLUMNS = 30, 3


def as_distances(source: Any, distance: str | None, candidates: Any) -> Distances:
    """The input as `Distances`. Only a graph makes use of `distance` and `candidates`."""
    if hasattr(source, "adjacency"):
        network = network_of(source, candidates, distance=length_attribute(source, distance))
        return (Streets if network.is_graph else TwoSided)(network, source)
    named = None if distance == "weight" else distance
    if frame_labels(source)[0] is not None and not is_geometry(source):
        return _of_frame(source, named)
    if named is not None:
        raise InputError("distance names an edge attribute or a column of pairs, but there is none")
    if isinstance(source, Distances):
        return source
    if isinstance(source, Network):
        return _of_network(source)
    if is_geometry(source):
        return Points(source)
    if isinstance(source, tuple) and len(source) == 2 and all(map(_holds_points, source)):
        return Points(*source)
    if hasattr(source, "tocoo"):
        pairs = source.tocoo()
        routes = Routes(pairs.row, pairs.col, as_lengths(pairs.data))
        return Listed(range(pairs.shape[0]), range(pairs.shape[1]), routes)
    matrix = DistanceMatrix(source)
    _refuse_tall(matrix.matrix.shape)
    return matrix


def _holds_points(side: Any) -> bool:
    return hasattr(side, "keys") or np.ndim(side) == 2


def _of_frame(frame: Any, distance: str | None) -> Distances:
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
    plain_rows = type(frame.index).__name__ == "RangeIndex"
    if found["x"] and found["y"] and len(frame) > frame.shape[1] and plain_rows:
        raise InputError("are x and y coordinates? Give Points(table), or label the matrix's rows")
    if plain_rows or (found["x"] and found["y"]):
        _refuse_tall(frame.shape)
    return matrix


def _refuse_tall(shape: tuple[int, ...]) -> None:
    if shape[0] >= MANY_ROWS and 2 <= shape[1] <= FEW_COLUMNS:
        raise InputError(
            f"are these the distances from {shape[0]} sites to only {shape[1]} clients? If so, "
            "give a data frame with labelled rows. For coordinates give Points(table), and for a "
            "long table Pairs(table, site, client, distance)"
        )


def _of_network(network: Network) -> Distances:
    if network.distances is None and (network.weights is not None or network.other_numbers):
        raise InputError("the network has no distances; read it with as_distances=True")
    return (Streets if network.is_graph else TwoSided)(network, None)
