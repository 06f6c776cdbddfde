"""The upright box around an ellipse, a polygon or a turned rectangle."""

import math
from collections.abc import Iterable, Sequence

from dpm.io.fields import corners, finite_number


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
