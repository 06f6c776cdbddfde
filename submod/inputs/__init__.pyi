from ._grouping import group, to_csr
from ._labels import all_values, attributes, positions, values_at
from .euclidean import Euclidean
from .frames import along_axis
from .graphs import Edges, find_sides, node_values, side_marks
from .metrics import MetricPoints, Nearest, dense
from .numbered import Numbered
from .points import as_points, as_targets, require_square
from .values import (
    Distinct,
    as_costs,
    as_count,
    as_floats,
    as_labels,
    as_number,
    as_vector,
    axis_labels,
    check_options,
    frame_labels,
    in_order,
    is_default,
    listed,
)
from .vocabulary import denies_length, names_ids, names_row_numbers, role_of, same_name, words

__all__ = [
    "Distinct",
    "Edges",
    "Euclidean",
    "MetricPoints",
    "Nearest",
    "Numbered",
    "all_values",
    "along_axis",
    "as_costs",
    "as_count",
    "as_floats",
    "as_labels",
    "as_number",
    "as_points",
    "as_targets",
    "as_vector",
    "attributes",
    "axis_labels",
    "check_options",
    "denies_length",
    "dense",
    "find_sides",
    "frame_labels",
    "group",
    "in_order",
    "is_default",
    "listed",
    "names_ids",
    "names_row_numbers",
    "node_values",
    "positions",
    "require_square",
    "role_of",
    "same_name",
    "side_marks",
    "to_csr",
    "values_at",
    "words",
]
