"""A drawn Petri dish, to count in."""

import numpy as np
from PIL import Image, ImageDraw, ImageFilter


def dish(count=20, side=300):
    """The pixels, and the boxes of its colonies."""
    random, centres = np.random.default_rng(0), []
    while len(centres) < count:
        centre = random.uniform(0, side, 2)
        apart = all(np.hypot(*(centre - other)) > 34 for other in centres)
        if apart and np.hypot(*(centre - side / 2)) < side / 2 - 28:
            centres.append(centre)
    radii = random.uniform(10, 13, (count, 1))
    boxes = np.hstack([centres - radii, centres + radii]).round()
    picture = Image.new("RGB", (side, side), (36, 36, 42))
    pen = ImageDraw.Draw(picture)
    pen.ellipse([4, 4, side - 4, side - 4], (150, 96, 44), (190, 180, 165), 4)
    for box in boxes:
        pen.ellipse(box.tolist(), (232, 218, 176), (205, 180, 125), 2)
    blurred = np.asarray(picture.filter(ImageFilter.GaussianBlur(0.8)))
    return (blurred + random.normal(0, 2, blurred.shape)).clip(0, 255).astype(np.uint8), boxes
