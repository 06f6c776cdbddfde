"""What every method promises."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import bridge
import dpm
from bridge.cli.demo import sample_photo
from bridge.methods import without_clutter
from tests.bridge.cli.rings import lay_out_rings, ring_photo
from tests.dpm.random_models import noise, star_model

IMAGE = noise(120, 150)
MODEL = star_model()
each_method = pytest.mark.parametrize("method", bridge.METHODS)


def detect(image=IMAGE, model=MODEL, **options):
    return bridge.Detector(model, **{"min_confidence": -np.inf} | options).detect(image)


@each_method
def test_detections_are_ranked_limited_and_inside_the_image(method):
    found = detect(method=method, max_detections=3)
    assert len(found) == 3
    assert (np.diff(found.confidence) <= 0).all()
    np.testing.assert_array_equal(found.xyxy, dpm.boxes.clip(found.xyxy, (150, 120)))
    assert (dpm.boxes.area(found.xyxy) > 0).all()
    assert set(found.label) == {"thing"}


@each_method
def test_threads_and_pickling_change_nothing(method):
    detector = bridge.Detector(MODEL, method, threads=3, min_confidence=-np.inf)
    found, expected = (
        pickle.loads(pickle.dumps(detector)).detect(IMAGE),
        detect(method=method, threads=1),
    )
    np.testing.assert_array_equal(found.xyxy, expected.xyxy)
    np.testing.assert_array_equal(found.confidence, expected.confidence)


@each_method
@pytest.mark.parametrize(
    "options", [{"max_detections": 0}, {"threshold": 99}, {"image": noise(9, 9)}]
)
def test_nothing_to_find_is_an_empty_result(method, options):
    found = detect(method=method, **options)
    assert (found.xyxy.shape, found.confidence.shape) == ((0, 4), (0,))


@each_method
def test_min_confidence_cuts_the_list(method):
    every = detect(method=method, max_detections=6)
    found = detect(method=method, max_detections=6, min_confidence=every.confidence[2])
    np.testing.assert_array_equal(found.xyxy, every.xyxy[:3])


@each_method
def test_the_default_threshold_keeps_the_objects_and_no_clutter(method):
    photo = np.tile(dpm.load_image(sample_photo())[::3, ::3], (1, 3, 1))
    assert len(detect(photo, "person", method=method)) > 3
    assert len(bridge.Detector("person", without_clutter(method)).detect(photo)) == 3


def test_a_path_a_pillow_image_and_an_array_agree(tmp_path):
    Image.fromarray(IMAGE).save(path := tmp_path / "image.png")
    for image in (path, str(path), Image.fromarray(IMAGE)):
        np.testing.assert_array_equal(detect(image).xyxy, detect().xyxy)


def test_several_models_are_ranked_together():
    found = detect(model=[MODEL, star_model(1, "other")], max_detections=2)
    assert sorted(found.label) == ["other", "other", "thing", "thing"]
    assert (np.diff(found.confidence) <= 0).all()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "NMS2"}, "choose from nms"),
        ({"max_detections": -1}, "max_detections"),
        ({"min_confidence": np.nan}, "min_confidence"),
        ({"model": []}, "one or more"),
        ({"model": None}, "name or path"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(dpm.InputError, match=message):
        detect(**options)


def select_with_boxes(method, change):
    detector = bridge.Detector(MODEL, method, max_detections=4, min_confidence=-np.inf)
    (scene,) = detector.score(IMAGE)
    found = replace(scene.candidates, xyxy=change(scene.candidates.xyxy))
    return detector.select([replace(scene, candidates=found)])


@each_method
@pytest.mark.parametrize("dtype", [np.float32, int])
def test_a_scene_may_be_given_boxes_of_another_type(method, dtype):
    found = select_with_boxes(method, lambda boxes: np.ceil(boxes).astype(dtype))
    assert len(found) == 4
    np.testing.assert_array_equal(found.xyxy, select_with_boxes(method, np.ceil).xyxy)


@each_method
@pytest.mark.parametrize("change", [lambda b: b * np.nan, np.fliplr, lambda b: b[:2]])
def test_a_scene_that_was_given_unusable_boxes_is_refused(method, change):
    with pytest.raises(dpm.InputError):
        select_with_boxes(method, change)


@pytest.mark.parametrize("method", sorted(bridge.METHODS.keys() - {"coverage"}))
def test_a_threshold_does_not_run_the_default_method(method, monkeypatch):
    monkeypatch.delattr(bridge.Coverage, "select")
    photo = dpm.load_image(sample_photo())[::3, ::3]
    assert len(bridge.Detector("person", without_clutter(method)).detect(photo)) == 1


def test_nms_keeps_the_objects_that_a_forest_finds(tmp_path):
    forest = dpm.train_forest(lay_out_rings(tmp_path, 8), "ring", workers=1)
    photo = np.hstack([ring_photo(1), ring_photo(6)])
    assert len(bridge.Detector(forest, without_clutter("nms")).detect(photo)) == 2
