import numpy as np
import pytest

import dpm
from dpm.boxes import intersection
from dpm.boxes.index import BoxIndex


def mixed_boxes(count):
    """Whole-numbered boxes, so that some touch, with sides from 0 to 250."""
    random = np.random.default_rng(count)
    corner = random.integers(-300, 300, (count, 2))
    return np.hstack([corner, corner + np.floor(2 ** random.uniform(-0.2, 8, (count, 2)))])


def with_outlier(boxes):
    return np.vstack([boxes, [-1e15, -1e15, 1e15, 1e15]])


@pytest.mark.parametrize("count", [0, 1, 15, 16, 17, 255, 256, 257, 4096, 9000])
@pytest.mark.parametrize(
    "change", [np.copy, with_outlier, lambda b: b * 1e-100, lambda b: b[np.arange(len(b)) % 3]]
)
def test_a_search_finds_exactly_the_boxes_that_overlap_in_order(count, change):
    boxes = change(mixed_boxes(count))
    index, queries = BoxIndex(boxes), np.vstack([boxes[:20], [-999, -999, 999, 999]])
    for box, shared in zip(queries, intersection(queries, boxes), strict=True):
        assert np.array_equal(index.overlapping(box), np.flatnonzero(shared))


def test_boxes_too_far_apart_to_subtract_are_still_found():
    boxes = np.vstack([mixed_boxes(99), [-1.7e308, 0, -1.6e308, 0], [1.6e308, 0, 1.7e308, 0]])
    expected = np.flatnonzero(intersection(boxes[:1], boxes))
    assert np.array_equal(BoxIndex(boxes).overlapping(boxes[0]), expected)


@pytest.mark.parametrize(("shape", "ends"), [((3, 5), None), ((3, 4), [2, 1]), ((3, 4), [4])])
def test_arrays_that_do_not_fit_are_refused(shape, ends):
    with pytest.raises(dpm.InputError):
        BoxIndex(np.zeros(shape), ends)
