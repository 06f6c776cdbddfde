import numpy as np
import pytest

import dpm

BOXES = [[0, 0, 1, 1], [0, 0, 2, 2], [0, 0, 3, 3]]


@pytest.mark.parametrize("rows", [1, [1], slice(1, 2), np.array([False, True, False])])
def test_indexing_keeps_the_columns_parallel(rows):
    one = dpm.Detections(BOXES, [3, 2, 1], ["a", "b", "c"])[rows]
    assert (one.xyxy.tolist(), one.confidence[0], one.label[0], one.index[0]) == (
        [BOXES[1]],
        2,
        "b",
        1,
    )


def test_merging_ranks_and_pads_the_parts():
    first = dpm.Detections(BOXES[:2], [3, 1], "a", parts=np.ones((2, 1, 4)))
    merged = dpm.Detections.merge([first, dpm.Detections(BOXES[2:], [2], "long"), dpm.Detections()])
    assert merged.label.tolist() == ["a", "long", "a"]
    np.testing.assert_array_equal(merged.parts[:, 0, 0], [1, np.nan, 1])


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(dpm.InputError, match="3 boxes, but gain"):
        dpm.Detections(BOXES, [3, 2, 1], gain=[1])
