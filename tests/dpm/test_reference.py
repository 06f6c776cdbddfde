"""Agreement with the outputs of the original programs."""

import numpy as np
import pytest

import bridge
import dpm

IMAGES = ["000034", "000061", "000084"]
MODELS = [
    ("release3", "inria_person", "INRIA/inria"),
    ("release3", "voc2007_bicycle", "VOC2007/bicycle"),
    ("release3", "voc2007_car", "VOC2007/car"),
    ("release3", "voc2008_person", "VOC2008/person"),
    ("release4", "voc2007_person", "VOC2007/person"),
    ("release5", "inria_person", "INRIA/inriaperson"),
    ("release5", "voc2007_person", "VOC2007/person"),
    ("release5", "voc2010_person", "VOC2010/person"),
    ("release5", "voc2010_person_grammar", "VOC2010/person_grammar"),
]
ONE_BASED = np.array([1, 1, 0, 0])


@pytest.fixture(params=IMAGES)
def name(request):
    return request.param


@pytest.fixture
def image(data, name):
    return dpm.load_image(data / "reference" / "release3" / f"{name}.png")


@pytest.fixture(params=MODELS, ids=lambda entry: "-".join(entry[:2]))
def case(request, data, name):
    release, golden, path = request.param
    return (
        dpm.load_model(data / "models" / release / f"{path}_final.mat"),
        np.load(data / "reference" / release / f"{name}_{golden}.npz"),
    )


def test_features_and_pyramid(data, name, image):
    golden = np.load(data / "reference" / "release3" / f"{name}.npz")
    np.testing.assert_allclose(dpm.hog(image)[..., :31], golden["hog8"], atol=2e-6)

    model = dpm.load_model(data / "models/release3/VOC2008/person_final.mat")
    pyramid = dpm.build_pyramid(image, model)
    np.testing.assert_allclose(8 / pyramid.geometry.pixels_per_cell, golden["scales"].ravel())
    assert [level.shape[:2] for level in pyramid.levels] == [
        tuple(shape[:2]) for shape in golden["level_shapes"]
    ]
    sums = [level.sum(dtype=np.float64) for level in pyramid.levels]
    np.testing.assert_allclose(sums, golden["level_sums"].ravel(), rtol=1e-6)
    np.testing.assert_allclose(pyramid.levels[23][..., :31], golden["hog_level23"], atol=2e-6)


def test_best_candidates(image, case):
    model, golden = case
    rows = golden["windows"] if "windows" in golden else golden["raw"]
    found = dpm.Scanner(model, threshold=rows[-1, -1] - 1e-3).scan(image)[0].candidates
    np.testing.assert_allclose(found.score[: len(rows)], rows[:, -1], atol=1e-4)

    # Rounding may swap near ties, so rows are matched by window and component.
    ours = np.column_stack([found.window + ONE_BASED, found.component + 1])
    distance = np.abs(ours - rows[:, None, [0, 1, 2, 3, -2]]).max(axis=2)
    assert distance.min(axis=1).max() < 1e-6
    found = found[distance.argmin(axis=1)]
    np.testing.assert_allclose(found.bias + found.votes.score.sum(axis=1), rows[:, -1], atol=1e-4)
    if model.is_star:
        parts = golden["raw"][:, :-2].reshape(found.votes.xyxy.shape)
        same = np.isclose(found.votes.xyxy + ONE_BASED, parts).all(axis=(1, 2))
        assert same.mean() > 0.99
        np.testing.assert_allclose(
            (found.predicted + ONE_BASED)[same], golden["predicted"][same, :4], atol=1e-6
        )
    else:
        boxes = golden["filter_boxes"][:, :-2].reshape(len(rows), -1, 4)
        used = found.votes.filter >= 0
        assert (used.sum(axis=1) == boxes.any(axis=2).sum(axis=1)).all()
        theirs = np.take_along_axis(boxes, found.votes.filter[..., None], axis=1)
        # A filter wholly in the padding ties with its mirrored twin.
        assert np.isclose(found.votes.xyxy + ONE_BASED, theirs).all(axis=2)[used].mean() > 0.9


def test_final_detections(image, case):
    model, golden = case
    found = bridge.Detector(model, "nms").detect(image)
    final = golden["final"].reshape(-1, golden["final"].shape[-1] or 5)
    np.testing.assert_allclose(found.confidence, final[:, -1], atol=1e-4)
    np.testing.assert_allclose(found.xyxy + ONE_BASED, final[:, :4], atol=1e-6)
