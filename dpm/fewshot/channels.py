"""One class's channels, and their pyramid, in which width and height are scaled separately."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from dpm.arguments import check_choice
from dpm.boxes import Floats
from dpm.errors import InputError
from dpm.features.base import CHANNELS, Cells, Features, Geometry, Photo, Pyramid, Spacing
from dpm.fewshot.backbone import PATCH, Backbone, grid_of, usual_zoom
from dpm.fewshot.dinov2 import Device
from dpm.fewshot.patches import Matrix, Patches
from dpm.fewshot.pooling import PooledScores
from dpm.fewshot.pretrained import BINS
from dpm.fewshot.similarity import (
    COLOUR,
    PLAIN,
    REGION,
    Similarity,
    log_shapes,
    shared_lengths,
)
from dpm.fewshot.tiles import TILING, Tiling
from dpm.fewshot.voting import PatchBoxes

SPACING = Spacing(cell_size=6, interval=4)

WINDOW = 4
"""A window's side in cells, whatever its shape in the photo."""

PRESENCE, ACROSS, DOWN = slice(0, 2), slice(2, 2 + BINS), slice(2 + BINS, 2 + 2 * BINS)
MEASURED = slice(DOWN.stop, DOWN.stop + 3)
SIZE_PRIOR = MEASURED.stop
APPEARANCE = slice(SIZE_PRIOR + 1, CHANNELS - 1)
"""The channels: the pretrained head's; three similarities; how unusual the level's windows
are in size and shape; and the patch's vector along the class's principal directions."""

DIRECTIONS = APPEARANCE.stop - APPEARANCE.start

# The channels' gains. The regularizer lets a filter lean most on those with the most.
_PRESENCE_GAIN, _PLACE_GAIN, _APPEARANCE_GAIN = 2, 6, 4
_LIMIT = 128 / 24  # of a channel; stored models were fitted within it

_MOST_SIZE_PRIOR = 2.2  # a level whose windows are more unusual is left out

# The finest levels are most of the work, so a class of large objects starts this much coarser.
_COARSEST_START = 1.7
_LEAST_SIDES = 2.5, 4, 6.5  # in patches; few, so that classes can share a pass
_NO_CELLS = np.zeros((0, 0, CHANNELS), np.float32)


@dataclass(frozen=True, eq=False)
class ClassFeatures(Features):
    """A backbone's patches, as they bear on one class. `dpm.train` makes these.

    Attributes:
        backbone: describes the patches.
        similarity: measure how like the class they are.
        pooled_scores: measure how like it a whole box is.
        directions: the columns that give the `APPEARANCE` channels.
        detail: how many times the usual number of patches lie along a photo's side.
        box_bias: moves each side of the boxes that patches name to where the user draws it.
        tiling: how a photo of many patches goes through the backbone.
    """

    backbone: Backbone
    similarity: Similarity
    pooled_scores: PooledScores
    directions: Matrix
    detail: float = 1.0
    box_bias: Matrix = field(default_factory=lambda: np.zeros(4, np.float32))
    tiling: Tiling = TILING

    mirrored_channels = np.r_[: ACROSS.start, np.r_[ACROSS][::-1], ACROSS.stop : CHANNELS].tolist()

    def __post_init__(self) -> None:
        width = len(self.directions)
        arrays = self.directions, self.box_bias, *self.similarity, *self.pooled_scores
        shapes = [(width, DIRECTIONS), (4,), *Similarity.shapes(width), *PooledScores.shapes(width)]
        if [array.shape for array in arrays] != shapes:
            raise InputError("the features' arrays do not fit together")
        if (
            self.similarity.photos < 1
            or (self.similarity.size[1] < 1e-3).any()
            or abs(self.box_bias).max() > 0.4
        ):
            raise InputError("the features' sizes are out of range")

    def zoom(self, image_size: tuple[int, int]) -> float:
        return self.detail * usual_zoom(image_size)

    def least_side(self) -> float:
        """The longer side, at zoom 1, of the class's small objects. Far smaller score too low."""
        (side, aspect), (spread, _) = self.similarity.size
        small = side - 2 * spread + abs(aspect) / 2
        return PATCH * min(_LEAST_SIDES, key=lambda each: abs(math.log(each) - small))

    def reach(self) -> int:
        """How many patches the class's large objects reach from their centres, with a border."""
        (side, aspect), (spread, _) = self.similarity.size
        return min(math.ceil(math.exp(min(side + 2 * spread + abs(aspect) / 2, 9)) / 2) + 2, 32)

    def geometry(self, image_size: tuple[int, int], spacing: Spacing, zoom: float) -> Geometry:
        """A level for each whole number of rows and of columns that gives a likely window."""
        grid = grid_of(image_size, zoom)
        finest = spacing.cell_size / (1 + spacing.extra_octave) / PATCH
        (side, aspect), (spread, _) = self.similarity.size
        smallest = np.exp(side - 2 * spread + np.array([aspect, -aspect]) / 2) / WINDOW
        most = grid / smallest.clip(finest, _COARSEST_START * finest)
        rows, columns = np.meshgrid(*(_counts(n, spacing.interval) for n in most.tolist()))
        counts = np.column_stack([rows.ravel(), columns.ravel()])
        size_prior = self._size_prior(counts, grid)
        likely = size_prior <= max(_MOST_SIZE_PRIOR, size_prior.min())
        return Geometry(image_size, spacing, zoom, image_size[::-1] / counts[likely])

    def voters(self, image_size: tuple[int, int], zoom: float) -> Geometry:
        """The patches themselves."""
        sides = np.divide([image_size[::-1]], grid_of(image_size, zoom))
        return Geometry(image_size, Spacing(), zoom, sides)

    def chains(self, photo: Photo, geometry: Geometry) -> Callable[[int], list[Cells]]:
        if not photo.pixels.size:
            return lambda chain: [_NO_CELLS] * len(geometry)
        grid = grid_of(geometry.image_size, geometry.zoom)
        channels, _ = self.look(self.backbone.patches(photo.pixels, grid, self.tiling))
        return lambda chain: list(self.pyramid(channels, geometry).levels)

    def look(self, patches: Patches) -> tuple[Cells, PatchBoxes]:
        """The 32 channels of each of the `patches`, and the box that it names."""
        if (width := patches.vectors.shape[2]) != len(self.directions):
            raise InputError(
                f"backbone {self.backbone.name!r} gives {width} numbers for a patch, and the model "
                f"was trained on {len(self.directions)}"
            )
        similarity, appearance = self.similarity(patches), self.backbone.appearance(patches.vectors)
        odds, boxes = self.backbone.pretrained.locate(patches.likeness, appearance, similarity)
        odds = np.exp(odds.clip(-30, 30))
        channels = np.zeros((*similarity.shape[:2], CHANNELS), np.float32)
        present = odds[..., PRESENCE] / (1 + odds[..., PRESENCE])
        channels[..., PRESENCE] = _PRESENCE_GAIN * present
        for bins in (ACROSS, DOWN):
            probabilities = odds[..., bins] / odds[..., bins].sum(axis=2, keepdims=True)
            channels[..., bins] = _PLACE_GAIN * present[..., :1] * (probabilities - 1 / BINS)
        channels[..., MEASURED] = similarity[..., [PLAIN, REGION, COLOUR]]
        along = patches.vectors.reshape(-1, len(self.directions)) @ self.directions
        channels[..., APPEARANCE] = _APPEARANCE_GAIN * along.reshape(*similarity.shape[:2], -1)
        boxes += self.box_bias * np.tile(boxes[..., 2:] - boxes[..., :2], 2)
        return channels.clip(-_LIMIT, _LIMIT - 1 / 24), PatchBoxes(present[..., 1], boxes)

    def pyramid(self, channels: Cells, geometry: Geometry) -> Pyramid:
        """The levels of a `geometry`. Each cell is the mean of the `channels` under it."""
        rows, columns, _ = channels.shape
        counts = np.rint(geometry.image_size[::-1] / geometry.sides).astype(int)
        strips = {
            count: (_means(count, rows) @ channels.reshape(rows, -1)).reshape(count, columns, -1)
            for count in set(counts[:, 0].tolist())
        }
        levels = [_means(across, columns) @ strips[down] for down, across in counts.tolist()]
        for level, size_prior in zip(
            levels, self._size_prior(counts, (rows, columns)), strict=True
        ):
            level[..., SIZE_PRIOR] = size_prior
        return Pyramid(self, geometry, tuple(levels))

    def _size_prior(self, counts: Floats, grid: tuple[int, int]) -> Floats:
        """Minus the log density, with heavy tails, of the windows of levels of these shapes."""
        mean, spread = self.similarity.size
        shapes = log_shapes((WINDOW * np.array(grid) / counts)[:, ::-1])
        return np.log1p(np.square((shapes - mean) / (2 * spread))).sum(axis=1)


def on_device(model: Any, device: Device) -> Any:
    """The `model` with its network on this `device`. One without a network stays as it is."""
    check_choice(device, "device", Device)
    if not isinstance(features := getattr(model, "features", None), ClassFeatures):
        return model
    return replace(model, features=replace(features, backbone=features.backbone.on(device)))


@lru_cache(256)
def _counts(most: float, interval: int) -> Floats:
    """The numbers of cells along an axis, falling from `most` to one window's."""
    steps = math.floor(interval * math.log2(max(most / WINDOW, 1)))
    return np.unique(np.rint(WINDOW * 2 ** (np.arange(steps + 1) / interval)))[::-1]


@lru_cache(512)
def _means(cells: int, patches: int) -> Matrix:
    edges = np.linspace(0, patches, cells + 1)
    return shared_lengths(edges[:-1], edges[1:], patches) * np.float32(cells / patches)
