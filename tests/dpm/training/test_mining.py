"""Searching images, and the first guesses."""

import numpy as np
import pytest
from PIL import Image

import dpm
from dpm.boxes import area, clip, intersection, iou
from dpm.training import initialization
from dpm.training.cache import Cache, Examples
from dpm.training.finishing import Sightings, fit_boxes_and_threshold
from dpm.training.mining import (
    LEAST_VISIBLE,
    NEGATIVE_OVERLAP,
    POSITIVE_OVERLAP,
    Sample,
    SampleScores,
    mine,
    scanner_for,
)
from dpm.training.shape import FeatureRows, Shape, as_bytes

SHAPE = Shape(8, ((8, 7), (6, 9)), (((0, 1), (9, 8)), ((2, 0), (6, 11))))


@pytest.fixture(scope="module")
def weights():
    weights = np.random.default_rng(0).normal(0, 0.05, SHAPE.zeros().shape)
    SHAPE.deformations(weights)[:] = 0.02, 0.03, 0.01, -0.02
    weights[:, -2:] = 0.3, 2.0
    return weights


@pytest.fixture(scope="module")
def scanner(weights):
    return scanner_for(SHAPE.model(weights, "figure", 5))


def test_cached_features_score_as_the_detector_does(drawn, scanner, weights):
    sample = Sample.of(0, drawn[0], "figure")
    search = SampleScores(scanner, sample)
    places = np.concatenate([search.objects(POSITIVE_OVERLAP)[1], search.background(50)[1]])
    assert set(places[:, 1]) == {0, 1, 2, 3}
    assert search.trace(places).votes.displacement.any()
    cache = Cache(SHAPE, 10**7)
    cache.add(mine(scanner, SHAPE, frozenset([0]), 50, sample), weights)
    assert cache.scores(weights) == pytest.approx(places[:, 0], abs=0.02)


def test_a_latent_positive_is_the_best_window_that_overlaps_enough(drawn, scanner):
    for image in drawn[:4]:
        search = SampleScores(scanner, Sample.of(0, image, "figure"))
        best = -np.inf
        for each in search.maps:
            values, origin = search.responses.component(each.component, each.level)
            cells = np.argwhere(np.ones_like(values)) + origin
            windows = search.responses.windows(each.component, each.level, cells)
            seen = clip(windows, image.size)
            fits = iou(seen, image.xyxy)[:, 0] >= POSITIVE_OVERLAP
            fits &= area(seen) >= LEAST_VISIBLE * area(windows)
            best = max(best, values.ravel()[fits].max(initial=-np.inf))
        assert search.objects(POSITIVE_OVERLAP)[1][:, 0].tolist() == [best]


def test_negatives_avoid_objects_difficult_objects_and_crowds(drawn, scanner):
    boxes = np.array([[0.0, 0, 60, 60], [50, 50, 110, 110], [120, 0, 176, 110]])
    objects = [
        dpm.Annotation("figure", boxes[0]),
        dpm.Annotation("figure", boxes[1], difficult=True),
        dpm.Annotation("figure", boxes[2], crowd=True),
    ]
    image = dpm.AnnotatedImage.of(drawn[0].path, 0, drawn[0].size, objects)
    search = SampleScores(scanner, Sample.of(0, image, "figure"))
    windows = clip(search.trace(search.background(1000)[1]).window, image.size)
    assert len(windows) > 10
    assert iou(windows, boxes[:2]).max() < NEGATIVE_OVERLAP
    assert (intersection(windows, boxes[2:])[:, 0] <= NEGATIVE_OVERLAP * area(windows)).all()
    assert search.objects(POSITIVE_OVERLAP)[0].tolist() == [0]


def test_a_large_image_shrinks_as_far_as_its_objects_allow(tmp_path):
    Image.new("L", (2000, 1000)).save(path := tmp_path / "large.png")

    def sample(side):
        box = dpm.Annotation("a", [0, 0, side, side])
        return Sample.of(0, dpm.AnnotatedImage.of(path, 0, (2000, 1000), [box]), "a")

    assert sample(800).pixels().shape == (500, 1000, 3)
    assert sample(800).objects.tolist() == [[0, 0, 400, 400]]
    assert sample(60).image.size == (2000, 1000)


def test_roots_follow_the_aspect_ratios_and_cells_the_sizes():
    boxes = np.array([[0.0, 0, 200, 100]] * 5 + [[0, 0, 100, 200]] * 5)
    assert initialization.choose_roots(boxes, 2) == Shape(8, ((6, 12), (12, 6)), ((), ()))
    assert initialization.choose_roots(boxes / 5, 2).cell_size == 4


def test_positives_are_turned_to_face_one_way(drawn):
    shape = Shape(8, ((6, 6),), ((),))
    patch = dpm.hog(drawn[0].path)[2:8, 2:8]
    cells = as_bytes(np.array([patch, dpm.mirror(patch)] * 3).reshape(6, -1))
    cache = Cache(shape, 10**5)
    features = FeatureRows(np.zeros(6, np.int32), cells, np.ones((6, 2)))
    cache.add(Examples(0, -1 - np.arange(6), features), shape.zeros())
    initialization.face_one_way(cache)
    assert (cache.cells[:6] == cells[0]).all()


def test_parts_go_where_the_energy_is():
    energy = np.full((16, 20), 0.01)
    energy[1:7, 2:8], energy[9:15, 13:19] = 2, 1
    assert initialization.place_parts(energy, 2) == ((1, 2), (9, 13))


def test_mirrored_components_share_one_box_regression():
    inputs = np.column_stack([np.random.default_rng(0).normal(size=(500, 2)), np.ones(500)])
    truth = np.array([[0.5, 0, 0, 0], [0, 0, 0, 0.25], [0.1, 0, 0, 0]])
    seen = Sightings(np.zeros(500), np.ones(500, np.int32), inputs, inputs @ truth, np.zeros(1))
    (twin, fitted), _ = fit_boxes_and_threshold([seen], 1)
    np.testing.assert_allclose(fitted, truth, atol=0.01)
    np.testing.assert_allclose(twin, [[0, 0, 0.5, 0], [0, 0, 0, 0.25], [0, 0, -0.1, 0]], atol=0.01)


@pytest.mark.parametrize(
    ("objects", "crowding", "threshold"),
    [(-1.4, -2, -1.4), (0.5, -2, -1.15), (-1.4, -1.1, -1.1), (-1.4, 0.2, -1)],
)
def test_the_threshold_keeps_the_objects_without_a_flood(objects, crowding, threshold):
    terms = np.zeros(9, np.int32), np.ones((9, 1)), np.zeros((9, 4))
    seen = Sightings(np.full(9, objects), *terms, np.array([crowding]))
    assert fit_boxes_and_threshold([seen], 1)[1] == pytest.approx(threshold)
