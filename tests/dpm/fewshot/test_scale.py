"""Images that are larger or smaller than the training photos."""

import numpy as np
import pytest
from PIL import Image

import bridge
import dpm
from dpm.boxes import iou
from dpm.fewshot.views import blocks
from tests.dpm.training.spots import backbone, spots


@pytest.fixture(scope="module")
def detector(tmp_path_factory):
    photos = spots(tmp_path_factory.mktemp("spots"), 3, seed=0)
    return bridge.Detector(dpm.fit(photos, "red", backbone(memory=0)))


def finds_each_once(found, truth):
    return len(found) == len(truth) and iou(truth, found.xyxy).max(axis=1).min() > 0.6


def test_each_object_of_a_mosaic_is_found_once_even_on_a_seam(detector, tmp_path):
    photos = spots(tmp_path, 25, seed=1)
    tiles = [dpm.load_image(photo.path) for photo in photos]
    mosaic = np.vstack([np.hstack(tiles[row : row + 5]) for row in range(0, 25, 5)])
    corners = np.tile(np.indices((5, 5)).T.reshape(-1, 2) * photos[0].size, 2)
    truth = np.vstack([p.only("red").xyxy + at for p, at in zip(photos, corners, strict=True)])
    cores = [core for _, core in blocks(mosaic.shape[1::-1], detector.models[0].pixel_zoom, 0, 0)]
    assert ((dpm.boxes.intersection(truth, np.array(cores)) > 0).sum(axis=1) > 1).any()
    assert finds_each_once(detector.detect(mosaic), truth)


@pytest.mark.parametrize("factor", [0.5, 3])
def test_the_same_scene_is_found_when_saved_at_another_size(detector, tmp_path, factor):
    (photo,) = spots(tmp_path, 1, seed=1)
    resized = Image.open(photo.path).resize([round(factor * side) for side in photo.size])
    assert finds_each_once(detector.detect(resized), factor * photo.only("red").xyxy)


def test_the_blocks_of_a_large_image_are_bounded_and_their_cores_cover_it_once():
    regions, cores = map(np.array, zip(*blocks((10_000, 7_000), 1, 768, 8), strict=True))
    assert (regions[:, 2:] - regions[:, :2]).max() < 1_600
    shared = dpm.boxes.intersection(cores, cores)
    assert shared.sum() == pytest.approx(np.trace(shared)) == pytest.approx(10_000 * 7_000)
