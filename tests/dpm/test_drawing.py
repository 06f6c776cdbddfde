import numpy as np

import dpm
from dpm.boxes.detections import Detections

BLACK = np.zeros((200, 200, 3), np.uint8)


def test_boxes_are_drawn_on_their_own_pixels_and_parts_on_request():
    parts = [[[50, 50, 150, 150], [70, 70, 90, 90], [np.nan] * 4]]
    found = Detections([[50, 50, 150, 150]], [0.5], "猫\ncat", parts=parts)
    for with_parts, columns in (False, [50, 51, 148, 149]), (True, [50, 51, 70, 89, 148, 149]):
        row = np.asarray(dpm.draw_detections(BLACK, found, parts=with_parts))[80]
        assert np.flatnonzero(row.any(axis=1)).tolist() == columns
    assert not BLACK.any()


def test_boxes_far_outside_or_without_area_do_no_harm():
    found = Detections([[-1e300, -1e300, 1e300, 1e300], [5, 5, 5, 5]], [1, 2])
    assert not np.asarray(dpm.draw_detections(BLACK, found))[50:].any()


def test_no_box_strikes_out_a_caption():
    image, boxes = np.zeros((100, 200, 3), np.uint8), [[20, 50, 120, 90], [40, 30, 180, 95]]
    found = Detections(boxes, [0.5, 0.9], ["platelet", "cell"])
    alone, both = (np.asarray(dpm.draw_detections(image, each)) for each in (found[:1], found))
    assert alone[34:50, 20:60].any()
    np.testing.assert_array_equal(both[34:50, 20:60], alone[34:50, 20:60])
