"""The size correction of 4.1.5, which offsets a large window's many neighbours."""

import numpy as np
from numpy.typing import ArrayLike

from dpm import InputError, Placements
from dpm.boxes import Floats, as_floats

# The window types of a model are its components over this range of scales, whatever the image.
_OCTAVES = 3


def overlap_count(first: ArrayLike, second: ArrayLike) -> Floats:
    """At how many pixel offsets windows of two `(width, height)` sizes overlap.

    The thesis has `w1 + w2 - 2` for `w1 + w2 - 1`, which leaves out a row and a column.

    Args:
        first: one size, or an array of them.
        second: another, which is broadcast against it.

    Returns:
        A count for each pair of sizes.

    Example:
        >>> float(overlap_count((2, 2), (2, 2)))
        9.0
    """
    return (_as_sizes(first) + _as_sizes(second) - 1).prod(axis=-1)


def size_correction(sizes: ArrayLike, types: ArrayLike) -> Floats:
    """The share, sigma, with which a window of each size covers its neighbours.

    Args:
        sizes: `(width, height)` of one window or of several.
        types: the sizes that windows come in.

    Returns:
        For each size, the fewest windows that can overlap one of any type, divided by the number
        that can overlap this one. It is at most 1.

    Raises:
        InputError: if a side is under a pixel, or `types` is empty.
    """
    kinds = _as_sizes(types).reshape(-1, 2)
    if not len(kinds):
        raise InputError("types must hold at least one window size")
    fewest = overlap_count(kinds[:, None], kinds).sum(axis=-1).min()
    return np.minimum(fewest / overlap_count(_as_sizes(sizes)[..., None, :], kinds).sum(-1), 1.0)


def candidate_sigma(found: Placements) -> Floats:
    """Sigma for each candidate. It depends only on the model, the component and the level."""
    model = found.model
    levels = np.arange(max(found.level.max(initial=0) + 1, (_OCTAVES + 1) * model.interval))
    # Level `interval` is the first that a root can lie at, with or without the extra octave.
    scales = model.cell_size * 2.0 ** (levels / model.interval - 1 - model.extra_octave)
    sizes = np.multiply.outer(scales, [component.size[::-1] for component in model.components])
    table = size_correction(sizes, sizes[model.interval : (_OCTAVES + 1) * model.interval])
    return table[found.level, found.component]


def _as_sizes(sizes: ArrayLike) -> Floats:
    array = as_floats(sizes, "a window size")
    if array.shape[-1:] != (2,) or (array < 1).any():
        raise InputError("a window size is a width and a height of at least 1 pixel each")
    return array
