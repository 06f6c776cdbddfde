"""HOG features at every scale."""

import math
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from dpm.arguments import check_count
from dpm.boxes import Floats
from dpm.io.images import ImageLike, load_image
from dpm.kernels import kernels
from dpm.model.structure import CHANNELS, Cells, Model

T = TypeVar("T")


def hog(image: ImageLike, cell_size: int = 8) -> Cells:
    """The `(rows, columns, 32)` HOG features of Felzenszwalb et al. (2010).

    The outermost ring of cells only normalizes the rest, so cell `(0, 0)` starts one cell in from
    the image's corner.
    """
    check_count(cell_size, "cell_size", 2, 64)
    return kernels.chain_features(kernels.Planes(load_image(image)), 1, [[cell_size]])[0]


@dataclass(frozen=True)
class Geometry:
    """Which levels a pyramid has. Level `octave * interval + step` belongs to chain `step`.

    A chain is one resize of the image and its halvings. A root and its parts always lie in one
    chain, so chains are scored independently.

    Attributes:
        image_size: `(width, height)` of the image that boxes refer to.
        zoom: by how much that image was scaled before the pyramid was built.
    """

    image_size: tuple[int, int]
    cell_size: int
    interval: int
    extra_octave: bool
    zoom: float = 1.0

    @staticmethod
    def of(model: Model, image_size: tuple[int, int], zoom: float = 1.0) -> "Geometry":
        return Geometry(image_size, model.cell_size, model.interval, model.extra_octave, zoom)

    def __len__(self) -> int:
        side = max(min(self.image_size) * self.zoom, 1.0)
        steps = math.log(side / (5 * self.cell_size)) / math.log(2 ** (1 / self.interval))
        return self.interval * (1 + self.extra_octave) + max(1 + math.floor(steps), self.interval)

    @property
    def pixels_per_cell(self) -> Floats:
        """For each level, a cell's side. Cell `(y, x)` starts at `(y + 1, x + 1)` times this."""
        octave, step = np.divmod(np.arange(len(self)), self.interval)
        scale = 2.0 ** (1 + self.extra_octave - octave) / (2 ** (1 / self.interval)) ** step
        return self.cell_size / (scale * self.zoom)

    def chain(self, planes: kernels.Planes, step: int) -> list[Cells]:
        """The features of levels `step`, `step + interval` and so on."""
        first = [self.cell_size >> octave for octave in range(1 + self.extra_octave, -1, -1)]
        halvings = range(step + len(first) * self.interval, len(self), self.interval)
        cells = [first] + [[self.cell_size]] * len(halvings)
        return kernels.chain_features(planes, 1 / (2 ** (1 / self.interval)) ** step, cells)


@dataclass(frozen=True, eq=False)
class Pyramid:
    """An image's features, finest level first, without padding."""

    geometry: Geometry
    levels: tuple[Cells, ...]

    @staticmethod
    def from_chains(geometry: Geometry, chains: list[list[Cells]]) -> "Pyramid":
        places = (divmod(level, geometry.interval) for level in range(len(geometry)))
        return Pyramid(geometry, tuple(chains[step][octave] for octave, step in places))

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


def build_pyramid(image: ImageLike, model: Model, *, threads: int = 1) -> Pyramid:
    """The pyramid that `model` is scored on."""
    pixels = load_image(image)
    geometry = Geometry.of(model, (pixels.shape[1], pixels.shape[0]))
    planes = kernels.Planes(pixels)
    chains = map_chains(lambda step: geometry.chain(planes, step), geometry, threads)
    return Pyramid.from_chains(geometry, chains)


def map_chains(work: Callable[[int], T], geometry: Geometry, threads: int) -> list[T]:
    """`work(step)` for each chain. The largest come first, which keeps the threads level."""
    check_count(threads, "threads", 1)
    if threads == 1:
        return [work(step) for step in range(geometry.interval)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, range(geometry.interval)))
