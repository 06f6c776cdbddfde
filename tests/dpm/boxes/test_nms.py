import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpm
from tests.dpm import definitions
from tests.dpm.boxes.test_index import mixed_boxes


@st.composite
def scored_boxes(draw):
    rng, count = np.random.default_rng(draw(st.integers(0, 999))), draw(st.integers(0, 40))
    corners = rng.integers(0, 12, (count, 2))
    boxes = np.hstack([corners, corners + rng.integers(0, 9, (count, 2))])
    return boxes.astype(float), rng.integers(-3, 4, count).astype(float)


@given(scored_boxes(), st.sampled_from([0, 0.3, 0.5, 1]), st.sampled_from(["covered", "iou"]))
def test_nms_matches_its_definition(scored, overlap, measure):
    expected = definitions.nms(*scored, overlap, measure)
    assert dpm.nms(*scored, overlap, measure=measure).tolist() == expected
    assert dpm.nms(*scored, overlap, measure=measure, limit=2).tolist() == expected[:2]


@given(scored_boxes())
def test_soft_nms_matches_its_definition(scored):
    boxes, scores = scored[0], np.abs(scored[1])
    left, decay = scores.copy(), np.exp(-(dpm.boxes.iou(boxes, boxes) ** 2) / 0.3)
    for pick, decayed in zip(*dpm.soft_nms(boxes, scores, 0.3), strict=True):
        assert decayed == pytest.approx(left[pick]) == left.max()
        left *= decay[pick]
        left[pick] = 0
    assert (left <= 1e-3).all()


@pytest.mark.parametrize("measure", ["covered", "iou"])
def test_both_match_their_definitions_on_hundreds_of_mixed_sizes(measure):
    boxes = mixed_boxes(600)
    scores = np.random.default_rng(0).integers(1, 50, 600).astype(float)
    covered = dpm.boxes.intersection(boxes, boxes) / np.maximum(dpm.boxes.area(boxes), 1)
    overlap = covered if measure == "covered" else dpm.boxes.iou(boxes, boxes)
    for picks, decay in [
        (dpm.nms(boxes, scores, 0.3, measure=measure), overlap <= 0.3),
        (dpm.soft_nms(boxes, scores, 0.2, measure=measure)[0], np.exp(-(overlap**2) / 0.2)),
    ]:
        left = scores.copy()
        for pick in picks:
            assert left[pick] == pytest.approx(left.max())
            left *= decay[pick]
            left[pick] = 0
        assert len(picks) > 20
        assert left.max() <= 1e-3


@pytest.mark.parametrize(
    ("boxes", "scores", "message"),
    [
        ([[0, 0, 1, 1]], [np.nan], r"scores\[0\] is nan"),
        ([[0, 0, 1, np.inf]], [1], r"boxes\[0, 3\] is inf"),
        ([[5, 5, 2, 2]], [1], "x1 y1 x2 y2"),
        ([[0, 0, 1]], [1], "shape"),
        ([[0, 0, 1, 1]], [1, 2], "1 boxes"),
    ],
)
def test_bad_boxes_are_named(boxes, scores, message):
    with pytest.raises(dpm.InputError, match=message):
        dpm.nms(boxes, scores)


@pytest.mark.parametrize(
    ("suppress", "name", "value"),
    [(dpm.nms, "overlap", "0.5"), (dpm.soft_nms, "sigma", [1, 2]), (dpm.soft_nms, "floor", np.nan)],
)
def test_an_option_that_is_no_number_is_named(suppress, name, value):
    with pytest.raises(dpm.InputError, match=f"{name} must be a .*number"):
        suppress([[0, 0, 1, 1]], [1], **{name: value})
