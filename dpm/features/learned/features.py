"""One class's channels, and their pyramid, in which width and height are scaled separately."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from dpm.boxes import Floats
from dpm.errors import InputError
from dpm.features.base import CHANNELS, Cells, Features, Geometry, Photo, Spacing
from dpm.features.learned.backbone import PATCH, Backbone, grid_of, usual_zoom
from dpm.features.learned.ballots import Ballots, polled, sampled
from dpm.features.learned.cues import (
    COLOUR,
    PLAIN,
    REGION,
    Cues,
    log_shapes,
    shared_lengths,
)
from dpm.features.learned.patches import Grid, Matrix, Patches
from dpm.features.learned.prior import BINS
from dpm.features.learned.wholes import NAMES, Wholes, pooled, running_sums

WINDOW = 4
"""A window's side in cells, whatever its shape in the photo."""

PRESENCE, ACROSS, DOWN = slice(0, 2), slice(2, 2 + BINS), slice(2 + BINS, 2 + 2 * BINS)
MEASURED = slice(DOWN.stop, DOWN.stop + 3)
ODDNESS = MEASURED.stop
APPEARANCE = slice(ODDNESS + 1, CHANNELS - 1)
"""The channels: the head's; three cues; how unusual the level's windows are in size and shape;
and the patch's vector along the class's principal directions."""

DIRECTIONS = APPEARANCE.stop - APPEARANCE.start

# The channels' gains. The regularizer lets a filter lean most on those with the most.
_PRESENCE_GAIN, _PLACE_GAIN, _APPEARANCE_GAIN = 2, 6, 4

_MOST_ODDNESS = 2.2

# A photo holds no object if no region is more like the class, or no patch is likelier to be in one.
_UNLIKE, _ABSENT = 0.22, 0.07

# The finest levels are most of the work, so a class of large objects starts this much coarser.
_COARSEST_START = 1.7
_LEAST_SIDES = 2.5, 4, 6.5  # in patches; few, so that classes can share a pass
_NO_CELLS = np.zeros((0, 0, CHANNELS), np.float32)


@dataclass(frozen=True, eq=False)
class Learned(Features):
    """A backbone's patches, as they bear on one class. `dpm.train` makes these.

    Attributes:
        backbone: describes the patches.
        cues: measure how like the class they are.
        wholes: measure how like it a whole box is.
        directions: the columns that give the `APPEARANCE` channels.
        detail: how many times the usual number of patches lie along a photo's side.
        habit: moves each side of the boxes that the head names to where the user draws it.
    """

    backbone: Backbone
    cues: Cues
    wholes: Wholes
    directions: Matrix
    detail: float = 1.0
    habit: Matrix = field(default_factory=lambda: np.zeros(4, np.float32))

    mirrored_channels = np.r_[: ACROSS.start, np.r_[ACROSS][::-1], ACROSS.stop : CHANNELS].tolist()
    classes_compete = True
    measure_names = (*NAMES, "cues.plain", "cues.region", "cues.colour")
    value_range = (-128 / 24, 127 / 24)  # so that 0 and 1 are whole bytes

    def __post_init__(self) -> None:
        width = len(self.directions)
        shapes = [array.shape for array in (self.directions, self.habit, *self.cues, *self.wholes)]
        if shapes != [(width, DIRECTIONS), (4,), *Cues.shapes(width), *Wholes.shapes(width)]:
            raise InputError("the features' arrays do not fit together")
        if self.cues.photos < 1 or (self.cues.size[1] < 1e-3).any() or abs(self.habit).max() > 0.4:
            raise InputError("the features' sizes are out of range")

    def zoom(self, image_size: tuple[int, int]) -> float:
        return self.detail * usual_zoom(image_size)

    def least_side(self, window: float) -> float:
        """That of the class's small objects. Far smaller ones fit a window, but score too low."""
        (side, aspect), (spread, _) = self.cues.size
        small = side - 2 * spread + abs(aspect) / 2
        return PATCH * min(_LEAST_SIDES, key=lambda each: abs(math.log(each) - small))

    def geometry(self, image_size: tuple[int, int], spacing: Spacing, zoom: float) -> Geometry:
        """A level for each whole number of rows and of columns that gives a likely window."""
        grid = grid_of(image_size, zoom)
        finest = spacing.cell_size / (1 + spacing.extra_octave) / PATCH
        (side, aspect), (spread, _) = self.cues.size
        smallest = np.exp(side - 2 * spread + np.array([aspect, -aspect]) / 2) / WINDOW
        most = grid / smallest.clip(finest, _COARSEST_START * finest)
        rows, columns = np.meshgrid(*(_counts(n, spacing.interval) for n in most.tolist()))
        counts = np.column_stack([rows.ravel(), columns.ravel()])
        oddness = self._oddness(counts, grid)
        likely = oddness <= max(_MOST_ODDNESS, oddness.min())
        return Geometry(image_size, spacing, zoom, image_size[::-1] / counts[likely])

    def voters(self, image_size: tuple[int, int], zoom: float) -> Geometry:
        """The patches themselves."""
        sides = np.divide([image_size[::-1]], grid_of(image_size, zoom))
        return Geometry(image_size, Spacing(), zoom, sides)

    def chains(self, photo: Photo, geometry: Geometry) -> Callable[[int], list[Cells]]:
        levels = [_NO_CELLS] * len(geometry)
        if photo.pixels.size:
            # Most classes are in few photos, so stop as soon as it is clear that this is not one.
            patches = self.backbone.patches(photo, geometry.zoom)
            cues = self._cues(patches)
            if cues[..., REGION].max() > _UNLIKE:
                channels, ballots = self._look(patches, cues)
                if channels[..., 0].max() > _PRESENCE_GAIN * _ABSENT:
                    levels = self.levels(channels, geometry)
                    photo.shared[self, geometry.zoom] = ballots, channels[..., MEASURED].copy()
        return lambda chain: levels

    def revise(self, photo: Photo, geometry: Geometry, windows: Floats) -> tuple[Floats, Floats]:
        """Each window moves to where its patches say, and is then compared whole with the class."""
        if not len(windows):
            return windows, np.zeros((0, len(self.measure_names)))
        vectors = self.backbone.patches(photo, geometry.zoom).vectors
        if (sums := (self.backbone.function, geometry.zoom, running_sums)) not in photo.shared:
            photo.shared[sums] = running_sums(vectors)
        scale = np.tile(np.divide(vectors.shape[1::-1], geometry.image_size), 2)
        ballots, cues = photo.shared[self, geometry.zoom]
        boxes = polled(windows * scale, ballots)
        whole = self.wholes(pooled(photo.shared[sums], boxes))
        return boxes / scale, np.hstack([whole, sampled(boxes, cues).mean(axis=1).T])

    def look(self, patches: Patches) -> tuple[Cells, Ballots]:
        """The 32 channels of each patch, and the box that it names."""
        return self._look(patches, self._cues(patches))

    def _cues(self, patches: Patches) -> Grid:
        if (width := patches.vectors.shape[2]) != len(self.directions):
            raise InputError(
                f"backbone {self.backbone.name!r} gives {width} numbers for a patch, and the model "
                f"was trained on {len(self.directions)}"
            )
        return self.cues(patches)

    def _look(self, patches: Patches, cues: Grid) -> tuple[Cells, Ballots]:
        looks = self.backbone.looks(patches.vectors)
        odds, boxes = self.backbone.prior.locate(patches.likeness, looks, cues)
        odds = np.exp(odds.clip(-30, 30))
        channels = np.zeros((*cues.shape[:2], CHANNELS), np.float32)
        present = odds[..., PRESENCE] / (1 + odds[..., PRESENCE])
        channels[..., PRESENCE] = _PRESENCE_GAIN * present
        for bins in (ACROSS, DOWN):
            chances = odds[..., bins] / odds[..., bins].sum(axis=2, keepdims=True)
            channels[..., bins] = _PLACE_GAIN * present[..., :1] * (chances - 1 / BINS)
        channels[..., MEASURED] = cues[..., [PLAIN, REGION, COLOUR]]
        along = patches.vectors.reshape(-1, len(self.directions)) @ self.directions
        channels[..., APPEARANCE] = _APPEARANCE_GAIN * along.reshape(*cues.shape[:2], -1)
        boxes += self.habit * np.tile(boxes[..., 2:] - boxes[..., :2], 2)
        return channels.clip(*self.value_range), Ballots(present[..., 1], boxes)

    def levels(self, channels: Cells, geometry: Geometry) -> list[Cells]:
        """Each cell is the mean of the patches under it."""
        rows, columns, _ = channels.shape
        counts = np.rint(geometry.image_size[::-1] / geometry.sides).astype(int)
        strips = {
            count: (_means(count, rows) @ channels.reshape(rows, -1)).reshape(count, columns, -1)
            for count in set(counts[:, 0].tolist())
        }
        levels = [_means(across, columns) @ strips[down] for down, across in counts.tolist()]
        for level, oddness in zip(levels, self._oddness(counts, (rows, columns)), strict=True):
            level[..., ODDNESS] = oddness
        return levels

    def _oddness(self, counts: Floats, grid: tuple[int, int]) -> Floats:
        """Minus the log density, with heavy tails, of the windows of levels of these shapes."""
        mean, spread = self.cues.size
        shapes = log_shapes((WINDOW * np.array(grid) / counts)[:, ::-1])
        return np.log1p(np.square((shapes - mean) / (2 * spread))).sum(axis=1)


@lru_cache(256)
def _counts(most: float, interval: int) -> Floats:
    """The numbers of cells along an axis, falling from `most` to one window's."""
    steps = math.floor(interval * math.log2(max(most / WINDOW, 1)))
    return np.unique(np.rint(WINDOW * 2 ** (np.arange(steps + 1) / interval)))[::-1]


@lru_cache(512)
def _means(cells: int, patches: int) -> Matrix:
    edges = np.linspace(0, patches, cells + 1)
    return shared_lengths(edges[:-1], edges[1:], patches) * np.float32(cells / patches)
