"""Histograms of oriented gradients, as the published models know them."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from PIL import Image

from dpm.arguments import Checked, check_count
from dpm.features.base import MAX_PIXELS, Cells, Features, Geometry, Photo, Spacing
from dpm.io.images import ImageLike, load_image
from dpm.kernels import kernels

DEFAULT_PIXELS = 4_000_000
"""A larger image is scaled down to this, unless `min_size` asks for smaller objects."""

MAX_SCALE = 8

UNSIGNED_ORIENTATIONS = slice(18, 27)
"""The channels that do not tell which side of an edge is the lighter."""


@dataclass(frozen=True)
class Hog(Features, Checked):
    """The pyramid of Felzenszwalb et al. A chain is one resize of the image and its halvings.

    Attributes:
        scale: by how much every image is scaled, for a class too small for the usual pyramid.
    """

    scale: Annotated[float, 0.01, MAX_SCALE] | None = None

    mirrored_channels = np.r_[9:-1:-1, 17:9:-1, 18, 26:18:-1, 29, 30, 27, 28, 31].tolist()

    def zoom(self, image_size: tuple[int, int]) -> float:
        most = MAX_PIXELS if self.scale else DEFAULT_PIXELS
        return min(self.scale or 1.0, math.sqrt(most / max(math.prod(image_size), 1)))

    def geometry(self, image_size: tuple[int, int], spacing: Spacing, zoom: float) -> Geometry:
        cell_size, interval, extra_octave = spacing
        ratio = 2 ** (1 / interval)
        steps = math.log(max(min(image_size) * zoom, 1.0) / (5 * cell_size)) / math.log(ratio)
        levels = interval * (1 + extra_octave) + max(1 + math.floor(steps), interval)
        octave, step = np.divmod(np.arange(levels), interval)
        sides = cell_size / (2.0 ** (1 + extra_octave - octave) / ratio**step * zoom)
        return Geometry(image_size, spacing, zoom, np.column_stack([sides, sides]), interval, 1)

    def chains(self, photo: Photo, geometry: Geometry) -> Callable[[int], list[Cells]]:
        pixels, zoom = photo.pixels, geometry.zoom
        if zoom != 1 and pixels.size:
            size = max(round(pixels.shape[1] * zoom), 1), max(round(pixels.shape[0] * zoom), 1)
            resample = Image.Resampling.BOX if zoom < 1 else Image.Resampling.BICUBIC
            pixels = np.asarray(Image.fromarray(pixels).resize(size, resample))
        planes = kernels.Planes(pixels)
        cell_size, interval, extra_octave = geometry.spacing
        first = [cell_size >> octave for octave in range(1 + extra_octave, -1, -1)]

        def chain(step: int) -> list[Cells]:
            halvings = range(step + len(first) * interval, len(geometry), interval)
            cells = [first] + [[cell_size]] * len(halvings)
            return kernels.chain_features(planes, 1 / (2 ** (1 / interval)) ** step, cells)

        return chain


HOG = Hog()


def hog(image: ImageLike, cell_size: int = 8) -> Cells:
    """The HOG features of Felzenszwalb et al. (2010), at one scale.

    Args:
        image: a path, a Pillow image or an RGB array.
        cell_size: a cell's side in pixels, from 2 to 64.

    Returns:
        `(rows, columns, 32)` numbers from 0 to 1. The outermost ring of cells only normalizes the
        rest, so cell `(0, 0)` starts one cell in from the image's corner.

    Example:
        >>> import numpy as np
        >>> hog(np.zeros((48, 64, 3), np.uint8)).shape
        (4, 6, 32)
    """
    check_count(cell_size, "cell_size", 2, 64)
    return kernels.chain_features(kernels.Planes(load_image(image)), 1, [[cell_size]])[0]


def mirror(cells: Cells) -> Cells:
    """Flip HOG left to right. For any model's features, use `model.features.mirror`.

    Args:
        cells: a filter, or a patch of features.

    Returns:
        What the mirrored image would have given.
    """
    return HOG.mirror(cells)
