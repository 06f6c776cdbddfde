"""A network that describes patches: run in tiles where a photo needs many, and remembered."""

import hashlib
import math
import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from dpm.arguments import check_count, check_number, check_type
from dpm.boxes import as_boxes
from dpm.errors import InputError
from dpm.fewshot.patches import Grid, Patches, unit
from dpm.fewshot.pooling import integral_image, pooled
from dpm.fewshot.pretrained import APPEARANCE_WIDTH, Pretrained, shipped_weights
from dpm.fewshot.tiles import TILING, Tiling, run_in_tiles
from dpm.io.documents import reading
from dpm.io.files import StrPath, atomic_write
from dpm.io.images import ImageLike, load_image

PATCH = 14
"""The side of a patch at zoom 1, in the image's pixels."""

PATCHES = 768
"""How many patches cover a photo, unless its objects are small."""

MAX_WIDTH = 2048
KEPT_FILES = f"{'[0-9a-f]' * 32}.npy"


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
        self.pretrained: Pretrained = shipped_weights()
        self.__setstate__({})

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._kept: OrderedDict[str, Patches] = OrderedDict()
        self._keys: dict[Hashable, str] = {}
        self._bytes = 0
        self._keeping, self._running = threading.Lock(), threading.Lock()

    def on(self, device: Any) -> Self:
        """This backbone on a `device`. A function of your own chooses its own."""
        return self

    def describe(self, image: ImageLike, boxes: ArrayLike | None = None) -> NDArray[np.float32]:
        """A vector of length 1 for a whole `image`, or a row for each of some `boxes` in it.

        Things that look alike have close ones.
        """
        pixels = load_image(image)
        size = pixels.shape[1::-1]
        grid = grid_of(size, usual_zoom(size))
        vectors = self.patches(pixels, grid).vectors
        if boxes is None:
            return unit(vectors.mean(axis=(0, 1)))
        return pooled(
            integral_image(vectors), as_boxes(boxes) * np.tile(grid[::-1], 2) / (size * 2)
        )

    def layers(
        self, pixels: NDArray[np.uint8], grid: tuple[int, int], tiling: Tiling = TILING
    ) -> Any:
        """The network's output for `pixels` scaled to a `grid` of patches, run by `tiling`."""
        size = grid[1] * self.patch, grid[0] * self.patch
        scaled = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BICUBIC))
        with self._running:
            return run_in_tiles(self._run, scaled, self.patch, tiling, self._batch())

    def last_layer(self, layers: Any) -> NDArray[Any]:
        """The part of the `layers` that patches are compared by."""
        return layers

    def patches(
        self, pixels: NDArray[np.uint8], grid: tuple[int, int], tiling: Tiling = TILING
    ) -> Patches:
        """The `grid` of patches of some `pixels`, by `tiling`; from memory or disk if there."""
        key = self._key(pixels, grid, tiling) if self.memory or self.folder else ""
        return self._kept_patches(pixels, grid, tiling, key).astype(np.float32)

    def patches_from(self, vectors: NDArray[Any], pixels: NDArray[np.uint8]) -> Patches:
        """The patches of some `pixels` whose `last_layer` is `vectors`."""
        return Patches.of(self.standardized(vectors.astype(np.float32)), Image.fromarray(pixels))

    def file_patches(self, path: Path, grid: tuple[int, int]) -> Patches:
        """The patches of the photo at `path`. While they are kept, it is not even decoded."""
        with reading(path):
            file = path, path.stat().st_mtime_ns, path.stat().st_size, grid
        patches = self._recalled(self._keys.get(file, ""))
        if patches is None:
            pixels = load_image(path)
            self._keys[file] = self._key(pixels, grid, TILING)
            patches = self._kept_patches(pixels, grid, TILING, self._keys[file])
        return patches.astype(np.float32)

    def standardized(self, vectors: Grid) -> Grid:
        """The function's `vectors` as they are compared."""
        return vectors

    def appearance(self, vectors: Grid) -> Grid:
        """What the pretrained head may know of each patch's appearance: only DINOv2's."""
        return np.zeros((*vectors.shape[:2], APPEARANCE_WIDTH), np.float32)

    def variances(self, width: int) -> NDArray[np.float32]:
        """Of each of a unit vector's `width` numbers, over photos in general."""
        return np.full(width, 1 / width, np.float32)

    def _key(self, pixels: NDArray[np.uint8], grid: tuple[int, int], tiling: Tiling) -> str:
        cuts = () if math.prod(grid) <= tiling.whole else tiling
        digest = hashlib.sha256(ascii((self.name, pixels.shape, grid, *cuts)).encode())
        digest.update(np.ascontiguousarray(pixels).data)
        return digest.hexdigest()[:32]

    def _recalled(self, key: str) -> Patches | None:
        with self._keeping:
            if key in self._kept:
                self._kept.move_to_end(key)
            return self._kept.get(key)

    def _kept_patches(
        self, pixels: NDArray[np.uint8], grid: tuple[int, int], tiling: Tiling, key: str
    ) -> Patches:
        if (kept := self._recalled(key)) is not None:
            return kept
        patches = self.patches_from(self._stored_vectors(pixels, grid, tiling, key), pixels)
        if not self.memory:
            return patches
        patches = patches.astype(np.float16)
        with self._keeping:
            if self._kept.setdefault(key, patches) is patches:
                self._bytes += sum(array.nbytes for array in patches)
            while self._bytes > self.memory * 1e9:
                self._bytes -= sum(array.nbytes for array in self._kept.popitem(last=False)[1])
        return patches

    def _stored_vectors(
        self, pixels: NDArray[np.uint8], grid: tuple[int, int], tiling: Tiling, key: str
    ) -> NDArray[Any]:
        if self.folder:
            with suppress(OSError, ValueError, EOFError):  # if missing or damaged, it is made again
                return np.load(self.folder / f"{key}.npy")
        vectors = self.last_layer(self.layers(pixels, grid, tiling))
        if self.folder:
            with atomic_write(self.folder / f"{key}.npy") as file:
                np.save(file, vectors)
        return vectors

    def _batch(self) -> int:
        return 1

    def _run(self, tiles: NDArray[np.uint8]) -> Any:
        (pixels,) = tiles
        vectors = np.asarray(self.function(pixels))
        rows, columns = (side // self.patch for side in pixels.shape[:2])
        if vectors.shape[:-1] != (rows, columns) or not 1 <= vectors.shape[2] <= MAX_WIDTH:
            raise InputError(
                f"backbone {self.name!r} gave shape {vectors.shape} for {pixels.shape} pixels; "
                f"with patch={self.patch} it must be ({rows}, {columns}, n), n up to {MAX_WIDTH}"
            )
        if not np.isfinite(vectors).all():
            raise InputError(f"backbone {self.name!r} gave numbers that are not finite")
        return vectors[None]


def usual_zoom(image_size: tuple[int, ...]) -> float:
    """The zoom at which `PATCHES` cover an image."""
    return PATCH * math.sqrt(PATCHES / max(math.prod(image_size), 1))


def grid_of(image_size: tuple[int, ...], zoom: float) -> tuple[int, int]:
    """The rows and columns of patches for an image of `(width, height)`."""
    columns, rows = (max(round(side * zoom / PATCH), 1) for side in image_size)
    return rows, columns
