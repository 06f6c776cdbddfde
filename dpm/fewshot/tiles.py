"""Cutting a grid of patches into overlapping tiles, and joining a network's results for them."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray


class Span(NamedTuple):
    """A tile along one axis, in patches: all that it shows, and the core that it answers for."""

    start: int
    stop: int
    core: slice

    @property
    def own_core(self) -> slice:
        """The core, counted from the tile's start."""
        return slice(self.core.start - self.start, self.core.stop - self.start)


class Tiling(NamedTuple):
    """How to cut a grid. Attention takes time by the square of the patches that it sees at once.

    Attributes:
        whole: a grid of up to this many patches is one tile.
        core: the most patches along a side of a tile's core. The cores cover the grid once.
        margin: how many more a tile shows on each side.
    """

    whole: int
    core: int
    margin: int

    def tiles(self, grid: tuple[int, int]) -> list[tuple[Span, Span]]:
        """The rows and the columns of each tile of a `grid`."""
        fits = math.prod(grid) <= self.whole
        down, across = (self._spans(n, 1 if fits else math.ceil(n / self.core)) for n in grid)
        return list(product(down, across))

    def _spans(self, patches: int, count: int) -> Iterator[Span]:
        for tile in range(count):
            first, last = patches * tile // count, patches * (tile + 1) // count
            start, stop = max(first - self.margin, 0), min(last + self.margin, patches)
            yield Span(start, stop, slice(first, last))


TILING = Tiling(whole=1100, core=22, margin=1)
"""Smaller tiles would lose to their margins what they save in attention."""

VERSION_2_TILING = Tiling(whole=1850, core=30, margin=3)
"""That of the models in files of format version 2. A patch's vector depends on its tile."""


def run_in_tiles(
    run: Callable[[NDArray[np.uint8]], Any],
    pixels: NDArray[np.uint8],
    patch: int,
    tiling: Tiling = TILING,
    batch: int = 1,
) -> Any:
    """A vector for each `patch` of `pixels`, as an array or a tensor, whichever `run` gives.

    `run` takes up to `batch` tiles of one shape, and gives `(tiles, rows, columns, n)`.
    """
    grid = pixels.shape[0] // patch, pixels.shape[1] // patch
    by_shape, joined = defaultdict(list), None
    for y, x in tiling.tiles(grid):
        shown = pixels[y.start * patch : y.stop * patch, x.start * patch : x.stop * patch]
        by_shape[shown.shape].append((y, x, shown))
    for tiles in by_shape.values():
        for first in range(0, len(tiles), batch):
            some = tiles[first : first + batch]
            results = run(np.stack([shown for _, _, shown in some]))
            if joined is None:
                shape = (*grid, results.shape[-1])
                is_array = isinstance(results, np.ndarray)
                joined = np.empty(shape, results.dtype) if is_array else results.new_empty(shape)
            for (y, x, _), result in zip(some, results, strict=True):
                joined[y.core, x.core] = result[y.own_core, x.own_core]
    return joined
