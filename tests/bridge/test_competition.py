import pytest

import dpm
from bridge.competition import compete

HERE, THERE = [0, 0, 10, 10], [50, 0, 60, 10]
COW = dpm.Detections([HERE], [0.8], "cow")
HORSE = dpm.Detections([HERE, THERE], [0.4, 0.3], "horse")


def test_the_likelier_class_keeps_a_box_and_other_boxes_are_left_alone():
    cow, horse = compete([COW, HORSE], [True, True])
    assert cow.confidence.tolist() == [0.8]
    assert horse.xyxy.tolist() == [THERE, HERE]
    assert horse.confidence == pytest.approx([0.3, 0.4 * (0.4 / 0.6) / (0.8 / 0.2)])


def test_a_class_does_not_compete_with_itself_or_with_one_that_stays_out():
    twin = dpm.Detections([HERE], [0.9], "horse")
    _, horse, _ = compete([COW, HORSE, twin], [False, True, True])
    assert horse.confidence.tolist() == [0.4, 0.3]
