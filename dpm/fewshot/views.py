"""Parts of an image at one zoom. Each goes through the network once, for any number of classes."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.boxes import Floats
from dpm.fewshot.backbone import Backbone, grid_of
from dpm.fewshot.patches import Grid, Patches
from dpm.fewshot.pooling import integral_image
from dpm.fewshot.tiles import Tiling

Region = tuple[int, int, int, int]
"""`x1 y1 x2 y2` in an image's pixels."""

_BLOCK = 96  # patches along a side of a block's core; it then takes about 300 MB
_MOST_PIXELS = 25_000_000  # a view of more skips rows and columns, since scaling copies them all


@dataclass(eq=False)
class View:
    """A `region` of an `image` at a `zoom`. What it computes, it keeps.

    With `all_layers` it is for a trained head. Without, the backbone may have its patches already.
    """

    image: NDArray[np.uint8]
    region: Region
    zoom: float
    backbone: Backbone
    tiling: Tiling
    all_layers: bool

    def __post_init__(self) -> None:
        left, top, right, bottom = self.region
        self.size = right - left, bottom - top
        self.grid = grid_of(self.size, self.zoom)
        step = math.ceil(math.sqrt(math.prod(self.size) / _MOST_PIXELS))
        pixels = self.image[top:bottom:step, left:right:step]
        self.layers: Any = None
        self.patches: Patches
        if self.all_layers:
            self.layers = self.backbone.layers(pixels, self.grid, self.tiling)
            self.patches = self.backbone.patches_from(self.backbone.last_layer(self.layers), pixels)
        else:
            self.patches = self.backbone.patches(pixels, self.grid, self.tiling)

    @cached_property
    def integral(self) -> Grid:
        """The integral image of the patches' vectors."""
        return integral_image(self.patches.vectors)

    @property
    def patch_sides(self) -> Floats:
        """What to multiply a box in patches by, for one in pixels."""
        return np.tile(np.divide(self.size, self.grid[::-1]), 2)

    @property
    def origin(self) -> Floats:
        """What to add to a box in this view's pixels, for one in the image's."""
        return np.array(self.region[:2] * 2, float)


def blocks(
    size: tuple[int, int], zoom: float, whole: int, margin: int
) -> list[tuple[Region, Floats]]:
    """Overlapping regions of an image, each with the core that it answers for, as a box.

    An image of up to `whole` patches is one block. The `margin` is in patches too.
    """
    grid = grid_of(size, zoom)
    sides = np.tile(np.divide(size, grid[::-1]), 2)
    found = []
    for y, x in Tiling(max(whole, _BLOCK**2), _BLOCK, margin).tiles(grid):
        region = np.rint(sides * [x.start, y.start, x.stop, y.stop]).astype(int)
        core = sides * [x.core.start, y.core.start, x.core.stop, y.core.stop]
        found.append((tuple(region.tolist()), core))
    return found
