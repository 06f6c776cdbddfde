"""Make the bundled `person`: train it, make it quick to score, and calibrate it for that.

The copies of the images that it is calibrated on take 7 GB of temporary files.
"""

import argparse
import math
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

import bridge
import dpm
from recipes.review_policy import fit_weights, save_weights, score_cases

RECIPE = "python -m recipes.bundle VOC2007 person.npz"
ORIGIN = {"dataset": "VOC2007", "split": "trainval", "recipe": RECIPE}

INTERVAL = 3
THRESHOLD = -1.1  # weaker votes take time, and add nothing
LONGER = 0.06
MIN_CONFIDENCE = 0.3  # the best F1 in cross-validation
VIEWS = 4
ONLY_LARGE = 0, 2  # one twin of each of the two wider pairs of components


def quick(model):
    """The model on a sparse pyramid, with four of its six components in the finest octave, where
    most of the work is, and without the root's padding that its parts cannot reach."""
    components = [
        replace(each, bias=(-math.inf, -math.inf, each.bias[2])) if index in ONLY_LARGE else each
        for index, each in enumerate(model.components)
    ]
    margins = {"padding": (5, 4), "part_padding": model.padding}
    return replace(model, components=components, interval=INTERVAL, threshold=THRESHOLD, **margins)


def views(image, folder):
    """The image, and smaller copies that lie between its levels. Every second one is mirrored."""
    yield image
    picture = Image.fromarray(dpm.load_image(image.path))
    for view in range(1, VIEWS):
        size = tuple(round(side * 2 ** (-view / VIEWS / INTERVAL)) for side in image.size)
        copy = picture.resize(size, Image.Resampling.BOX)
        xyxy = image.xyxy * np.tile(np.divide(size, image.size), 2)
        if view % 2:
            copy = ImageOps.mirror(copy)
            xyxy[:, [0, 2]] = size[0] - xyxy[:, [2, 0]]
        copy.save(path := Path(folder, f"{image.path.stem}_{view}.ppm"))
        yield replace(image, path=path, size=size, xyxy=xyxy)


def down_to_the_feet(image):
    """A copy whose upright objects are a little longer. Many people in VOC are hidden from the
    knees down, so a box that is right on average stops short of a pedestrian's feet."""
    width, height = (image.xyxy[:, 2:] - image.xyxy[:, :2]).T
    longer = image.xyxy + np.outer(LONGER * height * (height > 2 * width), [0, 0, 0, 1])
    return replace(image, xyxy=dpm.boxes.clip(longer, image.size))


def bundle(model, folds, dataset):
    with tempfile.TemporaryDirectory() as folder:
        folds = [
            (
                quick(fold_model),
                [down_to_the_feet(v) for each in images for v in views(each, folder)],
            )
            for fold_model, images in folds
        ]
        model = bridge.calibrate(quick(model), dataset, folds=folds)
    return replace(
        model,
        calibration={**model.calibration, "min_confidence": np.array(MIN_CONFIDENCE)},
        provenance={**model.provenance, **ORIGIN},
    )


def review_weights(model, folds):
    """The review policy's networks, from the picks of fold models in images that they never saw."""
    cases = []
    for fold_model, images in folds:
        calibrated = replace(quick(fold_model), calibration=model.calibration)
        cases += score_cases(bridge.Detector(calibrated), images)
    return fit_weights(cases, one_class=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path, help="a VOC2007 folder with all of trainval")
    parser.add_argument("out", type=Path)
    parser.add_argument("--checkpoint", type=Path, help="a folder in which to keep the training")
    parser.add_argument("--review-weights", type=Path, help="also fit the review policy, into this")
    arguments = parser.parse_args()
    dataset = dpm.load_dataset(arguments.dataset, "trainval")
    settings = dpm.TrainingSettings(quick=True)
    trained = dpm.train(dataset, "person", settings, checkpoint=arguments.checkpoint, report=print)
    dpm.save_model(model := bundle(*trained, dataset), arguments.out)
    if path := arguments.review_weights:
        recipe = f"{RECIPE} --review-weights {path.name}"
        save_weights(review_weights(model, trained.folds), path, recipe)


if __name__ == "__main__":
    main()
