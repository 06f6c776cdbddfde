"""Pieces that the figures share."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.typing import ColorType
from numpy.typing import ArrayLike, NDArray
from PIL import Image

from dpm.io.images import ImageLike, load_image

_MOST_PIXELS_A_SIDE = 800


def panel_grid(
    rows: int, columns: int, tallness: float, title: str, width: float = 3.0
) -> tuple[Figure, NDArray]:
    """A figure with a `title`, and its `rows` by `columns` of picture panels.

    Each panel is `width` inches wide and `tallness` times as tall.
    """
    height = width * float(np.clip(tallness, 0.3, 3)) + 0.45
    size = max(width * columns, 6), height * rows + 0.4
    figure = Figure(figsize=size, dpi=110, layout="constrained")
    figure.suptitle(title, parse_math=False)
    panels = figure.subplots(rows, columns, squeeze=False)
    for panel in panels.flat:
        panel.set_axis_off()
    return figure, panels


class Backdrop:
    """An image to draw on. It is kept small, but panels keep the coordinates of its own pixels."""

    def __init__(self, image: ImageLike) -> None:
        self._picture = Image.fromarray(load_image(image))
        self.width, self.height = self._picture.size
        self._picture.thumbnail((_MOST_PIXELS_A_SIDE, _MOST_PIXELS_A_SIDE))

    def show(self, panel: Axes, title: str, *, dim: bool = False) -> None:
        """Fill a panel with the image."""
        picture = self._picture.point(lambda value: value // 2) if dim else self._picture
        panel.imshow(np.asarray(picture), extent=(0, self.width, self.height, 0))
        self.frame(panel, title)

    def frame(self, panel: Axes, title: str) -> None:
        """Limit a panel to the image."""
        panel.set(xlim=(0, self.width), ylim=(self.height, 0))
        panel.set_title(title, fontsize="medium")


def outline(panel: Axes, xyxy: ArrayLike, colour: ColorType | NDArray, width: float = 1.5) -> None:
    """Draw the boxes `xyxy` on a panel, in one colour or one each, with lines of this width."""
    # matplotlib leaves out those of NaN.
    corners = np.reshape(xyxy, (-1, 4))[:, [[0, 1], [2, 1], [2, 3], [0, 3]]]
    shapes = PolyCollection(list(corners), facecolors="none", edgecolors=colour, linewidths=width)
    panel.add_collection(shapes, autolim=False)
