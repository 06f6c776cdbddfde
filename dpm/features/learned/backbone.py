"""A network that describes patches: run in tiles where a photo needs many, and remembered."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from dpm.arguments import check_count, check_number, check_type
from dpm.errors import InputError
from dpm.features.base import Photo
from dpm.features.learned.patches import Grid, Patches, unit
from dpm.features.learned.prior import LOOKS, Prior, shipped_prior
from dpm.io.documents import reading
from dpm.io.files import StrPath, atomic_write
from dpm.io.images import ImageLike, load_image

PATCH = 14
"""The side of a patch at zoom 1, in the image's pixels."""

PATCHES = 768
"""How many patches cover a photo, unless its objects are small."""

MAX_WIDTH = 2048
KEPT_FILES = f"{'[0-9a-f]' * 32}.npy"

# Attention takes time by the square of the patches, so more than this many go in tiles.
_ONE_PASS = 1850
_TILE, _TILE_MARGIN = 36, 3


class Backbone:
    """A function of your own from an image to a vector for each patch, to train detectors on.

    Args:
        function: takes an RGB array of bytes whose sides are multiples of `patch`, and returns
            `(height / patch, width / patch, n)` numbers. Patches are compared by the angle between
            their vectors, so centre them if you can. One thread calls it at a time.
        name: stored in model files, which open only with a backbone of the same name.
        patch: a patch's side, in pixels.
        memory: gigabytes in which to keep the latest photos' patches, so that training or scanning
            them again does not run the function again.
        folder: where to keep the function's results on disk as well, without a limit.

    Example:
        >>> import numpy as np
        >>> colours = Backbone(lambda pixels: pixels[4::8, 4::8] - 128.0, "colours", patch=8)
        >>> colours.describe(np.full((60, 80, 3), (228, 128, 128), np.uint8)).tolist()
        [1.0, 0.0, 0.0]
    """

    def __init__(
        self,
        function: Callable[[NDArray[np.uint8]], ArrayLike],
        name: str,
        *,
        patch: int = PATCH,
        memory: float = 1.0,
        folder: StrPath | None = None,
    ) -> None:
        if not callable(function):
            raise InputError(f"function must be callable, not {function!r}")
        check_type(name, "name", str)
        check_count(patch, "patch", 1, 64)
        check_number(memory, "memory", 0, 1e6)
        self.function, self.name, self.patch, self.memory = function, name, patch, memory
        self.folder = None if folder is None else Path(folder)
        self.prior: Prior = shipped_prior()
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._kept: OrderedDict[str, Patches] = OrderedDict()
        self._keys: dict[Hashable, str] = {}
        self._bytes = 0
        self._keeping, self._running = threading.Lock(), threading.Lock()

    def describe(self, image: ImageLike) -> NDArray[np.float32]:
        """One vector of length 1 for a whole `image`. Photos that look alike have close ones."""
        pixels = load_image(image)
        patches = self.patches(Photo(pixels, {}), usual_zoom(pixels.shape[1::-1]))
        return unit(patches.vectors.mean(axis=(0, 1)))

    def patches(self, photo: Photo, zoom: float) -> Patches:
        """The patches of a `photo` scaled by `zoom`, from memory or disk if they are there."""
        grid = grid_of(photo.pixels.shape[1::-1], zoom)
        key: Hashable = self.function, grid
        if key not in photo.shared:
            name = self.key(photo.pixels, grid) if self.memory or self.folder else ""
            photo.shared[key] = self._kept_patches(photo.pixels, grid, name).astype(np.float32)
        return photo.shared[key]

    def file_patches(self, path: Path, grid: tuple[int, int]) -> Patches:
        """The patches of the photo at `path`. While they are kept, it is not even decoded."""
        with reading(path):
            file = path, path.stat().st_mtime_ns, path.stat().st_size, grid
        patches = self._recalled(self._keys.get(file, ""))
        if patches is None:
            pixels = load_image(path)
            self._keys[file] = self.key(pixels, grid)
            patches = self._kept_patches(pixels, grid, self._keys[file])
        return patches.astype(np.float32)

    def standardized(self, vectors: Grid) -> Grid:
        """The function's `vectors` as they are compared."""
        return vectors

    def looks(self, vectors: Grid) -> Grid:
        """What the head may know of each patch's appearance. It has learned only DINOv2's."""
        return np.zeros((*vectors.shape[:2], LOOKS), np.float32)

    def variances(self, width: int) -> NDArray[np.float32]:
        """Of each of a unit vector's `width` numbers, over photos in general."""
        return np.full(width, 1 / width, np.float32)

    def key(self, pixels: NDArray[np.uint8], grid: tuple[int, int]) -> str:
        """The name under which the result for these `pixels` and this `grid` is kept."""
        digest = hashlib.sha256(ascii((self.name, pixels.shape, grid)).encode())
        digest.update(np.ascontiguousarray(pixels).data)
        return digest.hexdigest()[:32]

    def _recalled(self, key: str) -> Patches | None:
        with self._keeping:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def _kept_patches(self, pixels: NDArray[np.uint8], grid: tuple[int, int], key: str) -> Patches:
        if (kept := self._recalled(key)) is not None:
            return kept
        picture = Image.fromarray(pixels)
        vectors = self.standardized(self._stored_vectors(picture, grid, key).astype(np.float32))
        patches = Patches.of(vectors, picture)
        if not self.memory:
            return patches
        patches = patches.astype(np.float16)
        with self._keeping:
            if self._kept.setdefault(key, patches) is patches:
                self._bytes += sum(array.nbytes for array in patches)
            while self._bytes > self.memory * 1e9:
                self._bytes -= sum(array.nbytes for array in self._kept.popitem(last=False)[1])
        return patches

    def _stored_vectors(self, picture: Image.Image, grid: tuple[int, int], key: str) -> Grid:
        if self.folder is None:
            return self._vectors(picture, grid)
        with suppress(OSError, ValueError, EOFError):  # what is missing or damaged is made again
            return np.load(self.folder / f"{key}.npy")
        vectors = self._vectors(picture, grid)
        with atomic_write(self.folder / f"{key}.npy") as file:
            np.save(file, vectors)
        return vectors

    def _vectors(self, picture: Image.Image, grid: tuple[int, int]) -> Grid:
        size = grid[1] * self.patch, grid[0] * self.patch
        pixels = np.asarray(picture.resize(size, Image.Resampling.BICUBIC))
        down, across = (list(_tiles(n, math.prod(grid) > _ONE_PASS, self.patch)) for n in grid)
        return np.vstack(
            [np.hstack([self._run(pixels[y, x])[v, u] for x, u in across]) for y, v in down]
        )

    def _run(self, pixels: NDArray[np.uint8]) -> Grid:
        with self._running:
            vectors = np.asarray(self.function(np.ascontiguousarray(pixels)))
        rows, columns = (side // self.patch for side in pixels.shape[:2])
        if vectors.shape[:-1] != (rows, columns) or not 1 <= vectors.shape[2] <= MAX_WIDTH:
            raise InputError(
                f"backbone {self.name!r} gave shape {vectors.shape} for {pixels.shape} pixels; "
                f"with patch={self.patch} it must be ({rows}, {columns}, n), n up to {MAX_WIDTH}"
            )
        if not np.isfinite(vectors).all():
            raise InputError(f"backbone {self.name!r} gave numbers that are not finite")
        return vectors


def usual_zoom(image_size: tuple[int, ...]) -> float:
    """The zoom at which `PATCHES` cover an image."""
    return PATCH * math.sqrt(PATCHES / max(math.prod(image_size), 1))


def grid_of(image_size: tuple[int, ...], zoom: float) -> tuple[int, int]:
    """The rows and columns of patches for an image of `(width, height)`."""
    columns, rows = (max(round(side * zoom / PATCH), 1) for side in image_size)
    return rows, columns


def _tiles(patches: int, split: bool, side: int) -> Iterator[tuple[slice, slice]]:
    """Along one axis: each tile's pixels, and which of its patches to keep."""
    count = math.ceil(patches / (_TILE - 2 * _TILE_MARGIN)) if split else 1
    for tile in range(count):
        first, last = patches * tile // count, patches * (tile + 1) // count
        start, stop = max(first - _TILE_MARGIN, 0), min(last + _TILE_MARGIN, patches)
        yield slice(start * side, stop * side), slice(first - start, last - start)
