"""What a kind of features has to give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.boxes import Floats
from dpm.errors import InputError
from dpm.kernels import kernels

CHANNELS = kernels.CELL_CHANNELS
"""32: 31 features, then a flag that is 1 outside the image and 0 inside."""

MAX_PIXELS = 50_000_000
"""The most that an image may be scaled to."""

Cells = NDArray[np.float32]
"""`(rows, columns, 32)`: a filter's weights, or features."""


class Spacing(NamedTuple):
    """How densely a model samples the scales. The fields are those of `Model`."""

    cell_size: int = 8
    interval: int = 10
    extra_octave: bool = False


class Photo(NamedTuple):
    """An image that features are asked for."""

    pixels: NDArray[np.uint8]


@dataclass(frozen=True)
class Geometry:
    """Which levels a pyramid has, and where their cells lie in the image.

    Attributes:
        image_size: `(width, height)` of the image that boxes refer to.
        spacing: what the model asked for.
        zoom: by how much that image is scaled before the pyramid is built.
        sides: for each level, a cell's `(height, width)` in the image's pixels.
        chains: level `i` is in chain `i % chains`. Chains are made and scored independently, so
            a root's finer parts lie in the level before it in its chain.
        margin: cell `(0, 0)` starts this many cells in from the image's corner.
    """

    image_size: tuple[int, int]
    spacing: Spacing
    zoom: float
    sides: Floats = field(compare=False)
    chains: int = 1
    margin: int = 0

    def __len__(self) -> int:
        return len(self.sides)

    @property
    def pixels_per_cell(self) -> Floats:
        """For each level, a cell's side, where cells are laid out as HOG's are."""
        if self.margin != 1 or (self.sides[:, 0] != self.sides[:, 1]).any():
            raise InputError("this method or picture needs a model with HOG features")
        return self.sides[:, 0].copy()

    def boxes(self, level: ArrayLike, cells: ArrayLike, sizes: ArrayLike) -> Floats:
        """The boxes of filters of `sizes` at `cells`, which end in an axis of `(rows, columns)`."""
        cells, sizes = np.asarray(cells), np.asarray(sizes)
        boxes = np.empty((*cells.shape[:-1], 4))
        for axis in (0, 1):
            start, side = (
                cells[..., axis] + float(self.margin),
                self.sides[:, axis].take(np.asarray(level)),
            )
            boxes[..., 1 - axis] = start * side
            boxes[..., 3 - axis] = (start + sizes[..., axis]) * side
        return boxes


@runtime_checkable
class Features(Protocol):
    """A way to describe an image by cells of 32 channels. Equal ones share an image's pyramid.

    Attributes:
        mirrored_channels: the channel that each channel becomes in a mirror image.
        value_range: the least and the greatest value of a channel. Training stores each as a byte.
    """

    mirrored_channels: Sequence[int] = range(CHANNELS)
    value_range: tuple[float, float] = (0.0, 1.0)

    def zoom(self, image_size: tuple[int, int]) -> float:
        """By how much to scale an image of `(width, height)`, unless the user asks otherwise."""
        return 1.0

    def geometry(self, image_size: tuple[int, int], spacing: Spacing, zoom: float) -> Geometry:
        """The levels for an image of `(width, height)`."""

    def chains(self, photo: Photo, geometry: Geometry) -> Callable[[int], list[Cells]]:
        """A function from a chain's number to its levels, which several threads may call."""

    def voters(self, image_size: tuple[int, int], zoom: float) -> Geometry:
        """The levels whose cells vote in a Hough forest. Their cells are about square."""
        return self.geometry(image_size, Spacing(cell_size=16, interval=2), zoom)

    def mirror(self, cells: Cells) -> Cells:
        """A filter or a patch of features, flipped left to right."""
        return np.ascontiguousarray(cells[..., ::-1, self.mirrored_channels])
