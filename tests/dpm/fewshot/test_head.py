"""The head that is trained on the user's own boxes, and the device that it runs on."""

import math
import pickle
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

import bridge
import dpm
from dpm.fewshot.crops import draw_crops
from dpm.storage.npz import model_arrays
from tests.dpm.training.spots import COLOURS, spots

QUICK = dpm.FewShotSettings(steps=80)


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    return spots(tmp_path_factory.mktemp("spots"), 3, seed=0)


@pytest.fixture(scope="module")
def model(neural, photos):
    return dpm.train(photos[:2], "red", QUICK, features="dinov2").model


def ap(model, images):
    found = bridge.Detector(model, min_confidence=-math.inf).detect([i.path for i in images])
    return dpm.evaluate(images, found, model.label).ap


@pytest.mark.parametrize(("task", "least"), [("bolts", 0.8), ("circuit-defects", 0.62)])
def test_the_defaults_learn_a_real_task(neural, data, task, least):
    """They get 0.93 and 0.75, and the closed-form fit alone 0.57 and 0.47."""
    train, test = (dpm.load_dataset(data / "trades" / task / part) for part in ("train", "test"))
    assert ap(dpm.train(train, *train.labels, features="dinov2").model, test[:6]) >= least


def test_slender_objects_are_found(neural, tmp_path):
    random, images = np.random.default_rng(0), []
    for index in range(4):
        picture = Image.fromarray(random.integers(110, 200, (12, 16, 3), np.uint8))
        picture, poles = picture.resize((640, 480)), []
        for left in np.add([30, 240, 450], random.integers(100, size=3)).tolist():
            top, bottom = random.integers([20, 340], [80, 460]).tolist()
            ImageDraw.Draw(picture).rectangle([left, top, left + 9, bottom - 1], (70, 45, 25))
            poles.append(dpm.Annotation("pole", [left, top, left + 10, bottom]))
        picture.save(path := tmp_path / f"{index}.png")
        images.append(dpm.AnnotatedImage.of(path, index, picture.size, poles))
    poles = dpm.Dataset(images)
    assert ap(dpm.train(poles[:2], "pole", features="dinov2").model, poles[2:]) >= 0.8


def test_unmarked_objects_of_partial_photos_are_not_background(neural, photos):
    halves = dpm.Dataset(
        dpm.AnnotatedImage.of(each.path, each.id, each.size, each.only("red").objects[:1])
        for each in photos[:2]
    )
    training = dpm.train(halves, "red", replace(QUICK, partial=True), features="dinov2")
    for photo in photos[:2]:
        votes = training.model.scan(photo.path)[0].candidates.head_votes
        sure = votes.xyxy[votes.score > 0.5]
        assert dpm.boxes.iou(photo.only("red").xyxy, sure).max(axis=1).min() > 0.7
    assert training.estimate().ap is None


def test_large_objects_of_many_sizes_get_no_head_unless_it_is_asked_for(neural, tmp_path):
    varied = dpm.Dataset([*spots(tmp_path, 1, 0, side=24), *spots(tmp_path, 1, 1, side=72)])
    assert not dpm.train(varied, "red", features="dinov2").model.head
    assert dpm.train(varied, "red", dpm.FewShotSettings(steps=20), features="dinov2").model.head


def test_the_boxes_of_a_crop_follow_its_pixels(photos):
    reds = [image.only("red") for image in photos]
    crops = list(draw_crops(reds, [1] * 3, 112, 40, np.random.default_rng(0)))
    assert sum(len(crop.objects) for crop in crops) > 20
    for crop in crops:
        for x, y in ((crop.objects[:, :2] + crop.objects[:, 2:]) / 2).astype(int):
            assert crop.pixels[y, x].argmax() == np.argmax(COLOURS["red"])


def test_the_head_survives_a_file_and_a_pickle(model, photos, tmp_path):
    dpm.save_model(model, path := tmp_path / "red.npz")
    first, *others = (
        bridge.Detector(twin).detect(photos[2].path)
        for twin in (model, dpm.load_model(path), pickle.loads(pickle.dumps(model)))
    )
    assert model.head
    assert len(first) == 2
    for found in others:
        np.testing.assert_allclose(found.xyxy, first.xyxy, atol=1e-3)


def test_a_damaged_head_is_refused(model, photos, tmp_path):
    np.savez(tmp_path / "bad.npz", **model_arrays(model) | {"head/last.bias": np.zeros(2)})
    with pytest.raises(dpm.InputError, match="head is damaged"):
        bridge.Detector(tmp_path / "bad.npz").detect(photos[0].path)


def test_the_network_and_the_head_keep_to_their_device(neural):
    """torch's `meta` device stands in for a GPU: it too refuses to mix with the CPU's tensors."""
    import torch

    from dpm.fewshot.head import train_head
    from dpm.fewshot.network import PATCH, load_network
    from dpm.fewshot.tiles import Tiling, run_in_tiles

    network = load_network(dpm.Dinov2().function.weights, torch.device("meta"))
    pixels = np.zeros((4 * PATCH, 4 * PATCH, 3), np.uint8)
    layers = run_in_tiles(network, pixels, PATCH, Tiling(4, 2, 1), batch=4)[None]
    head = train_head(layers, [np.array([[1.0, 1, 3, 3]])], np.zeros((1, 8, 8), bool), steps=2)
    tensors = layers, *head(layers), *head.state_dict().values()
    assert {tensor.device.type for tensor in tensors} == {"meta"}


def test_auto_takes_a_gpu_and_a_missing_one_is_an_error(neural, monkeypatch):
    import torch

    from dpm.fewshot.network import choose_device

    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert choose_device("auto").type == "cuda"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert choose_device("auto").type == "cpu"
    with pytest.raises(dpm.InputError, match="finds no cuda device"):
        dpm.Dinov2(device="cuda")
