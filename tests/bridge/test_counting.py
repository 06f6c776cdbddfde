"""Counting from a few examples in the photo."""

import numpy as np
import pytest
from PIL import ImageDraw

import bridge
import dpm
from benchmarks.counting import crowded_photos, measure
from dpm.boxes import iou
from tests.bridge.dishes import dish

pytestmark = pytest.mark.usefixtures("neural")

PHOTO, COLONIES, RODS = dish()


def are_exactly(found, boxes):
    return len(found) == len(boxes) and (iou(boxes, found.xyxy).max(axis=1) > 0.6).all()


def test_three_examples_find_their_kind_and_come_first():
    found = bridge.detect_like(PHOTO, COLONIES[:3], label="colony")
    assert are_exactly(found, COLONIES)
    assert found.xyxy[:3].tolist() == COLONIES[:3].tolist()
    assert found.confidence[:3].tolist() == [1, 1, 1]
    assert set(found.label) == {"colony"}


def test_the_examples_decide_what_is_counted():
    assert are_exactly(bridge.detect_like(PHOTO, RODS[:3]), RODS)


def test_the_size_of_the_photo_does_not_matter():
    large = PHOTO.resize((PHOTO.width * 6, PHOTO.height * 6))
    assert are_exactly(bridge.detect_like(large, COLONIES[:3] * 6), COLONIES * 6)


def test_examples_that_are_all_there_is_give_nothing_more():
    photo, colonies, _ = dish(colonies=3)
    assert len(bridge.detect_like(photo, colonies)) == 3


def test_corrections_are_kept_and_run_the_network_once(monkeypatch):
    counter = bridge.Counter(PHOTO)
    assert are_exactly(counter.detect(COLONIES[[0, 0, 1]]), COLONIES)
    monkeypatch.delattr(dpm.Backbone, "layers")
    assert are_exactly(counter.detect(COLONIES[:15]), COLONIES)
    assert iou(COLONIES[-1:], counter.detect(COLONIES[:3], COLONIES[-1:]).xyxy).max() < 0.4


def test_a_rejected_box_lowers_its_look_alikes_and_not_the_rest():
    photo, plain, squares = PHOTO.copy(), COLONIES[3:-4], COLONIES[-4:]
    for box in squares:
        ImageDraw.Draw(photo).rectangle((box + np.array([2, 2, -2, -2])).tolist(), (235, 225, 190))
    counter = bridge.Counter(photo)
    before, after = (counter.proposals(COLONIES[:3], no) for no in ([], squares[:1]))

    def confidence(found, boxes):
        return ((iou(boxes, found.xyxy) > 0.6) * found.confidence).max(axis=1)

    assert (confidence(after, squares[1:]) < confidence(before, squares[1:]) - 0.05).all()
    assert confidence(after, plain).min() > 0.9


@pytest.mark.parametrize(
    ("examples", "message"),
    [
        ([], "at least one object"),
        ([[0.1, 0.1, 0.2, 0.2]], "in the pixels of this photo of 420 x 300"),
        ([[500, 10, 540, 50]], "in the pixels of this photo"),
        ([[200, 200, 40, 40]], "x1"),
        ([[0, 0, np.nan, 9]], "examples"),
    ],
)
def test_boxes_that_mark_nothing_are_refused(examples, message):
    with pytest.raises(dpm.InputError, match=message):
        bridge.detect_like(PHOTO, examples)


def test_a_photo_with_room_for_too_many_objects_is_refused():
    with pytest.raises(dpm.InputError, match="too small to count in 4,000 x 4,000"):
        bridge.detect_like(np.zeros((4000, 4000, 3), np.uint8), [[0, 0, 5, 5]])


def test_real_bolts_are_counted(data):
    bolts = [each for each in crowded_photos(data) if each[0] == "bolts"][:3]
    measured = [measure(bridge.Counter(p.path), p.xyxy, examples) for _, p, examples in bolts]
    error, f1, _, after_corrections = np.mean(measured, axis=0)
    assert error < 0.2
    assert f1 > 0.8
    assert after_corrections > f1
