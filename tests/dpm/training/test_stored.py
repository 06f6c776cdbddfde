"""A checkpoint that release 0.1.0 wrote resumes in this one. Never write that file again."""

import shutil
from pathlib import Path

import numpy as np
from PIL import Image

import dpm
from dpm.training.checkpoint import Checkpoint

STORED = Path(__file__).parents[1] / "stored/checkpoint_v1.npz"
SETTINGS = dpm.TrainingSettings(parts=1, rounds=1, seed=3)


def frames(folder):
    """Whole numbers and uncompressed files, so that the images are the same on any machine."""
    images = []
    for number in range(10):
        x, y = 8 + 3 * number, 20 - number
        pixels = np.zeros((96, 112), np.uint8)
        pixels[y : y + 56, x : x + 56] = 250
        pixels[y + 6 : y + 50, x + 6 : x + 40 + number] = 60
        Image.fromarray(pixels).save(path := folder / f"{number}.pgm")
        frame = dpm.Annotation("frame", [x, y, x + 56, y + 56])
        images.append(dpm.AnnotatedImage.of(path, number, (112, 96), [frame]))
    return dpm.Dataset(images)


def test_a_checkpoint_of_version_1_resumes_whole(tmp_path):
    checkpoint, lines = Checkpoint(tmp_path), []
    shutil.copy(STORED, checkpoint.path)
    model, folds = dpm.train(
        frames(tmp_path), "frame", SETTINGS, checkpoint=tmp_path, workers=1, report=lines.append
    )
    assert lines[1] == "resuming after step 7 of 8"
    assert lines[2].startswith("[8/8] boxes")
    cache = checkpoint.load({}, 10**7).cache
    with np.load(STORED) as stored:
        for name in ("image", "site", "pair", "cells", "extras"):
            np.testing.assert_array_equal(cache.arrays()[name], stored[name])
        rows = [stored["weights"][0], *stored["folds"][:, 0]]
    for each, row in zip([model, *(stand_in for stand_in, _ in folds)], rows, strict=True):
        root, part = each.components[0].parts
        weights = np.r_[each.filters[root.content].ravel(), each.filters[part.content].ravel()]
        np.testing.assert_array_equal(weights, row[:-6].astype(np.float32))
        assert [*part.deformation, each.components[0].bias[2]] == [*row[-6:-2], row[-1]]
        assert (each.components[0].size, part.anchor) == ((7, 7), (8, 0))
    assert [[image.id for image in images] for _, images in folds] == [
        [4, 9],
        [6, 7],
        [0, 5],
        [2, 3],
        [1, 8],
    ]
