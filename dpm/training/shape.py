"""A star model as a linear classifier: which weight multiplies which feature.

Components `2 * p` and `2 * p + 1` are mirror images, and share row `p` of the weights. A row is
the root, the parts and zeros up to `Shape.width`; then the "extras": four deformation costs for
each part, a bias for the finest octave that a root can lie in, and the bias proper.
"""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.features import CHANNELS, HOG, Cells, Pyramid
from dpm.model.structure import BoxPredictor, Component, Deformation, Model, Part
from dpm.scoring.candidates import Placements

PART_SIDE = 6

BYTE_SCALE = 255
"""HOG features, which run from 0 to 1, are cached as bytes. Scores move by about 0.002."""


class FeatureRows(NamedTuple):
    """Placements as rows, each turned to face the same way as the first component of its pair."""

    pair: NDArray[np.int32]
    cells: NDArray[np.uint8]
    extras: Floats


@dataclass(frozen=True)
class Shape:
    """Everything about a model but its weights.

    Attributes:
        sizes: for each pair, the root's `(rows, columns)`.
        anchors: for each pair, each part's `(row, column)`.
    """

    cell_size: int
    sizes: tuple[tuple[int, int], ...]
    anchors: tuple[tuple[tuple[int, int], ...], ...]

    @property
    def parts(self) -> int:
        return len(self.anchors[0])

    @property
    def width(self) -> int:
        """The number of filter weights in a row."""
        return (max(map(math.prod, self.sizes)) + self.parts * PART_SIDE**2) * CHANNELS

    @property
    def extras(self) -> int:
        return 4 * self.parts + 2

    @property
    def row_bytes(self) -> int:
        """What one cached example takes."""
        return self.width + 8 * self.extras + 20

    def zeros(self) -> Floats:
        return np.zeros((len(self.sizes), self.width + self.extras))

    def filters(self, row: NDArray, pair: int) -> list[NDArray]:
        """Views of the root and of each part in a row of weights or features."""
        end = math.prod(self.sizes[pair]) * CHANNELS
        parts = row[end : end + self.parts * PART_SIDE**2 * CHANNELS]
        root = row[:end].reshape(*self.sizes[pair], CHANNELS)
        return [root, *parts.reshape(self.parts, PART_SIDE, PART_SIDE, CHANNELS)]

    def main_channels(self, weights: Floats) -> Floats:
        """The projection of a cell onto the half of the directions that these filters and their
        mirror images use most. The flag for cells outside the image is one of them."""
        cells = weights[:, : self.width].reshape(-1, CHANNELS)
        both = np.concatenate([cells, cells[:, HOG.mirrored_channels]])[:, :-1]
        axes = np.linalg.eigh(both.T @ both).eigenvectors[:, CHANNELS // 2 :]
        projection = np.eye(CHANNELS)
        projection[:-1, :-1] = axes @ axes.T
        return projection

    def deformations(self, weights: NDArray) -> NDArray:
        """A `(pairs, parts, 4)` view of the costs."""
        return weights[:, self.width : -2].reshape(len(weights), self.parts, 4)

    def model(self, weights: Floats, label: str, interval: int, predictors: Any = None) -> Model:
        """The detector that scores a placement as `weights` score its features."""
        filters: list[Cells] = []
        components: list[Component] = []
        for pair, (row, size) in enumerate(zip(weights, self.sizes, strict=True)):
            costs = [Deformation(*cost) for cost in self.deformations(weights)[pair].tolist()]
            bias = (-math.inf, float(row[-2] + row[-1]), float(row[-1]))
            for mirrored in (False, True):
                parts = [Part(len(filters))]
                for (y, x), cost in zip(self.anchors[pair], costs, strict=True):
                    anchor = (y, 2 * size[1] - PART_SIDE - x if mirrored else x)
                    index = len(filters) + len(parts)
                    parts.append(Part(index, anchor, True, cost.mirrored() if mirrored else cost))
                filters += [HOG.mirror(f) if mirrored else f for f in self.filters(row, pair)]
                box = None if predictors is None else BoxPredictor(predictors[len(components)])
                components.append(Component(tuple(parts), bias, size=size, predictor=box))
        rows, columns = (math.ceil(0.6 * max(sides)) + 1 for sides in zip(*self.sizes, strict=True))
        return Model(
            label=label,
            filters=tuple(filters),
            components=tuple(components),
            threshold=-1.0,
            padding=(rows, columns),
            cell_size=self.cell_size,
            interval=interval,
        )

    def rows(self, found: Placements, pyramid: Pyramid) -> FeatureRows:
        """The features of placements of one of this shape's models."""
        pairs, mirrored = np.divmod(found.component, 2)
        values = np.zeros((len(found), self.width), np.float32)
        levels, cells = found.votes.level.tolist(), found.votes.cell.tolist()
        for i, pair in enumerate(pairs.tolist()):
            for slot, view in enumerate(self.filters(values[i], pair)):
                patch = pyramid.patch(levels[i][slot], cells[i][slot], view.shape[:2])
                view[:] = HOG.mirror(patch) if mirrored[i] else patch
        dy, dx = np.moveaxis(found.votes.displacement[:, 1:], -1, 0)
        dx = np.where(mirrored[:, None], -dx, dx)
        moves = -np.stack([dx**2, dx, dy**2, dy], axis=-1).reshape(len(found), 4 * self.parts)
        finest = found.level < 2 * found.model.interval
        extras = np.column_stack([moves, finest, np.ones(len(found))])
        return FeatureRows(pairs.astype(np.int32), as_bytes(values), extras)


def as_bytes(values: NDArray[np.float32]) -> NDArray[np.uint8]:
    return np.clip(values * BYTE_SCALE + 0.5, 0, 255).astype(np.uint8)
