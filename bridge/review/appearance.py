"""What boxes and photos look like. Colour matters most, because a HOG detector never saw it."""

from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from PIL import Image

import dpm
import submod
from bridge.review.photos import PhotoList
from dpm.boxes import Floats, clip
from dpm.features import UNSIGNED_ORIENTATIONS
from dpm.io import thumbnail

_SIDE, _CELL = 30, 6
_CELLS = _SIDE // _CELL
# Bins of log(red / green) and log(green / blue), which do not change with the light's strength.
_RED_EDGES, _BLUE_EDGES = [-0.1, 0.04, 0.15, 0.3, 0.55], [-0.15, 0.03, 0.15, 0.4]
_COLOURS = (len(_RED_EDGES) + 1) * (len(_BLUE_EDGES) + 1)
# The upper middle of the box, the lower middle, and the sides.
_REGION = np.full((_SIDE, _SIDE), 2)
_REGION[:12, 7:-7], _REGION[12:, 6:-6] = 0, 1
_REGION_PIXELS = np.bincount(_REGION.ravel()).repeat(_COLOURS)
_SHAPE_WEIGHT = 0.5
_WORKING_SIDE, _THUMBNAIL_SIDE = 1024, 96
_SAMPLE = 200

LENGTH = len(_REGION_PIXELS) + (_CELLS - 2) ** 2 * 9


def describe_boxes(pixels: NDArray[np.uint8], boxes: Floats) -> NDArray[np.float32]:
    """A row for each box: colour histograms of three regions, then coarse HOG orientations."""
    count = len(boxes)
    if not count:
        return np.empty((0, LENGTH), np.float32)
    factor = max(1, max(pixels.shape[:2]) // _WORKING_SIDE)
    picture = Image.fromarray(pixels).reduce(factor)
    crops = np.stack(
        [
            np.asarray(picture.resize((_SIDE, _SIDE), Image.Resampling.BOX, tuple(box)))
            for box in clip(boxes / factor, picture.size).tolist()
        ]
    )
    ratios = -np.diff(np.log(crops + np.float32(8)), axis=-1)
    red, blue = np.digitize(ratios[..., 0], _RED_EDGES), np.digitize(ratios[..., 1], _BLUE_EDGES)
    bins = _REGION * _COLOURS + red * (len(_BLUE_EDGES) + 1) + blue
    counts = [np.bincount(each.ravel(), minlength=len(_REGION_PIXELS)) for each in bins]
    # One pass over the crops in a column; cells on the seams are dropped.
    cells = dpm.hog(crops.reshape(-1, _SIDE, 3), _CELL)[..., UNSIGNED_ORIENTATIONS]
    shapes = cells[_CELLS * np.arange(count)[:, None] + np.arange(_CELLS - 2)].reshape(count, -1)
    return np.hstack([np.sqrt(counts / _REGION_PIXELS), _SHAPE_WEIGHT * shapes], dtype=np.float32)


def varied(photos: PhotoList, count: int) -> list[int]:
    """Photos that between them resemble all the others, by facility location on an even sample."""
    described = {}
    for index in np.linspace(0, len(photos) - 1, min(max(_SAMPLE, count), len(photos)), dtype=int):
        with suppress(dpm.InputError):
            picture = thumbnail(photos.file(index), _THUMBNAIL_SIDE)
            whole = np.array([[0.0, 0, *picture.size]])
            described[int(index)] = describe_boxes(np.asarray(picture), whole)[0]
    if not described:
        return []
    function = submod.FacilityLocation.from_points(np.array(list(described.values())))
    picks = submod.maximize(function, min(count, len(described))).indices
    return np.array(list(described))[picks].tolist()
