"""Fitting the selection to a detector that is known only by its boxes."""

import json
from pathlib import Path

import numpy as np
import pytest

import bridge
import dpm
from dpm.boxes import iou
from tests.bridge.cli.rings import run

SIZE = (400, 300)
NAMES = ["cat", "dog"]


def photo(seed):
    """An animal, and a detector's boxes: a tenth too narrow, echoed by the other class, and junk.

    The echo of a cat outscores many real dogs, so only the rival on the same box gives it away.
    """
    random, kind = np.random.default_rng(seed), seed % 2
    corner, size = random.uniform(20, 100, 2), random.uniform(60, 120, 2)
    truth = np.r_[corner, corner + size]
    pile = truth + random.normal([0, 0, -0.1, 0], 0.01, (6, 4)) * np.tile(size, 2)
    scores = random.uniform(0.2, 0.9) * random.uniform(0.8, 1, 6)
    junk = np.array([250, 200, 300, 250]) + random.uniform(0, 40)
    raw = dpm.Detections(
        [*pile, *pile, junk],
        [*scores, *(0.6 * scores), random.uniform(0.01, 0.05)],
        [NAMES[kind]] * 6 + [NAMES[1 - kind]] * 7,
    )
    return raw, dpm.AnnotatedImage.of(
        f"{seed}.png", seed, SIZE, [dpm.Annotation(NAMES[kind], truth)]
    )


def suppress(raw, calibration, **options):
    options = {"labels": raw.label, "image_size": SIZE} | options
    return bridge.suppress(raw.xyxy, raw.confidence, calibration=calibration, **options)


@pytest.fixture(scope="module")
def examples():
    raw, images = zip(*map(photo, range(120)), strict=True)
    return raw, dpm.Dataset(images)


@pytest.fixture(scope="module")
def calibration(examples):
    return bridge.calibrate_boxes(*examples)


@pytest.mark.parametrize("seed", range(500, 506))
def test_boxes_are_regressed_and_classes_compete(calibration, seed):
    raw, image = photo(seed)
    kept = suppress(raw, calibration)
    assert kept.label[kept.confidence > 0.2].tolist() == image.labels.tolist()
    assert kept.confidence[0] > 0.8
    assert iou(kept.xyxy[:1], image.xyxy) > 0.95 > iou(suppress(raw, None).xyxy[:1], image.xyxy)
    assert np.array_equal(kept.score, raw.confidence[kept.index])


def test_a_file_a_source_and_class_numbers_give_the_same(calibration, tmp_path):
    bridge.save_calibration(calibration, path := tmp_path / "fitted.npz")
    raw = photo(500)[0]
    kept = suppress(raw, calibration)
    numbered = suppress(raw, path, labels=np.searchsorted(NAMES, raw.label), names=NAMES)
    np.testing.assert_array_equal(numbered.confidence, kept.confidence)
    source = dpm.RawBoxes(lambda image: raw, ["dog"], bridge.load_calibration(path))
    dogs = bridge.Detector(source, min_confidence=0).detect(np.zeros((300, 400, 3), np.uint8))
    np.testing.assert_allclose(dogs.confidence, kept.confidence[kept.label == "dog"], rtol=1e-4)


def test_logits_can_be_calibrated_too(examples):
    def logits(raw):
        return dpm.Detections(raw.xyxy, np.log(raw.confidence / (1 - raw.confidence)), raw.label)

    fitted = bridge.calibrate_boxes(map(logits, examples[0]), examples[1])
    kept = suppress(logits(photo(500)[0]), fitted)
    assert kept.label[kept.confidence > 0.5].tolist() == ["cat"]


def test_no_boxes_and_a_class_that_was_never_annotated(calibration):
    assert len(suppress(dpm.Detections(), calibration)) == 0
    kept = suppress(photo(500)[0], calibration, labels=["owl"] * 6 + ["dog"] * 7)
    assert kept.label[0] == "owl"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"image_size": None}, "needs image_size"),
        ({"labels": [0]}, "knows its classes by name"),
        ({"labels": None}, "knows its classes by name"),
        ({"scores": [3.5]}, "fitted on scores from 0 to 1"),
        ({"boxes": [[0.1, 0.1, 0.5, 0.5]]}, "in pixels"),
        ({"calibration": "none.npz"}, "none.npz: No such file"),
        ({"calibration": Path(dpm.__file__)}, "not a calibration"),
        ({"calibration": Path(dpm.__file__).parent / "model/bundled/car.npz"}, "not a calibration"),
        ({"calibration": 3}, "must be a file or a Calibration"),
    ],
)
def test_what_does_not_match_the_calibration_is_refused(calibration, change, message):
    given = {"boxes": [[0, 0, 90, 90]], "scores": [0.5], "labels": ["cat"], "image_size": SIZE}
    with pytest.raises(dpm.InputError, match=message):
        bridge.suppress(**given | {"calibration": calibration} | change)


def test_results_that_cannot_be_fitted_are_refused(examples):
    raw, dataset = examples
    for results, images, message in [
        (raw[:5], dataset, "for each of 120 images"),
        (raw[:5], dataset[:5], "too few examples"),
        ([dpm.Detections()] * 120, dataset, "no boxes"),
        ([dpm.Detections(r.xyxy, r.confidence, "owl") for r in raw], dataset, "do not match"),
    ]:
        with pytest.raises(dpm.InputError, match=message):
            bridge.calibrate_boxes(results, images)


def test_the_command(examples, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def entry(image, label, box, **more):
        xywh = [*box[:2], *(box[2:] - box[:2])]
        return {"image_id": image.id, "category_id": NAMES.index(label) + 1, "bbox": xywh} | more

    raw, images = examples[0][:60], examples[1][:60]
    annotations = {
        "images": [
            {"id": i.id, "file_name": i.path.name, "width": 400, "height": 300} for i in images
        ],
        "categories": [{"id": 1, "name": "cat"}, {"id": 2, "name": "dog"}],
        "annotations": [entry(i, i.labels[0], i.xyxy[0], id=i.id) for i in images],
    }
    rows = (
        (i, *row)
        for r, i in zip(raw, images, strict=True)
        for row in zip(r.label, r.xyxy, r.confidence, strict=True)
    )
    Path("truth.json").write_text(json.dumps(annotations))
    Path("raw.json").write_text(json.dumps([entry(*row, score=score) for *row, score in rows]))
    command = ["calibrate", "truth.json", "--results", "raw.json", "--out"]
    assert "will not overwrite an input" in run(*command, "raw.json").stderr
    assert "no effect" in run(*command, "fitted.npz", "--model", "car").stderr
    assert "the boxes of 60 images" in run(*command, "fitted.npz").stdout
    kept = suppress(photo(501)[0], "fitted.npz")
    assert kept.label[kept.confidence > 0.5].tolist() == ["dog"]
