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


def test_two_tight_piles_are_two_objects_even_at_an_iou_of_0_6():
    random = np.random.default_rng(0)
    truth = np.array([[0.0, 0, 100, 200], [25, 0, 125, 200]])
    boxes = truth.repeat(5, axis=0) + random.normal(0, 1, (10, 4))
    scores = np.linspace(0.9, 0.1, 10)
    kept = bridge.suppress(boxes, scores)
    assert (iou(kept.xyxy, truth).diagonal() > 0.9).tolist() == [True, True]
    assert kept.confidence[0] == 0.9
    assert 0.1 < kept.confidence[1] < kept.score[1] == scores[5]
    assert len(bridge.suppress(boxes, scores, overlap=0.5)) == 1
    assert len(bridge.suppress(boxes[:6], scores[:6])) == 1


@pytest.mark.parametrize("seed", range(5))
def test_a_best_box_at_the_edge_of_its_pile_gives_no_second_copy_of_the_object(seed):
    kept = bridge.suppress(*piles(each=300, seed=seed)[1:])
    assert np.triu(iou(kept.xyxy, kept.xyxy), 1).max() <= 0.8


def test_a_score_for_each_class():
    boxes, scores = [[0, 0, 9, 9], [1, 0, 9, 9], [50, 0, 60, 9]], [[0.8, 0.1], [0.9, 0], [0, 0.3]]
    kept = bridge.suppress(boxes, scores)
    assert (kept.index.tolist(), kept.label.tolist()) == ([1, 2, 0], [0, 1, 1])
    kept = bridge.suppress(boxes, scores, names={0: "cat", 1: "dog"}, min_score=0.2)
    assert (kept.index.tolist(), kept.label.tolist()) == ([1, 2], ["cat", "dog"])
    assert len(bridge.suppress(np.empty((0, 4)), np.empty((0, 80)), names=range(80))) == 0
    with pytest.raises(dpm.InputError, match="2 columns, but `names` has 3"):
        bridge.suppress(boxes, scores, names=["background", "cat", "dog"])
    with pytest.raises(dpm.InputError, match="no name for the labels 1"):
        bridge.suppress(boxes, [[0.8], [0.9], [0.3]], [0, 0, 1], names=["cat"])


def test_tensors_with_gradients_or_half_precision(neural):
    import torch

    boxes = torch.tensor([[0.0, 0, 8, 8], [1, 0, 8, 8]], requires_grad=True)
    scores, labels = torch.tensor([0.5, 0.75], dtype=torch.bfloat16), torch.tensor([1.0, 1.0])
    kept = bridge.suppress(boxes, scores, labels, names=["cat", "dog"])
    assert (kept.confidence.tolist(), kept.label.tolist()) == ([0.75], ["dog"])


def test_objects_that_tiles_cut_come_out_whole():
    corners = np.array([[x, y] for x in (0, 160, 320) for y in (0, 160)], float)
    truth = np.array(
        [[10.0, 10, 60, 60], [170, 20, 260, 90], [60, 120, 450, 300], [100, 5, 199, 15]]
    )
    tiles = np.hstack([corners, corners + 200]).repeat(len(truth), axis=0)
    seen = np.tile(truth, (6, 1)).clip(tiles[:, [0, 1, 0, 1]], tiles[:, [2, 3, 2, 3]])
    seen, tiles = seen[dpm.boxes.area(seen) > 0], tiles[dpm.boxes.area(seen) > 0]
    scores = np.random.default_rng(0).uniform(0.5, 1, len(seen))
    assert len(bridge.suppress(seen, scores)) > 8
    kept = bridge.suppress(seen, scores, tiles=tiles)
    np.testing.assert_allclose(sorted(kept.xyxy.tolist()), sorted(truth.tolist()))
