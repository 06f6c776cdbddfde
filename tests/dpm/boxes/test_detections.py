import json
import pickle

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


def test_conversions():
    found = dpm.Detections(BOXES, [3, 2, 1], ["dog", "cat", "dog"], classes=["dog", "cow", "cat"])
    assert json.loads(json.dumps(found.to_json()))[1] == {
        "label": "cat",
        "confidence": 2,
        "xyxy": [0, 0, 2, 2],
    }
    assert found.to_pandas().loc[1, ["label", "confidence", "x2"]].tolist() == ["cat", 2, 2]
    theirs = found.to_supervision()
    assert (theirs.class_id.tolist(), theirs.box_area.tolist()) == ([0, 2, 0], [1, 4, 9])
    assert theirs["class_name"].tolist() == ["dog", "cat", "dog"]
    assert found.to_supervision({"cat": 17, "dog": 18}).class_id.tolist() == [18, 17, 18]
    assert dpm.Detections(BOXES, [3, 2, 1], [7, 4, 7]).to_supervision().class_id.tolist() == [
        7,
        4,
        7,
    ]
    assert len(found[:0].to_supervision()) == len(found[:0].to_pandas()) == 0


def test_a_class_keeps_its_id_when_the_others_are_absent():
    found = dpm.Detections(BOXES, [3, 2, 1], ["dog", "cat", "dog"], classes=["dog", "cat"])
    for each in (found[1], dpm.Detections.merge([found[1], found[:0]]), found[1].moved(5, 5)):
        assert pickle.loads(pickle.dumps(each)).to_supervision().class_id.tolist() == [1]
