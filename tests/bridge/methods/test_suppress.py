import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bridge
import dpm
from dpm.boxes import iou


def piles(objects=12, each=40, jitter=0.06, seed=0):
    """True boxes on a grid, noisy copies of them, and logits that fall with the noise."""
    random = np.random.default_rng(seed)
    corner = 300.0 * np.stack(np.divmod(np.arange(objects), 40), axis=1)
    size = random.uniform(40, 160, (objects, 2))
    truth = np.hstack([corner, corner + size])
    noise = random.normal(0, jitter, (objects, each, 4))
    boxes = truth[:, None] + noise * np.tile(size, 2)[:, None]
    logits = random.normal(0, 2, (objects, 1)) + random.normal(0, 0.5, (objects, each))
    return truth, boxes.reshape(-1, 4), (logits - 3 * np.abs(noise).sum(axis=2)).ravel()


@pytest.mark.parametrize("each", [1, 2, 5, 40, 300])
def test_one_box_for_each_object(each):
    truth, boxes, logits = piles(each=each)
    kept = bridge.suppress(boxes, logits)
    assert sorted(iou(kept.xyxy, truth).argmax(axis=1)) == list(range(len(truth)))
    assert np.array_equal(kept.confidence, logits[kept.index])
    assert np.array_equal(kept.confidence, np.sort(logits.reshape(-1, each).max(axis=1))[::-1])


def test_fused_boxes_fit_better_than_the_best_scoring_ones():
    truth, boxes, logits = piles()
    fused, plain = bridge.suppress(boxes, logits), bridge.suppress(boxes, logits, fuse=False)
    assert np.array_equal(plain.xyxy, boxes[plain.index])
    assert iou(fused.xyxy, truth).max(axis=1).mean() > 0.95 > iou(plain.xyxy, truth).max(1).mean()


@pytest.mark.parametrize(
    "rescale", [lambda s: 1 / (1 + np.exp(-s)), lambda s: s - 1000, lambda s: s * 1e-9]
)
def test_the_scale_of_scores_keeps_the_picks_and_barely_moves_the_boxes(rescale):
    _, boxes, logits = piles(jitter=0.12)
    first, second = bridge.suppress(boxes, logits), bridge.suppress(boxes, rescale(logits))
    assert np.array_equal(first.index, second.index)
    assert iou(first.xyxy, second.xyxy).diagonal().min() > 0.95


@pytest.mark.parametrize("overlap", [0, 0.1, 0.3, 0.5, 0.9])
@pytest.mark.parametrize("shift", [2, 20, 40, 70, 99, 100])
def test_two_lone_boxes_are_treated_as_nms_would(overlap, shift):
    kept = bridge.suppress([[0, 0, 100, 50], [shift, 0, 100 + shift, 50]], [1, 2], overlap=overlap)
    assert kept.index.tolist() == ([1] if (100 - shift) / (100 + shift) > overlap else [1, 0])


@pytest.mark.parametrize("other", [[50, 0, 150, 200], [30, 60, 70, 140]], ids=["beside", "inside"])
def test_a_weak_object_survives_next_to_a_strong_one(other):
    random = np.random.default_rng(0)
    boxes = np.repeat([[0, 0, 100, 200], other], [60, 4], axis=0) + random.normal(0, 2, (64, 4))
    kept = bridge.suppress(boxes, -np.arange(64))
    assert kept.index.tolist() == [0, 60]
    assert iou(kept.xyxy[1:], np.array([other], float)) > 0.85


def test_classes_do_not_affect_each_other():
    _, boxes, logits = piles(jitter=0.12)
    labels = np.random.default_rng(0).choice(["cat", "dog", "owl"], len(boxes))
    kept = bridge.suppress(boxes, logits, labels)
    for name in ("cat", "dog", "owl"):
        rows = np.flatnonzero(labels == name)
        alone, among = bridge.suppress(boxes[rows], logits[rows]), kept[kept.label == name]
        assert np.array_equal(rows[alone.index], among.index)
        assert np.array_equal(alone.xyxy, among.xyxy)
    assert np.array_equal(
        bridge.suppress(boxes, logits, labels, max_detections=5).index, kept.index[:5]
    )


def test_ties_empty_input_and_flat_boxes():
    kept = bridge.suppress([[0.1, 0.2, 0.7, 0.9]] * 3, [-1, -1, -1])
    assert (kept.index.tolist(), kept.xyxy.tolist()) == ([0], [[0.1, 0.2, 0.7, 0.9]])
    assert bridge.suppress([], [], []).xyxy.shape == (0, 4)
    assert bridge.suppress([[0, 0, 9, 9], [3, 3, 3, 8]], [1, 2]).index.tolist() == [1, 0]


@given(st.lists(st.tuples(*[st.integers(0, 6)] * 5), max_size=30), st.floats(0, 0.99))
def test_no_two_results_overlap(rows, overlap):
    table = np.array(rows, float).reshape(-1, 5)
    boxes = np.hstack([table[:, :2], table[:, :2] + table[:, 2:4]])
    kept = bridge.suppress(boxes, table[:, 4], overlap=overlap)
    assert len(set(kept.index)) == len(kept) >= min(len(rows), 1)
    assert (np.triu(iou(kept.xyxy, kept.xyxy), 1) <= overlap + 1e-12).all()
    assert (np.diff(kept.confidence) <= 0).all()


@pytest.mark.parametrize("objects", [1, 1000])
def test_many_boxes_need_no_quadratic_matrix(objects):
    _, boxes, logits = piles(objects, 20_000 // objects, jitter=0.04)
    tracemalloc.start()
    kept = bridge.suppress(boxes, logits)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(kept) == objects
    assert peak < 50e6


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"scores": [1, np.nan]}, r"scores\[1\]"),
        ({"boxes": [[0, 0, 1, 1], [5, 5, 2, 2]]}, "x1 y1 x2 y2"),
        ({"boxes": [[0, 0, 1, 1], [0, 0, 1e200, 1e200]]}, "beyond"),
        ({"labels": [1]}, "labels has shape"),
        ({"labels": ["a", None]}, "all numbers or all text"),
        ({"overlap": 50}, "overlap"),
        ({"max_detections": -1}, "max_detections"),
    ],
)
def test_bad_input_is_named(change, message):
    with pytest.raises(dpm.InputError, match=message):
        bridge.suppress(**{"boxes": [[0, 0, 1, 1]] * 2, "scores": [1, 2]} | change)


@pytest.mark.parametrize("sure", [1, 3])
def test_a_sure_box_survives_beside_any_number_of_doubtful_ones(sure):
    random = np.random.default_rng(0)
    doubtful = random.normal([122, 122, 217, 217], 4, (200, 4))
    boxes = np.vstack([[[100, 100, 200, 200]] * sure, doubtful])
    kept = bridge.suppress(boxes, np.r_[[0.99] * sure, random.uniform(0, 0.01, 200)])
    assert (kept.index[0], kept.confidence[0]) == (0, 0.99)
    assert iou(kept.xyxy[:1], boxes[:1]) > 0.9


def test_a_crowd_of_near_zero_scores_does_not_drag_a_sure_box():
    random = np.random.default_rng(0)
    sure = np.array([[0.0, 0, 100, 100]])
    crowd = sure + random.normal([20, 0, 20, 0], 1, (300, 4))
    kept = bridge.suppress([*sure, *crowd], [0.99, *random.uniform(0, 0.005, 300)])
    assert kept.index[0] == 0
    np.testing.assert_allclose(kept.xyxy[:1], sure, atol=2)


def test_the_best_box_is_kept_beside_a_pile_that_scores_nearly_as_well():
    left = np.repeat([45, 0, 12, 500], [1, 30, 10, 1])
    boxes = left[:, None] * [1, 0, 1, 0] + [0, 0, 100, 100]
    kept = bridge.suppress(boxes, [0.9, *[0.6] * 40, 0.1])
    assert kept.confidence.tolist() == [0.9, 0.6, 0.1]


@pytest.mark.parametrize("seed", range(5))
def test_a_box_that_overlaps_no_better_one_is_kept(seed):
    _, boxes, _ = piles(jitter=0.14, seed=seed)
    unrivalled = np.flatnonzero(~np.tril(iou(boxes, boxes), -1).any(axis=1))
    assert set(unrivalled) <= set(bridge.suppress(boxes, -np.arange(len(boxes))).index)
