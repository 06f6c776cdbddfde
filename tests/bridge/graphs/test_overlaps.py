import numpy as np

from bridge.graphs._overlaps import distinct_pairs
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
