"""How like a class each patch is, by several measures that follow from its boxes in closed form."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from dpm.boxes import Floats
from dpm.fewshot.patches import Grid, Matrix, Patches, unit
from dpm.fewshot.pooling import Pooled

PROTOTYPES = 12
DISCRIMINANTS = 4
MEASURES = 9
PLAIN, REGION, COLOUR = 0, 6, 8
"""The measures by one patch's vector, by its region's, and by its colour."""

_INSIDE, _FREE, _RING, _CORE, _RIM, _TOP, _BOTTOM = range(7)

# Each measure is scaled to be 0 in one region of the training photos, and its `_GAIN` in another.
_ONE = [_INSIDE, _INSIDE, _CORE, _TOP, _INSIDE, _INSIDE, _INSIDE, _INSIDE]
_ZERO = [_FREE, _RING, _RIM, _BOTTOM, _FREE, _FREE, _FREE, _FREE]
_GAIN = np.array([1, 1, 0.5, 0.5, 1, 1, 1, 1], np.float32)

_DRAWS = 450  # patches from a photo
UNMARKED = 0.4  # a patch of an unfinished photo that measures more may be of an unmarked object

# With few boxes, their sizes are taken to vary as if by two more that differ this much.
_USUAL_SPREAD = np.array([0.6, 0.4])


class PatchSample(NamedTuple):
    """Some patches of a training photo, and how much each counts in each region of its boxes."""

    vectors: Matrix
    smoothed: Matrix
    colour: Matrix
    regions: Matrix
    sides: Floats
    finished: bool
    pooled: Pooled

    @staticmethod
    def of(
        patches: Patches, objects: Floats, ignored: Floats, finished: bool = True
    ) -> "PatchSample":
        """Boxes are in patches. `ignored` ones are neither the class nor background."""
        grid = patches.vectors.shape[:2]
        sides = objects[:, 2:] - objects[:, :2]
        free = 1 - _cover(np.vstack([objects, ignored]), grid).clip(0, 1)

        def region(*moves: float) -> Matrix:
            return _cover(objects + np.tile(sides, 2) * moves, grid, 1 / sides.prod(axis=1))

        core = region(0.25, 0.25, -0.25, -0.25)
        ring, rim = region(-0.25, -0.25, 0.25, 0.25) * free, region(-0.1, -0.1, 0.1, 0.1) - core
        top, bottom = region(0, 0, 0, -0.6), region(0, 0.6, 0, 0)
        inside = region(0, 0, 0, 0) + 2 * core
        regions = np.stack([inside, free / free.size, ring, core, rim.clip(0), top, bottom])
        # Draw evenly by weight, so that time and memory do not grow with the photo.
        probability = _shares(regions).sum(axis=0, dtype=np.float64)
        probability /= probability.sum()
        drawn = np.searchsorted(probability.cumsum(), (np.arange(_DRAWS) + 0.5) / _DRAWS)
        rows, counts = np.unique(drawn, return_counts=True)
        weights = (regions[:, rows] * counts / (_DRAWS * probability[rows])).astype(np.float32)
        vectors, smoothed, colour = (a.reshape(len(probability), -1)[rows] for a in patches[:3])
        pooled = Pooled.of(patches.vectors, objects, ignored)
        return PatchSample(vectors, smoothed, colour, weights, sides, finished, pooled)


class Similarity(NamedTuple):
    """The measures of one class.

    Attributes:
        single: columns for a patch's vector: `DISCRIMINANTS` (object or background, object or its
            surroundings, middle or rim, top or bottom), then `PROTOTYPES` of the object and as
            many of the background.
        regional: two columns for its smoothed vector.
        colour: a quadratic's weights.
        zero: where each measure is 0.
        gain: what it is then multiplied by.
        size: the mean and the spread of the objects' log side, in patches, and log aspect ratio.
        photos: how many it was fitted to. The head trusts measures from few photos less.
    """

    single: Matrix
    regional: Matrix
    colour: Matrix
    zero: Matrix
    gain: Matrix
    size: Matrix
    photos: Matrix

    @staticmethod
    def shapes(width: int) -> list[tuple[int, ...]]:
        """Those of the fields, for vectors of this width."""
        single = width, DISCRIMINANTS + 2 * PROTOTYPES
        return [single, (width, 2), (15,), (MEASURES,), (MEASURES,), (2, 2), ()]

    @staticmethod
    def fit(photos: Sequence[PatchSample], variances: Matrix) -> "Similarity":
        """`variances` are those of vectors in general, which stand in for unseen backgrounds."""
        vectors, smoothed, colour = (np.vstack([p[field] for p in photos]) for field in range(3))
        regions = _shares(np.hstack([photo.regions for photo in photos]))
        solve = _Discriminant(vectors, (regions[_INSIDE] + regions[_FREE]) / 4, variances)

        def plain() -> tuple[Matrix, Matrix]:
            means = regions @ vectors
            direction = solve(means[_INSIDE] - means[_FREE] / 2, 1.5)
            high, low = means[:2] @ direction
            return direction, (vectors @ direction - low) / max(high - low, 1e-3)

        trusted = np.concatenate([np.full(len(photo.vectors), photo.finished) for photo in photos])
        for _ in range(0 if trusted.all() else 2):
            regions[_FREE : _RING + 1] *= trusted | (plain()[1] < UNMARKED)
            regions = _shares(regions)
        direction, likeness = plain()
        means = regions @ vectors
        # A box's corners are background. Patches that are like it count less.
        inside = _shares(regions[_INSIDE] * likeness.clip(0.01, 1))
        single = [
            direction[:, None],
            solve((means[_ONE[1:4]] - means[_ZERO[1:4]]).T, 5),
            _prototypes(vectors, inside),
            _prototypes(vectors, _shares(regions[_FREE] + regions[_RING])),
        ]
        middle = (inside - regions[_FREE] / 2) @ smoothed
        terms = _quadratic(colour)
        weighted = terms.T * (inside + (regions[_FREE] + regions[_RING]) / 2)
        ridge = 1e-3 * np.eye(terms.shape[1], dtype=np.float32)
        shapes = log_shapes(np.vstack([photo.sides for photo in photos]))
        squares = np.square(shapes - shapes.mean(axis=0)).sum(axis=0) + 2 * _USUAL_SPREAD**2
        unscaled = Similarity(
            np.hstack(single),
            np.column_stack([middle, solve(middle, 3)]),
            np.linalg.solve(weighted @ terms + ridge, inside @ terms),
            np.zeros(MEASURES, np.float32),
            np.ones(MEASURES, np.float32),
            np.array([shapes.mean(axis=0), np.sqrt(squares / (len(shapes) + 1))], np.float32),
            np.array(sum(len(photo.sides) > 0 for photo in photos), np.float32),
        )
        usual = regions @ unscaled._measures(vectors, smoothed, colour)
        zero, one = (usual[rows, range(len(rows))] for rows in (_ZERO, _ONE))
        unscaled.zero[:COLOUR], unscaled.gain[:COLOUR] = zero, _GAIN / np.maximum(one - zero, 1e-3)
        return unscaled

    def __call__(self, patches: Patches) -> Grid:
        """The head's input: the `MEASURES`, two of them against the photo's best, and constants."""
        rows, columns, _ = patches.vectors.shape
        measures = self._measures(*(array.reshape(rows * columns, -1) for array in patches[:3]))
        measures = measures.clip(-2, 2)
        lead = measures[:, [PLAIN, REGION]]
        lead -= lead.mean(axis=0)
        (side, aspect), (spread, _) = self.size
        known = [
            math.log(min(float(self.photos), 30)) / 2 - 0.7,
            side / 2 - 1,
            aspect / 2,
            spread - 0.5,
        ]
        constants = np.broadcast_to(np.array(known, np.float32), (len(lead), len(known)))
        table = np.hstack([measures, lead / lead.max(axis=0).clip(0.2), constants])
        return table.reshape(rows, columns, -1)

    def _measures(self, vectors: Matrix, smoothed: Matrix, colour: Matrix) -> Matrix:
        products = np.ascontiguousarray((vectors @ self.single).T)
        own, other = products[DISCRIMINANTS:].reshape(2, PROTOTYPES, -1).max(axis=1)
        regional, hue = (smoothed @ self.regional).T, _quadratic(colour) @ self.colour
        raw = np.vstack([products[:DISCRIMINANTS], own, own - other, regional, hue])
        return (raw.T - self.zero) * self.gain


def principal_directions(photos: Sequence[PatchSample], count: int) -> Matrix:
    """The columns along which patches in the boxes vary most. They tell an object's parts apart."""
    vectors = np.vstack([photo.vectors for photo in photos])
    weights = _shares(np.concatenate([photo.regions[_INSIDE] for photo in photos]))
    inside = vectors[weights > 0] * np.sqrt(weights[weights > 0, None])
    energy, directions = (
        each[..., ::-1][..., :count] for each in np.linalg.eigh(inside.T @ inside)
    )
    directions = directions / np.sqrt(energy.sum() + 1e-12)
    return np.pad(directions, [(0, 0), (0, count - len(energy))])


def log_shapes(sides: Floats) -> Floats:
    """From `(width, height)` to the logarithms of the mean side and of the aspect ratio."""
    return np.log(sides) @ [[0.5, -1], [0.5, 1]]


def shared_lengths(low: Floats, high: Floats, patches: int) -> Matrix:
    """How much of each patch along an axis (columns) lies in each span (rows)."""
    starts = np.arange(patches)
    lengths = np.minimum(high[:, None], starts + 1) - np.maximum(low[:, None], starts)
    return lengths.clip(0).astype(np.float32)


class _Discriminant:
    """Fisher's direction for a difference of means, with the covariance shrunk by `ridge`."""

    def __init__(self, vectors: Matrix, weights: Matrix, variances: Matrix) -> None:
        mean, scaled = weights @ vectors, vectors * np.sqrt(weights[:, None])
        self.covariance = scaled.T @ scaled + np.diag(variances / 2) - np.outer(mean, mean)

    def __call__(self, difference: Matrix, ridge: float) -> Matrix:
        width = len(self.covariance)
        shrunk = self.covariance + np.eye(width, dtype=np.float32) * (ridge / width)
        return np.linalg.solve(shrunk, difference)


def _cover(boxes: Floats, grid: tuple[int, ...], weights: Floats | float = 1.0) -> Matrix:
    """For each patch, the weighted sum of its shares in the boxes."""
    down = shared_lengths(boxes[:, 1], boxes[:, 3], grid[0])
    return ((down.T * weights) @ shared_lengths(boxes[:, 0], boxes[:, 2], grid[1])).ravel()


def _shares(weights: Matrix) -> Matrix:
    """Each row over its sum. A row of zeros is spread evenly."""
    weights = weights + np.float32(1e-15)
    return weights / weights.sum(axis=-1, keepdims=True)


def _quadratic(colour: Matrix) -> Matrix:
    terms = np.column_stack([4 * colour, np.ones(len(colour), np.float32)])
    first, second = np.triu_indices(terms.shape[1])
    return terms[:, first] * terms[:, second]


def _prototypes(vectors: Matrix, weights: Matrix) -> Matrix:
    """A few steps of spherical k-means on patches drawn by weight."""
    probability = weights.astype(np.float64)
    drawn = vectors[
        np.random.default_rng(0).choice(len(probability), 600, p=probability / probability.sum())
    ]
    centres = drawn[:PROTOTYPES]
    for _ in range(4):
        nearest = (drawn @ centres.T).argmax(axis=1) == np.arange(PROTOTYPES)[:, None]
        centres = unit(nearest.astype(np.float32) @ drawn + 1e-3 * centres)
    return centres.T
