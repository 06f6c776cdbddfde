"""A drawn photo to count in: round colonies among green rods."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def dish(colonies=22, rods=8, seed=0):
    """The photo, the boxes of its colonies and those of its rods."""
    rng = np.random.default_rng(seed)
    ground = rng.normal((150, 60, 55), 4, (300, 420, 3)).astype(np.uint8)
    canvas = ImageDraw.Draw(photo := Image.fromarray(ground))
    places = rng.permutation([(x, y) for x in range(30, 420, 60) for y in range(30, 300, 60)])
    centres = places[: colonies + rods] + rng.uniform(-7, 7, (colonies + rods, 2))
    halves = np.vstack([rng.uniform(16, 21, (colonies, 1)) * [1, 1], np.tile([21, 9], (rods, 1))])
    boxes = np.hstack([centres - halves, centres + halves]).round()
    for box in boxes[:colonies]:
        canvas.ellipse(box.tolist(), (235, 225, 190), (200, 180, 140), 3)
    for box in boxes[colonies:]:
        canvas.rectangle(box.tolist(), (40, 120, 70))
    return photo.filter(ImageFilter.GaussianBlur(0.7)), boxes[:colonies], boxes[colonies:]
