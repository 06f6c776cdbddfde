"""From a file's shapes, labels and flags to the objects of an image as it is shown."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from dpm.datasets import AnnotatedImage, Annotation
from dpm.errors import InputError, some, warn
from dpm.io.fields import corners, finite_number
from dpm.io.images import MAX_PIXELS, read_header

#: The greatest coordinate that is taken for a share of the image. Boxes may stick out a little.
MAX_SHARE = 1.5


def around(x: float, y: float, across: float, down: float) -> Sequence[float]:
    """The box that reaches `across` and `down` from the centre `x y`, both ways."""
    return corners([x - across, y - down, x + across, y + down])


def ellipse(x: float, y: float, across: float, down: float, degrees: float) -> Sequence[float]:
    """The box around the ellipse with that centre and those radii, turned about its centre."""
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return around(x, y, math.hypot(across * cos, down * sin), math.hypot(across * sin, down * cos))


def bounds(values: Iterable[object]) -> Sequence[float]:
    """The box around the points `x y x y ...`."""
    numbers = list(map(finite_number, values))
    xs, ys = numbers[::2], numbers[1::2]
    return corners([min(xs), min(ys), max(xs), max(ys)])


def rotated(
    box: Sequence[float], degrees: float, pivot: Sequence[float] | None = None
) -> Sequence[float]:
    """The box around `box` turned clockwise about `pivot`, by default its centre."""
    if not degrees:
        return box
    x1, y1, x2, y2 = box
    origin = complex(*pivot) if pivot else complex(x1 + x2, y1 + y2) / 2
    turn = complex(math.cos(math.radians(degrees)), math.sin(math.radians(degrees)))
    points = (origin + (complex(x, y) - origin) * turn for x in (x1, x2) for y in (y1, y2))
    return bounds(value for point in points for value in (point.real, point.imag))


def warn_of_shapes(place: Path, unread: Sequence[tuple[str, str]]) -> None:
    """Say which shapes were left out, given the image and the kind of each."""
    if unread:
        images, kinds = (some(sorted(set(column))) for column in zip(*unread, strict=True))
        warn(
            f"{place}: left out the shapes without a box or a label in {images}; "
            f"these give no box: {kinds}"
        )


def as_label(value: object) -> str:
    """The name of a class, without the spaces that were typed around it."""
    if value is None or not (label := str(value).strip()):
        raise InputError("a class has no name")
    return label


def as_flag(value: object) -> bool:
    """A flag such as `difficult`, which is off if it is absent or blank."""
    text = str(value or "").strip().lower()
    if text in ("", "unspecified", "false", "no", "true", "yes"):
        return text in ("true", "yes")
    return finite_number(text) > 0


def check_in_pixels(boxes: NDArray[np.float64]) -> None:
    """Refuse boxes that are shares of the image's size, since nothing would ever match them."""
    if boxes.max(initial=0) <= MAX_SHARE and (boxes % 1).any():
        raise InputError("its boxes are shares of the image's size; they must be in pixels")


def annotate(
    path: Path,
    id: int | str,
    objects: Iterable[Annotation],
    stated_size: Iterable[object] = (),
    *,
    as_shown: bool = False,
) -> AnnotatedImage:
    """Put objects in the frame of the image as shown, given the size that their file states.

    An image that is absent or unreadable is only an error once its pixels are needed, provided
    that its size is stated: results can be scored against annotations alone. With `as_shown`,
    the boxes were drawn on the turned image, even if the stated size is the stored one.
    """
    sides = [round(finite_number(side or 0)) for side in stated_size]
    stated = sides if sides and min(sides) > 0 and max(sides) <= MAX_PIXELS else None
    try:
        size, orientation = read_header(path)
    except InputError:
        if stated is None:
            raise
        size, orientation = (stated[0], stated[1]), 1
    image = AnnotatedImage.of(path, id, size, objects)
    if stated is None or tuple(stated) == size or (as_shown and tuple(stated) == size[::-1]):
        return image
    unit = image.xyxy / np.tile(stated, 2)
    if _same_shape(stated, size):
        return replace(image, xyxy=unit * np.tile(size, 2))
    if orientation in (5, 6, 7, 8) and _same_shape(stated[::-1], size):
        return replace(image, xyxy=_turn(unit, orientation) * np.tile(size, 2))
    raise InputError(
        f"{path} is {size[0]} x {size[1]}, but was annotated as {stated[0]} x {stated[1]}"
    )


def _same_shape(a: Sequence[int], b: Sequence[int]) -> bool:
    """Whether one size is the other scaled, up to a pixel of rounding."""
    return abs(a[0] * b[1] - a[1] * b[0]) <= max(*a, *b)


def _turn(unit: NDArray[np.float64], orientation: int) -> NDArray[np.float64]:
    """Take boxes in the unit square from the stored frame to that of a sideways EXIF turn."""
    turned = unit[:, [1, 0, 3, 2]]
    if orientation in (6, 7):
        turned[:, [0, 2]] = 1 - turned[:, [2, 0]]
    if orientation in (7, 8):
        turned[:, [1, 3]] = 1 - turned[:, [3, 1]]
    return turned
