"""Varied crops of the training photos, so that a few boxes teach many sizes and lightings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageEnhance

from dpm.boxes import Floats, area, clip
from dpm.datasets import AnnotatedImage
from dpm.io.images import load_image

_SIDES = 18, 28  # a crop's least and greatest, in patches
_NEAR_AN_OBJECT = 0.75  # the share of the crops; the others lie anywhere
_SCALE, _ASPECT, _LIGHT = 1.8, 1.2, 1.35  # the most by which each varies, either way
_BLURRED = 0.25  # the share of crops that lose detail, as in a photo that was saved smaller
_TURNED = 0.4  # the share of crops that are turned on their side or upside down
_VISIBLE = 0.4  # an object of which a crop shows less is neither the class nor background


class Crop(NamedTuple):
    """A square of pixels, with the boxes of its objects and those to ignore, in its own pixels."""

    pixels: NDArray[np.uint8]
    objects: Floats
    ignored: Floats
    photo: int


def crop_side(sides: Floats) -> int:
    """In patches: enough for most objects of these `(width, height)`, and their surroundings."""
    return int(np.clip(2 * np.quantile(sides.max(axis=1), 0.75), *_SIDES))


def draw_crops(
    images: Sequence[AnnotatedImage],
    zooms: Sequence[float],
    side: int,
    count: int,
    random: np.random.Generator,
) -> Iterator[Crop]:
    """`count` crops of `side` pixels. Each image is scaled by about its zoom, and read once."""
    objects = np.array([image.required.sum() for image in images])
    weights = np.sqrt(objects) + 0.3
    counts = random.multinomial(count, weights / weights.sum())
    for photo in np.flatnonzero(counts).tolist():
        picture = Image.fromarray(load_image(images[photo].path))
        for _ in range(counts[photo]):
            view, boxes = _view(picture, images[photo], zooms[photo], side, random)
            turned = random.random() < _TURNED
            pixels, boxes = _mirrored(np.asarray(_relit(view, random)), boxes, turned, random)
            shown = clip(boxes, (side, side))
            whole = images[photo].required & (area(shown) >= _VISIBLE * area(boxes))
            yield Crop(pixels, shown[whole], shown[~whole & (area(shown) > 0)], photo)


def _factor(most: float, random: np.random.Generator) -> float:
    return most ** random.uniform(-1, 1)


def _view(
    picture: Image.Image, image: AnnotatedImage, zoom: float, side: int, random: np.random.Generator
) -> tuple[Image.Image, Floats]:
    """A scaled part of the picture, and all the image's boxes in that part's pixels."""
    scale = zoom * _factor(_SCALE, random) * _factor(_ASPECT, random) ** np.array([0.5, -0.5])
    size, objects = np.array(picture.size), image.xyxy[image.required]
    shown = np.clip(np.floor(size * scale), 1, side).astype(int)
    extent = np.minimum(shown / scale, size)
    centre = random.random(2) * size
    if len(objects) and random.random() < _NEAR_AN_OBJECT:
        box = random.choice(objects)
        room = np.maximum(extent - (box[2:] - box[:2]), 0)
        centre = (box[:2] + box[2:]) / 2 + random.uniform(-0.5, 0.5, 2) * room
    corner = np.clip(centre - extent / 2, 0, size - extent)
    region = *corner.tolist(), *np.minimum(corner + extent, size).tolist()
    part = picture.resize(shown.tolist(), Image.Resampling.BICUBIC, region)
    if random.random() < _BLURRED:
        coarse = np.ceil(np.minimum(extent, shown) / random.uniform(1.3, 2.2)).astype(int)
        part = part.resize(coarse.tolist()).resize(part.size)
    view = Image.new("RGB", (side, side), part.resize((1, 1)).getpixel((0, 0)))
    place = random.integers(side - shown + 1)
    view.paste(part, tuple(place.tolist()))
    return view, (image.xyxy - np.tile(corner, 2)) * np.tile(scale, 2) + np.tile(place, 2)


def _relit(view: Image.Image, random: np.random.Generator) -> Image.Image:
    for change in (ImageEnhance.Brightness, ImageEnhance.Contrast, ImageEnhance.Color):
        view = change(view).enhance(_factor(_LIGHT, random))
    return view


def _mirrored(
    pixels: NDArray[np.uint8], boxes: Floats, turned: bool, random: np.random.Generator
) -> tuple[NDArray[np.uint8], Floats]:
    """Half are mirrored. One that is `turned` also makes one, two or three quarter turns."""
    side = len(pixels)
    if random.random() < 0.5:
        pixels, boxes = pixels[:, ::-1], boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [side, 0] * 2
    for _ in range(random.integers(1, 4) if turned else 0):
        pixels, boxes = np.rot90(pixels), boxes[:, [1, 2, 3, 0]] * [1, -1, 1, -1] + [0, side] * 2
    return pixels, boxes
