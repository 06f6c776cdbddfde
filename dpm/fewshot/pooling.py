"""How like a class a whole box is. A patch of a cow is much like one of a horse; a cow is not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dpm.boxes import Floats, area, intersection
from dpm.fewshot.patches import Grid, Matrix, unit

NAMES = "whole.likeness", "whole.share", "whole.margin", "whole.usual", "whole.photos"

_WINDOWS = 48  # drawn from a photo's background
_TOUCHING = 0.25
_UNMARKED = 0.4  # of the way to the class; a window of an unfinished photo may then be on one
_RIDGE = 0.07
_USUAL = 0.65  # of the objects' own likeness to their mean, what one of a new photo has


def integral_image(vectors: Grid) -> Grid:
    """At each corner of a patch, the sum of the vectors above it and to its left."""
    rows, columns, width = vectors.shape
    sums = np.zeros((rows + 1, columns + 1, width), np.float32)
    for row in range(rows):
        np.add(sums[row, 1:], vectors[row], out=sums[row + 1, 1:])
    for column in range(columns):
        sums[:, column + 1] += sums[:, column]
    return sums


def pooled(sums: Grid, boxes: Floats) -> Matrix:
    """A unit vector for each box, given in patches. Its middle counts three times."""
    from scipy.sparse import csr_array

    rows, columns, width = sums.shape
    last = np.array([columns - 1, rows - 1])
    inset = np.tile(boxes[:, 2:] - boxes[:, :2], 2) * (0.25, 0.25, -0.25, -0.25)
    both = np.stack([boxes, boxes + inset], axis=1)
    middle = np.floor((both[..., :2] + both[..., 2:]) / 2).clip(0, last - 1)
    low = np.rint(both[..., :2]).clip(0, middle).astype(np.intp)
    high = np.rint(both[..., 2:]).clip(middle + 1, last).astype(np.intp)
    corners = [y[..., 1] * columns + x[..., 0] for y in (low, high) for x in (low, high)]
    signs = np.tile(np.array([1, -1, -1, 1, 2, -2, -2, 2], np.float32), len(boxes))
    table = signs, np.stack(corners, axis=2).ravel(), 8 * np.arange(len(boxes) + 1)
    return unit(csr_array(table, shape=(len(boxes), rows * columns)) @ sums.reshape(-1, width))


class Pooled(NamedTuple):
    """A training photo's objects, and windows beside them, as unit vectors."""

    objects: Matrix
    background: Matrix

    @staticmethod
    def of(vectors: Grid, objects: Floats, ignored: Floats) -> "Pooled":
        """Boxes are in patches. `ignored` ones are neither the class nor background."""
        random, size = np.random.default_rng(0), np.array(vectors.shape[1::-1])
        sides = np.minimum(np.exp(random.uniform(0.5, 2.8, (_WINDOWS, 2))), size)
        corners = random.random((_WINDOWS, 2)) * (size - sides)
        windows = np.hstack([corners, corners + sides])
        touched = intersection(windows, np.vstack([objects, ignored])).sum(axis=1)
        sums, free = integral_image(vectors), windows[touched < _TOUCHING * area(windows)]
        return Pooled(pooled(sums, objects), pooled(sums, free))


class PooledScores(NamedTuple):
    """The measures of one class, which `NAMES` lists.

    Attributes:
        columns: the objects' mean; the same over `usual`; and a discriminant, which is 1 for the
            objects and near 0 for the background.
        constants: `usual`, how like that mean an object of another photo is; and the logarithm of
            the number of photos.
    """

    columns: Matrix
    constants: Matrix

    @staticmethod
    def shapes(width: int) -> list[tuple[int, ...]]:
        """Those of the fields, for vectors of this width."""
        return [(width, 3), (2,)]

    @staticmethod
    def fit(photos: Sequence[Pooled], finished: Sequence[bool]) -> "PooledScores":
        groups = [photo.objects for photo in photos if len(photo.objects)]
        objects, background = np.vstack(groups), np.vstack([p.background for p in photos])
        # Objects of one photo are much alike, so they count less.
        weights = np.concatenate([np.full(len(each), len(each) ** -0.5) for each in groups])
        weights = (weights / weights.sum()).astype(np.float32)
        mean, own = weights @ objects, (objects.T * weights) @ objects
        trusted = np.repeat(finished, [len(photo.background) for photo in photos])
        if not trusted.all():
            low, high = np.quantile(background @ mean, 0.25), mean @ mean
            background = background[trusted | (background @ mean < low + _UNMARKED * (high - low))]
        ridge = np.eye(len(mean), dtype=np.float32) * (_RIDGE / len(groups) ** 0.5)
        moments = own + background.T @ background / max(len(background), 1)
        margin = np.linalg.solve(moments + ridge, mean)
        means = unit(np.array([each.mean(axis=0) for each in groups]))
        likeness = [_USUAL * np.linalg.norm(mean)]
        if len(means) > 1:
            likeness += (means * unit(means.sum(axis=0) - means)).sum(axis=1).tolist()
        usual = max(float(np.mean(likeness)), 0.1)
        return PooledScores(
            np.column_stack([unit(mean), unit(mean) / usual, margin / max(margin @ mean, 1e-6)]),
            np.array([usual, np.log(min(len(groups), 30))], np.float32),
        )

    def __call__(self, vectors: Matrix) -> Floats:
        """A row of measures for each of the `pooled` vectors."""
        return np.hstack([vectors @ self.columns, self.constants * np.ones((len(vectors), 1))])
