"""What a kind of features has to give, and an image's pyramid of them."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.arguments import check_count
from dpm.boxes import Floats
from dpm.errors import InputError
from dpm.kernels import kernels

CHANNELS = kernels.CELL_CHANNELS
"""32: 31 features, then a flag that is 1 outside the image and 0 inside."""

MAX_PIXELS = 50_000_000
"""The most that an image may be scaled to."""

Cells = NDArray[np.float32]
"""`(rows, columns, 32)`: a filter's weights, or features."""

T = TypeVar("T")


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
    """

    mirrored_channels: Sequence[int] = range(CHANNELS)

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


@dataclass(frozen=True, eq=False)
class Pyramid:
    """An image's features, as `build_pyramid` gives them.

    Attributes:
        features: which kind they are.
        geometry: where each level's cells lie in the image.
        levels: a `(rows, columns, 32)` array for each level, finest first, without padding.
    """

    features: Features
    geometry: Geometry
    levels: tuple[Cells, ...]

    @staticmethod
    def of(features: Features, photo: Photo, geometry: Geometry, threads: int = 1) -> "Pyramid":
        chains = map_chains(features.chains(photo, geometry), geometry, threads)
        return Pyramid.from_chains(features, geometry, chains)

    @staticmethod
    def from_chains(features: Features, geometry: Geometry, chains: list[list[Cells]]) -> "Pyramid":
        places = (divmod(level, geometry.chains) for level in range(len(geometry)))
        return Pyramid(features, geometry, tuple(chains[step][octave] for octave, step in places))

    def patch(self, level: int, cell: Iterable[int], size: Iterable[int]) -> Cells:
        """The features under a filter of `size` whose top-left is `cell`, padding included.

        Its dot product with the filter is the filter's response there.
        """
        (y, x), (rows, columns) = cell, size
        inside = self.levels[level][max(y, 0) : max(y + rows, 0), max(x, 0) : max(x + columns, 0)]
        patch = np.zeros((rows, columns, CHANNELS), np.float32)
        patch[..., -1] = 1
        top, left = max(-y, 0), max(-x, 0)
        patch[top : top + inside.shape[0], left : left + inside.shape[1]] = inside
        return patch


def map_chains(work: Callable[[int], T], geometry: Geometry, threads: int) -> list[T]:
    """`work(step)` for each chain. The largest come first, which keeps the threads level."""
    check_count(threads, "threads", 1)
    if threads == 1 or geometry.chains == 1:
        return [work(step) for step in range(geometry.chains)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, range(geometry.chains)))
