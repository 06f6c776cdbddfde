"""Shards: dealing a matrix into them, loading them and joining them."""

import os
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from submod.errors import InputError
from submod.inputs.matrix import CSR
from submod.inputs.values import as_count, as_labels, frame_labels, is_default


class Shard(NamedTuple):
    """Some of the candidates, with labels.

    Attributes:
        rows: A dense or sparse matrix with a row for each, or the path of a .npy or .npz file.
        labels: The label of each row.
    """

    rows: Any
    labels: Sequence[Hashable] | None = None


def random_shards(matrix: Any, count: int, seed: int = 0) -> list[Any]:
    """Deal the rows of a matrix into `count` shards at random, labelled by row number or index.

    Given the path of a .npy file, nothing is read here: each worker reads only its own rows.

    Args:
        matrix: A dense or sparse matrix, or the path of a .npy or scipy .npz file.
        count: How many shards to make.
        seed: Of the random numbers.

    Returns:
        The shards, for `distributed_maximize`.

    Raises:
        InputError: If `count` is not 1 or more.
    """
    if as_count(count, "count") == 0:
        raise InputError("count must be 1 or more")
    deals = [
        partial(_deal, _anchored(matrix), count, as_count(seed, "seed"), at) for at in range(count)
    ]
    return deals if isinstance(matrix, str | os.PathLike) else [deal() for deal in deals]


def _deal(source: Any, count: int, seed: int, number: int) -> Shard:
    rows, labels = load(source)
    own = np.flatnonzero(np.random.default_rng(seed).integers(count, size=rows.shape[0]) == number)
    return Shard(take(rows, own), [at if labels is None else labels[at] for at in own.tolist()])


def take(rows: Any, places: Any) -> Any:
    """Some rows of a loaded shard."""
    return rows.iloc[places] if hasattr(rows, "iloc") else rows[places]


def as_sources(shards: Any) -> list[Any]:
    """The user's shards as a list, still unread."""
    if not isinstance(shards, Iterable) or isinstance(shards, str) or hasattr(shards, "shape"):
        raise InputError("shards must be a list; random_shards makes one of a matrix or a file")
    if not (sources := list(map(_anchored, shards))):
        raise InputError("there are no shards")
    return sources


def _anchored(source: Any, folder: str | None = None) -> Any:
    """The source with any path made absolute, since a worker has a working folder of its own."""
    folder = folder or str(Path.cwd())
    if isinstance(source, str | os.PathLike):
        return Path(folder, source)
    if isinstance(source, Shard):
        return source._replace(rows=_anchored(source.rows, folder))
    return partial(_call_anchored, source, folder) if callable(source) else source


def _call_anchored(source: Callable[[], Any], folder: str) -> Any:
    return _anchored(source(), folder)


def load(source: Any) -> Shard:
    """Any form of a shard as an array, a CSR matrix or a data frame, with checked labels."""
    source = source() if callable(source) else source
    rows, labels = source if isinstance(source, Shard) else (source, None)
    if isinstance(rows, str | os.PathLike):
        rows = _read(Path(rows))
    elif isinstance(rows, CSR):
        from scipy.sparse import csr_array

        rows = csr_array((rows.data, rows.indices, rows.indptr), shape=rows.shape)
    if (index := frame_labels(rows)[0]) is not None:
        labels = index if labels is None and not is_default(index) else labels
        rows = rows.reset_index(drop=True)
    else:
        rows = rows.tocsr() if hasattr(rows, "tocsr") else np.asarray(rows)
    if rows.ndim != 2:
        raise InputError(f"a shard must have a row for each candidate, not shape {rows.shape}")
    if labels is not None and len(labels := as_labels(labels, "labels")) != rows.shape[0]:
        raise InputError(f"a shard has {len(labels)} labels for {rows.shape[0]} rows")
    return Shard(rows, labels)


def _read(path: Path) -> Any:
    from zipfile import BadZipFile

    try:
        if path.suffix.lower() != ".npz":
            return np.load(path, mmap_mode="r")
        from scipy.sparse import load_npz

        return load_npz(path)
    except (OSError, ValueError, EOFError, KeyError, BadZipFile) as error:
        raise InputError(f"{path} is not a .npy or scipy .npz matrix: {error}") from error


def stack(blocks: Sequence[Any]) -> Any:
    """The blocks one below the other, sparse if any of them is. Frames are joined by label."""
    if len(widths := {block.shape[1] for block in blocks}) > 1:
        raise InputError(f"all shards need the same columns, but have {sorted(widths)} of them")
    if frames := [block for block in blocks if hasattr(block, "iloc")]:
        if len(frames) < len(blocks) or len({frozenset(each.columns) for each in frames}) > 1:
            raise InputError("if one shard is a data frame, all must be, with the same columns")
        import pandas as pd

        return pd.concat(frames, ignore_index=True)
    if all(isinstance(block, np.ndarray) for block in blocks):
        return np.concatenate(blocks)
    from scipy.sparse import csr_array, vstack

    return vstack([csr_array(block) for block in blocks], format="csr")
