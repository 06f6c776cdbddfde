import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import bridge
import dpm
from dpm.boxes import iou
from dpm.fewshot import FewShotScanner
from dpm.fewshot.patches import NEIGHBOURS
from dpm.fewshot.photos import TrainingImage
from dpm.storage.npz import fingerprint, model_arrays
from tests.dpm.training.spots import Counting, backbone, colours, spots

STORED = Path(__file__).parents[1] / "stored" / "model_v2.npz"


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return spots(tmp_path_factory.mktemp("spots"), 3, seed=0)


@pytest.fixture(scope="module")
def unseen(tmp_path_factory):
    return spots(tmp_path_factory.mktemp("unseen"), 4, seed=1)


@pytest.fixture(scope="module")
def model(photos):
    return dpm.fit(photos, "red", backbone())


def finds_exactly_the_objects(model, images):
    found = [bridge.Detector(model).detect(image.path) for image in images]
    counts = [len(image.only(model.label).xyxy) for image in images]
    return [*map(len, found)] == counts and dpm.evaluate(images, found, model.label).ap == 1


def test_six_boxes_give_a_detector_whose_default_threshold_is_right(model, unseen):
    assert finds_exactly_the_objects(model, unseen)


def test_one_box_in_an_unfinished_photo_is_enough(photos, unseen):
    one = dpm.AnnotatedImage.of(photos[0].path, 0, photos[0].size, photos[0].objects[:1])
    assert finds_exactly_the_objects(dpm.fit([], "red", backbone(), partial=[one]), unseen)


def test_min_size_finds_objects_that_are_far_smaller_than_in_training(tmp_path, unseen):
    model = dpm.fit(spots(tmp_path, 3, seed=0, side=72), "red", backbone())
    image, (width, height) = unseen[0].only("red"), unseen[0].size
    far = np.pad(dpm.load_image(image.path), [(0, 3 * height), (0, 3 * width), (0, 0)], "edge")
    side = (image.xyxy[:, 2:] - image.xyxy[:, :2]).max(axis=1).min()
    found = bridge.Detector(model, min_size=side).detect(far)
    assert iou(image.xyxy, found.xyxy).max(axis=1, initial=0).min() > 0.7


def test_a_rejected_box_lowers_the_scores_there(photos):
    first, second = (image.only("red") for image in photos[:2])
    known = {"images": [first], "label": "red", "backbone": backbone()}
    known["partial"] = [second.only("nothing")]
    models = dpm.fit(**known), dpm.fit(**known, rejected={second.path: second.xyxy})
    before, after = (s.candidates.score[0] for s in FewShotScanner(models).scan(second.path))
    assert after < before - 0.05
    with pytest.raises(dpm.InputError, match="not one of the partial photos"):
        dpm.fit(**known, rejected={first.path: first.xyxy})


def test_a_window_scores_as_its_features_and_reaches_every_edge(model, photos):
    photo = TrainingImage.of(photos[0], "red")
    pyramid = photo.pyramid(model.features, photo.look(model.features)[0])
    found = dpm.compute_responses(model, pyramid).candidates(-np.inf)
    assert found.window.min(axis=0)[:2].tolist() == [0, 0]
    assert found.window.max(axis=0)[2:] == pytest.approx(photos[0].size)
    for row in (0, len(found) // 2, -1):
        patch = pyramid.patch(found.level[row], found.cell[row] - 1, (6, 6))
        expected = np.vdot(patch, model.filters[0]) + found.bias[row]
        assert found.score[row] == pytest.approx(expected, abs=1e-4)


def test_boxes_are_moved_to_fit_better_than_the_windows(model, unseen):
    gains = []
    for image in unseen:
        found, truth = (
            dpm.Scanner(model).scan(image.path)[0].candidates[:50],
            image.only("red").xyxy,
        )
        moved, still = (iou(boxes, truth).max(axis=1) for boxes in (found.xyxy, found.window))
        gains.append(np.mean(moved - still))
    assert min(gains) > 0.02


def test_no_photo_is_dropped_whole_and_a_plain_one_gives_no_detection(model):
    plain = np.full((120, 160, 3), 120, np.uint8)
    assert len(dpm.Scanner(model, threshold=-1e3).scan(plain)[0].candidates) > 1000
    assert not len(bridge.Detector(model).detect(plain))


def test_classes_and_refits_share_one_pass(photos, unseen):
    network = backbone(function := Counting())
    models = [dpm.fit(photos, label, network) for label in ("red", "blue", "red")]
    assert function.calls == len(photos)
    assert fingerprint(models[0]) == fingerprint(models[2])
    network.memory = 0
    assert sorted(bridge.Detector(models[:2]).detect(unseen[0].path).label) == sorted(
        unseen[0].labels
    )
    assert function.calls == len(photos) + 1


def test_kept_patches_stay_within_the_budget_and_survive_on_disk(photos, tmp_path):
    def calls(**options):
        network = backbone(function := Counting(), **options)
        for image in [*photos, *photos]:
            network.describe(image.path)
        return function.calls

    assert [calls(), calls(memory=2e-4), calls(memory=0, folder=tmp_path)] == [3, 6, 3]
    next(tmp_path.iterdir()).write_bytes(b"damaged")
    assert calls(folder=tmp_path) == 1


def test_tiles_join_without_a_seam():
    pixels = np.random.default_rng(0).integers(256, size=(4 * 50, 4 * 70, 3), dtype=np.uint8)
    patches = backbone(function := Counting(), memory=0).patches(pixels, (50, 70))
    whole = colours(pixels)
    assert function.calls == 3 * 4
    np.testing.assert_allclose(
        patches.vectors * np.linalg.norm(whole, axis=2)[..., None], whole, atol=1e-3
    )
    own = patches.vectors - patches.vectors.mean(axis=(0, 1))
    own /= np.linalg.norm(own, axis=2, keepdims=True)
    alike = [own[20, 30] @ own[20 + y, 30 + x] for y, x in NEIGHBOURS]
    np.testing.assert_allclose(patches.likeness[20, 30, : len(alike)], alike, atol=1e-5)


def test_small_objects_in_large_photos_get_more_detail(tmp_path):
    large = spots(tmp_path, 3, seed=2, size=(1200, 900), side=40)
    model = dpm.fit(large[:2], "red", backbone())
    assert model.features.detail >= 2
    assert finds_exactly_the_objects(model, large[2:])


@pytest.mark.parametrize("shape", [(1, 1), (3, 900), (900, 3)])
def test_any_image_can_be_scanned(model, shape):
    assert not len(bridge.Detector(model).detect(np.full((*shape, 3), 120, np.uint8)))


def test_training_says_how_good_the_model_is_or_that_it_cannot_know(photos):
    estimate = dpm.train(photos, "red", features=backbone()).estimate()
    assert (estimate.ap, estimate.objects) == (1, 6)
    assert estimate.interval[0] < 0.7
    few = dpm.train(photos[:1], "red", features=backbone()).estimate()
    assert few.ap is None
    assert str(few).startswith("too few boxes to know")


def test_a_model_survives_a_file_and_a_pickle(model, unseen, tmp_path):
    dpm.save_model(model, path := tmp_path / "red.npz")
    assert path.stat().st_size < 2**20
    scores = dpm.Scanner(model).scan(unseen[0].path)[0].candidates.score
    for twin in (dpm.load_model(path, backbone=backbone()), pickle.loads(pickle.dumps(model))):
        assert (
            dpm.Scanner(twin).scan(unseen[0].path)[0].candidates.score.tolist() == scores.tolist()
        )
    with pytest.raises(dpm.InputError, match="trained on the backbone 'colours'"):
        dpm.load_model(path)


def test_a_stored_model_of_version_2_still_detects_the_same(unseen):
    stored = dpm.load_model(STORED, backbone=backbone())
    assert finds_exactly_the_objects(stored, unseen)
    best = dpm.Scanner(stored).scan(unseen[0].path)[0].candidates.score[0]
    assert best == pytest.approx(stored.provenance["best score"], abs=0.01)


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("backbone", "someone/else", "trained on the backbone"),
        ("prior", 2, "upgrade"),
        ("detail", 1e6, "detail"),
        ("single", np.zeros((4, 3)), "do not fit together"),
        ("columns", np.zeros((4, 9)), "do not fit together"),
        ("size", np.zeros((2, 2)), "out of range"),
        ("gain", np.full(9, np.nan), "finite"),
    ],
)
def test_a_damaged_file_is_refused(model, tmp_path, name, value, message):
    np.savez(tmp_path / "bad.npz", **model_arrays(model) | {f"features/{name}": value})
    with pytest.raises(dpm.InputError, match=message):
        dpm.load_model(tmp_path / "bad.npz", backbone=backbone())


def test_what_cannot_work_is_refused(photos):
    with pytest.raises(dpm.InputError, match="no box of 'green'"):
        dpm.fit(photos, "green", backbone())
    with pytest.raises(dpm.InputError, match="gave shape"):
        dpm.fit(photos, "red", backbone(lambda pixels: pixels))
    with pytest.raises(dpm.InputError, match="for HOG features only"):
        dpm.train(photos, "red", dpm.TrainingSettings(parts=2), features=backbone())
    crops = dpm.Dataset(replace(i, xyxy=np.tile([0.0, 0, *i.size], (4, 1))) for i in photos)
    with pytest.raises(dpm.InputError, match="no background"):
        dpm.train(crops, "red", features=backbone())


def test_a_folder_without_the_weights_says_what_it_lacks(neural, tmp_path):
    with pytest.raises(OSError, match=r"lacks config\.json and model\.safetensors"):
        dpm.Dinov2(tmp_path).describe(np.zeros((8, 8, 3), np.uint8))


def test_a_stored_dinov2_model_of_version_2_finds_what_it_found(neural, unseen):
    stored = dpm.load_model(STORED.with_name("dinov2_model_v2.npz"))
    expected = np.array(stored.provenance["found"])
    found = bridge.Detector(stored, min_confidence=0.02).detect(unseen[0].path)[: len(expected)]
    np.testing.assert_allclose(found.confidence, expected[:, 4], atol=0.02)  # bfloat16 differs
    assert iou(expected[:2, :4], found.xyxy).max(axis=1).min() > 0.97


def test_a_stored_model_is_written_again_as_it_was():
    with np.load(STORED) as stored:
        again = model_arrays(dpm.load_model(STORED, backbone=backbone()))
        assert sorted(again) == sorted(stored)
        assert all(np.array_equal(again[name], stored[name]) for name in stored)
