"""Drawn datasets: a figure made of four marks that each wander, among look-alikes."""

import numpy as np
from PIL import Image, ImageDraw

import dpm

SIDE = 176
MARKS = ("ring", "cross", "triangle", "bars")


def draw_mark(pen, mark, x, y, radius, colour):
    left, top, right, bottom = x - radius, y - radius, x + radius, y + radius
    style = {"fill": colour, "width": 2}
    if mark == "ring":
        pen.ellipse((left, top, right, bottom), outline=colour, width=2)
    elif mark == "cross":
        pen.line((left, top, right, bottom), **style)
        pen.line((left, bottom, right, top), **style)
    elif mark == "triangle":
        pen.line((left, bottom, x, top, right, bottom, left, bottom), **style)
    else:
        for row in (top, y, bottom):
            pen.line((left, row, right, row), **style)


def draw_figure(pen, random, marks, corner, side):
    """Four marks, each somewhere near the middle of its quarter of the box."""
    homes = np.array([(0.25, 0.25), (0.75, 0.25), (0.25, 0.75), (0.75, 0.75)])
    if random.random() < 0.5:
        homes[:, 0] = 1 - homes[:, 0]
    places = corner + side * (homes + random.uniform(-0.14, 0.14, homes.shape))
    for mark, (x, y) in zip(marks, places, strict=True):
        draw_mark(pen, mark, x, y, 0.09 * side, int(random.integers(170, 256)))


def shapes(folder, count, seed):
    """Every image holds one `figure`, and beside it a look-alike with one mark wrong."""
    folder.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    images = []
    for index in range(count):
        picture = Image.fromarray(random.normal(90, 10, (SIDE * 5 // 8, SIDE)).astype(np.uint8))
        pen = ImageDraw.Draw(picture)
        wrong, slot = list(MARKS), random.integers(4)
        wrong[slot] = MARKS[(slot + random.integers(1, 4)) % 4]
        for marks, half in zip((wrong, MARKS), random.permutation(2), strict=True):
            side = random.uniform(64, 80)
            room = np.array([SIDE / 2, picture.height]) - side
            corner = random.random(2) * room + (half * SIDE / 2, 0)
            draw_figure(pen, random, marks, corner, side)
        path = folder / f"{index:03}.png"
        picture.save(path, compress_level=1)
        figure = dpm.Annotation("figure", [*corner, *(corner + side)])
        images.append(dpm.AnnotatedImage.of(path, index, picture.size, [figure]))
    return dpm.Dataset(images)
