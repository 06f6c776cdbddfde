"""The AP of a few-box model on its test photos, at half their size, and pasted into a mosaic.

    python -m benchmarks.few_boxes.scale DATA [TASK...]

The first nine test photos of each task are used. The last row is a model that is trained on one
tile of tree crowns, on the mosaic that the tile was cut from.
"""

import math
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import bridge
import dpm
from benchmarks.measuring import row, table

SIDE = 3  # photos along a side of the mosaic


def trained(folder):
    photos = dpm.load_dataset(folder)
    return dpm.train(photos, *photos.labels, features="dinov2").model


def ap(model, images):
    detector = bridge.Detector(model, min_confidence=-math.inf)
    found = [detector.detect(image.path) for image in images]
    return f"{dpm.evaluate(dpm.Dataset(images), found, model.label).ap:.2f}"


def halved(image, folder):
    picture = Image.fromarray(dpm.load_image(image.path)).reduce(2)
    picture.save(path := Path(folder, f"{image.path.stem}.png"))
    return replace(image, path=path, size=picture.size, xyxy=image.xyxy / 2)


def mosaic(images, folder):
    cell = np.max([image.size for image in images], axis=0)
    picture, objects = Image.new("RGB", tuple(SIDE * cell)), []
    for place, image in enumerate(images):
        corner = cell * divmod(place, SIDE)
        picture.paste(Image.fromarray(dpm.load_image(image.path)), tuple(corner))
        objects += [dpm.Annotation(o.label, o.xyxy + np.tile(corner, 2)) for o in image.objects]
    picture.save(path := Path(folder, "mosaic.png"))
    return dpm.AnnotatedImage.of(path, "mosaic", picture.size, objects)


def main(data, *tasks):
    table("Task", "As they are", "Half the size", "Mosaic")
    for task in tasks or ("bolts", "circuit-defects", "red-cells", "signs", "steel-scratches"):
        model = trained(Path(data, "trades", task, "train"))
        photos = list(dpm.load_dataset(Path(data, "trades", task, "test")))[: SIDE**2]
        with tempfile.TemporaryDirectory() as folder:
            sets = photos, [halved(each, folder) for each in photos], [mosaic(photos, folder)]
            row(task, *(ap(model, images) for images in sets))
    tile, whole = (Path(data, "tree_crowns", name) for name in ("tile", "mosaic"))
    model = trained(tile)
    row("tree crowns", ap(model, dpm.load_dataset(tile)), "", ap(model, dpm.load_dataset(whole)))


if __name__ == "__main__":
    main(*sys.argv[1:])
