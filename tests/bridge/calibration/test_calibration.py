import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy.special import expit

import bridge
import dpm
from bridge.calibration.learning import fit_log_odds, fit_shift
from bridge.network import Perceptron
from dpm.boxes import iou
from tests.bridge.cli.rings import lay_out_rings, ring_box, ring_model, ring_photo, run
from tests.dpm.random_models import star_model

TALLER = np.array([0, 0, 0, 20])


@pytest.fixture(scope="module")
def rings(tmp_path_factory):
    """Rings whose annotated boxes reach further down than the model's."""
    dataset = lay_out_rings(tmp_path_factory.mktemp("rings"), 60)
    return dpm.Dataset([replace(image, xyxy=image.xyxy + TALLER) for image in dataset])


@pytest.fixture(scope="module")
def calibrated(rings):
    return bridge.calibrate(ring_model(), rings)


def test_calibration_learns_the_boxes_and_survives_a_file(calibrated, tmp_path):
    dpm.save_model(calibrated, tmp_path / "model.npz")
    found = bridge.Detector(tmp_path / "model.npz").detect(ring_photo(3))
    plain = bridge.Detector(ring_model()).detect(ring_photo(3))
    assert len(found) == 1
    assert found.confidence[0] > 0.95
    assert iou(found.xyxy, (ring_box(3) + TALLER)[None].astype(float)) > 0.85
    assert iou(plain.xyxy, (ring_box(3) + TALLER)[None].astype(float)) < 0.8
    assert np.array_equal(found.score, plain.score)
    assert np.array_equal(found.xyxy, bridge.Detector(calibrated).detect(ring_photo(3)).xyxy)


def test_the_confidence_is_the_share_that_is_right(rings):
    """Every third ring is annotated, and nothing in the image says which."""
    images = [replace(image, labels=np.array([name])) for name in "abb" for image in rings[:36]]
    model = bridge.calibrate(ring_model(), dpm.Dataset(images[::-1]), label="a")
    found = bridge.Detector(model, min_confidence=0).detect(ring_photo(3))
    assert found.confidence[0] == pytest.approx(1 / 3, abs=0.07)


def test_calibrating_again_starts_from_what_was_learned(rings, calibrated):
    """Twelve objects are too few to learn a box from."""
    truth = (ring_box(3) + TALLER)[None].astype(float)
    anew, again = (bridge.calibrate(model, rings[:12]) for model in (ring_model(), calibrated))
    fits = [iou(bridge.Detector(m).detect(ring_photo(3)).xyxy, truth).item() for m in (anew, again)]
    assert fits[0] < 0.8 < 0.85 < fits[1]


def test_folds_are_scored_by_their_stand_ins(rings, calibrated):
    blind = replace(ring_model(), filters=(np.zeros((8, 8, 32)),))
    folds = [(ring_model(), rings[:25]), (ring_model(), rings[25:])]
    model = bridge.calibrate(blind, rings, folds=folds, workers=1)
    np.testing.assert_equal(model.calibration, calibrated.calibration)
    with pytest.raises(dpm.InputError, match="the detector finds 0 of the objects"):
        bridge.calibrate(blind, rings[:12])
    with pytest.raises(dpm.InputError, match="each fold's model"):
        bridge.calibrate(blind, rings, folds=[(star_model(), rings)])


def test_ten_examples_are_enough_even_without_a_false_one(rings):
    strict = replace(ring_model(), threshold=0.95)
    found = bridge.Detector(bridge.calibrate(strict, rings[:10])).detect(ring_photo(3))
    assert len(found) == 1
    assert found.confidence[0] < 0.999
    with pytest.raises(dpm.InputError, match=r"too few examples.*hold 9 of 'ring'"):
        bridge.calibrate(strict, rings[:9])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": np.array(99)}, "version 99.*upgrade"),
        ({"floor": np.array("low")}, "floor is missing or damaged"),
        ({"floor": np.zeros(2)}, "does not fit"),
        ({"shift.bias": np.full(4, np.nan)}, "shift.bias is missing or damaged"),
        ({"scaling.mean": None}, "scaling.mean is missing"),
        ({"log_odds.hidden": np.zeros((3, 3))}, "does not fit"),
    ],
)
def test_a_damaged_calibration_is_refused(calibrated, change, message):
    model = replace(calibrated, calibration={**calibrated.calibration, **change})
    with pytest.raises(dpm.InputError, match=message):
        bridge.Detector(model).detect(ring_photo(0))


def test_another_models_calibration_is_refused(calibrated):
    with pytest.raises(dpm.InputError, match="does not fit this model"):
        bridge.Detector(star_model(calibration=calibrated.calibration)).detect(ring_photo(0))


def test_hidden_units_learn_what_a_line_cannot():
    random = np.random.default_rng(0)
    x, fold = random.normal(size=(6000, 3)).astype(np.float32), np.arange(6000) % 3
    truth = expit(3 * np.abs(x[:, 0]) - 3)
    prior = Perceptron.linear(np.zeros((3, 1)), [0])
    fitted = fit_log_odds(x, fold, 1.0 * (random.random(6000) < truth), prior)
    assert np.abs(expit(fitted.network(x)[:, 0]) - truth).mean() < 0.05


def test_noise_moves_no_box():
    random = np.random.default_rng(0)
    x, target = random.normal(size=(200, 100)).astype(np.float32), random.normal(0, 0.2, (200, 4))
    assert fit_shift(x, np.arange(200) % 5, target, np.ones(200)).network(x).std() < 0.02


def test_the_command(rings, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    dpm.write_dataset(rings[:12], "rings", "voc")
    dpm.save_model(ring_model("hoop"), "hoop.npz")
    command = ["calibrate", "rings", "--model", "hoop.npz", "--out"]
    assert "its labels are: ring" in run(*command, "new.npz").stderr
    assert "will not overwrite an input" in run(*command, "hoop.npz", "--label", "ring").stderr
    assert "12 objects in 12 images" in run(*command, "new.npz", "--label", "ring").stdout
    assert dpm.load_model("new.npz").calibration["version"] == 2


def test_a_published_model_beats_its_nms_on_other_images(data):
    model = dpm.load_model(data / "models/release3/VOC2008/person_final.mat")
    dataset = dpm.load_dataset(data / "VOC2007", "trainval")
    fitted, others = bridge.calibrate(model, dataset[:125]), dataset[125:]
    scanner = dpm.Scanner([model, fitted], threads=1)
    plain, calibrated = zip(*(scanner.scan(image.path) for image in others), strict=True)

    def ap(scenes, method):
        detector = bridge.Detector(model, method, max_detections=16, min_confidence=-math.inf)
        return dpm.evaluate(others, (detector.select([each]) for each in scenes), "person").ap

    baseline = ap(plain, "nms")
    assert ap(plain, "coverage") > baseline + 0.02
    assert ap(calibrated, "coverage") > baseline + 0.03


@pytest.fixture(scope="module")
def crowd(tmp_path_factory):
    """81 rings, in an image whose size alone would earn it 66 picks."""
    photo, path = Image.new("RGB", (624, 624)), tmp_path_factory.mktemp("crowd") / "crowd.png"
    boxes = [[x, y, x + 64, y + 64] for x in range(24, 600, 64) for y in range(24, 600, 64)]
    for box in boxes:
        ImageDraw.Draw(photo).ellipse(box, outline="white", width=8)
    photo.save(path)
    return dpm.AnnotatedImage.of(path, 0, photo.size, [dpm.Annotation("ring", b) for b in boxes])


@pytest.mark.parametrize(("limit", "count"), [(None, 81), (50, 50), (1000, 81)])
def test_a_crowd_is_not_cut_short(calibrated, crowd, limit, count):
    assert len(bridge.Detector(calibrated, max_detections=limit).detect(crowd.path)) == count


def test_calibration_sees_all_of_a_crowd(crowd, monkeypatch):
    monkeypatch.setattr("bridge.calibration.fitting.MIN_FOUND", 81)
    model = bridge.calibrate(ring_model(), dpm.Dataset([crowd]), workers=1)
    assert len(bridge.Detector(model).detect(crowd.path)) == 81
