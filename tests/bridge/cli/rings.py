"""Photos of a drawn ring, and a one-filter model that finds it."""

import numpy as np
from click.testing import CliRunner
from PIL import Image, ImageDraw

import dpm
from bridge.cli import main

SIDE = 64
RING = ["--model", "ring.npz", "--method", "nms"]


def ring_box(number):
    x, y = 16 + 8 * (number % 9), 16 + 8 * (number % 4)
    return [x, y, x + SIDE, y + SIDE]


def ring_photo(number):
    photo = Image.new("RGB", (176, 128))
    ImageDraw.Draw(photo).ellipse(ring_box(number), outline="white", width=8)
    return photo


def ring_model(label="ring"):
    cells = dpm.hog(ring_photo(0))[1:9, 1:9]
    weights = cells - cells.mean()
    return dpm.Model(
        label=label,
        filters=(weights / (weights * cells).sum(),),
        components=(dpm.Component((dpm.Part(0),), size=(8, 8)),),
        threshold=0.6,
        padding=(2, 2),
        interval=2,
    )


def lay_out_rings(folder, count=3):
    """`ring.npz`, and `photos/` with images numbered from 10. Returns their annotations."""
    dpm.save_model(ring_model(), folder / "ring.npz")
    (folder / "photos").mkdir()
    images = []
    for number in range(10, 10 + count):
        path = folder / f"photos/{number}.png"
        ring_photo(number).save(path)
        ring = dpm.Annotation("ring", ring_box(number))
        images.append(dpm.AnnotatedImage.of(path, 100 * number, (176, 128), [ring]))
    return dpm.Dataset(images, {"ring": 5, "square": 6})


def is_ring(entry, number):
    return np.allclose(entry["bbox"], [*ring_box(number)[:2], SIDE, SIDE], atol=1)


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
