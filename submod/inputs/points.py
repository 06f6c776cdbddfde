"""The one gate for points."""

import math
from typing import Any

import numpy as np

from submod.errors import InputError
from submod.inputs.euclidean import Euclidean
from submod.inputs.metrics import MetricPoints, Precomputed, dense
from submod.inputs.values import as_floats

EUCLIDEAN = ("euclidean", "l2", "sqeuclidean", "cosine")
CHECKED_ROWS = 128


def as_points(
    source: Any, metric: Any, name: str, parameters: Any = None, columns: Any = None
) -> MetricPoints:
    """Check points, one a row, which are then read in place.

    `parameters` are those that the metric learned from other points, if it must stay the same.
    `columns` are those of the data frame that `source` came from.
    """
    sparse = hasattr(source, "tocsr")
    table = source.tocsr() if sparse else source
    if not sparse and not (type(table) in (np.ndarray, np.memmap) and table.dtype.kind in "iuf"):
        table = as_floats(table, name)
    if table.shape == (0,):
        table = table.reshape(0, 1)
    if table.ndim != 2 or not table.shape[1]:
        raise InputError(f"{name} must have a row for each point, not shape {table.shape}")
    _require_finite(table, name)
    if metric == "precomputed":
        if sparse or table.min(initial=0) < 0:
            raise InputError(f"{name} must be dense and not negative for metric='precomputed'")
        return Precomputed(table, metric, {})
    if metric == "haversine":
        columns = getattr(source, "columns", [""]) if columns is None else columns
        _require_radians(dense(table), columns[0], name)
    if metric in EUCLIDEAN and not sparse:
        return Euclidean(np.asarray(table), metric, np.result_type(table.dtype, np.float32))
    return MetricPoints(table, metric, parameters)


def as_targets(source: Any, points: MetricPoints, name: str, columns: Any = None) -> Any:
    """Other points, or one, in the form in which `points` measures its distances to them.

    If `points` came from a data frame with these `columns`, another frame is matched to them.
    """
    if columns is not None and hasattr(source, "iloc"):
        source = source.to_frame().T if source.ndim == 1 else source
        if missing := [column for column in columns if column not in source.columns]:
            raise InputError(f"{name} has no column {missing[0]!r}")
        source = source if source.columns.equals(columns) else source[columns]
    elif not hasattr(source, "tocsr") and as_floats(source, name).shape == (points.width,):
        source = [source]
    if points.metric == "precomputed":
        raise InputError(f"precomputed distances do not say how far a row is from {name}")
    others = as_points(source, points.metric, name, points.parameters)
    if not len(others):
        return points.take(slice(0))
    if others.width != points.width:
        raise InputError(f"{name} must have {points.width} columns, not {others.width}")
    if isinstance(points, Euclidean):
        return Euclidean(dense(others.table), points.metric, points.precision).take(slice(None))
    return others.table.astype(np.float64)


def require_square(points: MetricPoints) -> None:
    """Refuse precomputed distances that are not those among the points themselves."""
    if points.metric == "precomputed" and len(points) not in (0, points.width):
        raise InputError(f"precomputed distances must be square, not of shape {points.table.shape}")


def _require_finite(table: Any, name: str) -> None:
    with np.errstate(over="ignore", invalid="ignore"):
        if table.dtype.kind != "f" or np.isfinite(table.sum()):
            return
    for start in range(0, table.shape[0], CHECKED_ROWS):
        block = dense(table[start : start + CHECKED_ROWS])
        for row, column in np.argwhere(~np.isfinite(block))[:1]:
            raise InputError(
                f"{name}[{start + row}, {column}] is {block[row, column]}; NaN and infinity "
                "have no distance"
            )


def _require_radians(table: np.ndarray, first_column: Any, name: str) -> None:
    rule = "metric='haversine' takes latitude and then longitude, in radians"
    if table.shape[1] != 2 or str(first_column).lower().startswith(("lon", "lng")):
        raise InputError(f"{rule}; give {name} those two columns, in that order")
    beyond = (np.abs(table) > np.array([0.5, 2]) * math.pi * (1 + 1e-6)).any(axis=1)
    if beyond.any():
        row = beyond.argmax()
        raise InputError(
            f"{rule}, but {name}[{row}] is {table[row].tolist()}; "
            f"if these are degrees, give numpy.radians({name})"
        )
