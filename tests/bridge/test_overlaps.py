import numpy as np
import pytest

from bridge._overlaps import distinct_pairs, overlapping_pairs
from dpm.boxes import intersection, iou


def random_boxes(count, seed, extent=100):
    random = np.random.default_rng(seed)
    corner = random.integers(-extent, extent, (count, 2))
    return np.hstack([corner, corner + random.integers(0, 90, (count, 2))]).astype(float)


def dense(indptr, columns, shared, width):
    matrix = np.zeros((len(indptr) - 1, width))
    matrix[np.repeat(np.arange(len(matrix)), np.diff(indptr)), columns] = shared
    assert np.array_equal(matrix.nonzero()[1], columns), "columns ascend, with no zeros"
    return matrix


@pytest.mark.parametrize("min_iou", [0, 0.13, 0.71])
@pytest.mark.parametrize("shape", [(0, 5), (5, 0), (1, 1), (900, 64), (65, 129), (40, 4200)])
def test_pairs_equal_the_dense_matrix(shape, min_iou):
    first, second = random_boxes(shape[0], 1), random_boxes(shape[1], 2)
    expected = intersection(first, second) * (iou(first, second) > min_iou)
    assert np.array_equal(dense(*overlapping_pairs(first, second, min_iou), shape[1]), expected)


def test_distinct_pairs_stay_in_their_run_and_skip_repeats():
    boxes, ends = random_boxes(300, 3, extent=20), np.array([70, 70, 200, 300])
    run = np.searchsorted(ends, np.arange(300), "right")
    overlap = iou(boxes, boxes) * (run[:, None] == run)
    expected = []
    for row in range(300):
        if not (overlap[expected, row] > 0.61).any():
            expected.append(row)
    rows, *pairs = distinct_pairs(boxes, ends, 0.13, 0.61)
    assert rows.tolist() == expected
    assert np.array_equal(dense(*pairs, 300), (intersection(boxes, boxes) * (overlap > 0.13))[rows])
