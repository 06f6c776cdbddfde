"""Make the bundled `person`: train it, make it quick to score, and calibrate it for that."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

import bridge
import dpm

INTERVAL = 3
LONGER = 0.06
MIN_CONFIDENCE = 0.28  # the best F1 in cross-validation
BETWEEN_LEVELS = 2 ** (-0.5 / INTERVAL)


def quick(model):
    """The model on a sparse pyramid, without the root's padding that its parts cannot reach."""
    return replace(model, interval=INTERVAL, padding=(5, 4), part_padding=model.padding)


def shrunk(image, folder):
    """A copy whose objects lie between the levels that the image's own do."""
    size = tuple(round(side * BETWEEN_LEVELS) for side in image.size)
    path = Path(folder, image.path.stem + ".ppm")
    Image.fromarray(dpm.load_image(image.path)).resize(size, Image.Resampling.BOX).save(path)
    scale = np.tile(np.divide(size, image.size), 2)
    return replace(image, path=path, size=size, xyxy=image.xyxy * scale)


def down_to_the_feet(image):
    """A copy whose upright objects are a little longer. Many people in VOC are hidden from the
    knees down, so a box that is right on average stops short of a pedestrian's feet."""
    width, height = (image.xyxy[:, 2:] - image.xyxy[:, :2]).T
    longer = image.xyxy + np.outer(LONGER * height * (height > 2 * width), [0, 0, 0, 1])
    return replace(image, xyxy=dpm.boxes.clip(longer, image.size))


def bundle(model, folds, dataset):
    with tempfile.TemporaryDirectory() as folder:

        def views(images):
            return [down_to_the_feet(x) for each in images for x in (each, shrunk(each, folder))]

        folds = [(quick(stand_in), views(images)) for stand_in, images in folds]
        model = bridge.calibrate(quick(model), dataset, folds=folds)
    return replace(
        model,
        calibration={**model.calibration, "min_confidence": np.array(MIN_CONFIDENCE)},
        provenance={**model.provenance, "dataset": "VOC2007", "split": "trainval"},
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a VOC2007 folder with all of trainval")
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    dataset = dpm.load_dataset(arguments.dataset, "trainval")
    dpm.save_model(bundle(*dpm.train(dataset, "person", report=print), dataset), arguments.out)


if __name__ == "__main__":
    main()
