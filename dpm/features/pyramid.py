"""An image's features at every scale."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from dpm.arguments import check_count
from dpm.features.base import CHANNELS, Cells, Features, Geometry, Photo

T = TypeVar("T")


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
