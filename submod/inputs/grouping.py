"""Putting edges in order. A pair of int32 is sorted as one int64, which NumPy vectorizes."""

import numpy as np

from submod.inputs.matrix import CSR


def group(keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Where each key from 0 to `count - 1` starts, and the positions in order of key.

    Ties keep their order, and negative keys are left out.
    """
    if len(keys) and np.max(keys) >= count:
        raise IndexError(f"key {np.max(keys)} is not below {count}")
    return _split(np.sort(_joined(keys, np.arange(len(keys)))), count)


def to_csr(
    rows: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray | None,
    shape: tuple[int, int],
    *,
    add: bool,
) -> CSR:
    """The matrix of these entries, less those in row or column -1. Its columns ascend.

    Of a repeated entry the largest value counts, or with `add` their sum. None stands for ones.
    """
    places = _joined(rows, columns)
    if values is None:
        places, values = np.sort(places), np.ones(len(places))
    else:
        order = places.argsort() if (places[1:] < places[:-1]).any() else slice(None)
        places, values = places[order], np.asarray(values, np.float64)[order]
    if (repeats := places[1:] == places[:-1]).any():
        first = np.flatnonzero(np.r_[True, ~repeats])
        places, values = places[first], (np.add if add else np.maximum).reduceat(values, first)
    indptr, indices = _split(places, shape[0])
    return CSR(indptr, indices, values[len(values) - len(indices) :], shape)


def _joined(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """One number for each pair, which is negative if either is."""
    return np.asarray(high, np.int64) << 32 | np.asarray(low, np.intc)


def _split(pairs: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Of sorted pairs that are not negative: where each high half starts, and the low halves."""
    starts = pairs.searchsorted(np.arange(count + 1) << 32)
    return (starts - starts[0]).astype(np.intc), pairs[starts[0] :].astype(np.intc)
