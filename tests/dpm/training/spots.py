"""Coloured spots, and a backbone that sees colour: learned features without a network."""

import numpy as np
from PIL import Image, ImageDraw

import dpm

COLOURS = {"red": (210, 50, 40), "blue": (50, 70, 210)}


def colours(pixels):
    patches = pixels.reshape(len(pixels) // 4, 4, -1, 4, 3).mean(axis=(1, 3)) - 128
    return np.dstack([patches, np.full(patches.shape[:2], 40)])


class Counting:
    def __init__(self):
        self.calls = 0

    def __call__(self, pixels):
        self.calls += 1
        return colours(pixels)


def backbone(function=colours, **options):
    return dpm.Backbone(function, "colours", patch=4, **options)


def spots(folder, count, seed, size=(256, 192), side=36):
    """Two spots of each colour in every photo."""
    folder.mkdir(parents=True, exist_ok=True)
    random, images = np.random.default_rng(seed), []
    for index in range(count):
        picture = Image.new("RGB", size, (120, 140, 120))
        objects = []
        for label, place in zip([*COLOURS] * 2, random.permutation(6), strict=False):
            sides = side * random.uniform(0.85, 1.15, 2)
            room = np.divide(size, (3, 2))
            corner = room * divmod(place, 2) + random.random(2) * (room - sides)
            objects.append(dpm.Annotation(label, [*corner, *(corner + sides)]))
            ImageDraw.Draw(picture).ellipse(objects[-1].xyxy, COLOURS[label])
        picture.save(path := folder / f"{seed}_{index}.png", compress_level=1)
        images.append(dpm.AnnotatedImage.of(path, path.stem, size, objects))
    return dpm.Dataset(images)
