import numpy as np
import pytest

from dpm.fewshot.patches import unit
from dpm.fewshot.pooling import NAMES, Pooled, PooledScores, integral_image, pooled
from dpm.fewshot.voting import PatchBoxes, box_bias, box_voting, misses

NO_BOXES = np.empty((0, 4))
VECTORS = np.random.default_rng(0).normal(size=(12, 16, 5)).astype(np.float32)


def test_a_pooled_vector_is_the_mean_with_the_middle_counted_three_times():
    expected = VECTORS[2:10, 3:7].sum(axis=(0, 1)) + 2 * VECTORS[4:8, 4:6].sum(axis=(0, 1))
    found = pooled(integral_image(VECTORS), np.array([[3.0, 2, 7, 10]]))
    np.testing.assert_allclose(found[0], unit(expected), atol=1e-5)


@pytest.mark.parametrize(
    ("box", "patch"),
    [([4.4, 7.4, 4.6, 7.6], (7, 4)), ([-9, -9, -5, -5], (0, 0)), ([16, 12, 20, 20], (11, 15))],
)
def test_a_box_that_is_tiny_or_outside_takes_the_nearest_patch(box, patch):
    found = pooled(integral_image(VECTORS), np.array([box], float))
    np.testing.assert_allclose(found[0], unit(VECTORS[patch]), atol=1e-4)


def scene(*things):
    """Patches of three parts and a ground. A thing is its box, and its upper and lower part."""
    vectors = np.tile(np.eye(4, dtype=np.float32)[3], (24, 32, 1))
    for (left, top, right, bottom), upper, lower in things:
        vectors[top:bottom, left:right] = np.eye(4)[upper]
        vectors[(top + bottom) // 2 : bottom, left:right] = np.eye(4)[lower]
    return vectors


def test_a_thing_that_shares_only_a_part_is_less_like_the_class():
    own, other = (2, 2, 10, 10), (20, 4, 28, 12)
    photo = Pooled.of(scene((own, 0, 1)), np.array([own], float), NO_BOXES)
    sums = integral_image(scene((own, 0, 1), (other, 0, 2)))
    boxes = np.array([own, other, (12, 14, 18, 22)], float)
    measures = dict(
        zip(NAMES, PooledScores.fit([photo], [True])(pooled(sums, boxes)).T, strict=True)
    )
    assert measures["whole.likeness"] == pytest.approx([1, 0.5, 0], abs=1e-5)
    assert measures["whole.margin"] == pytest.approx([1, 0.5, 0], abs=0.05)


def test_an_unfinished_photo_does_not_teach_that_a_variant_is_background():
    marked, variant = unit(np.array([[1, 0, 0], [1, 0.5, 0]], np.float32))
    photo = Pooled(marked[None], np.array([variant, [0, 0, 1]], np.float32))
    finished, unfinished = (
        PooledScores.fit([photo], [each])(variant[None]) for each in (True, False)
    )
    assert unfinished[0, 2] == pytest.approx(variant @ marked)
    assert finished[0, 2] < 0.6


def test_a_window_moves_to_the_box_that_its_sure_patches_name():
    named = np.tile(np.array([4, 3, 12, 9], np.float32), (12, 16, 1))
    named[:, 12:] = 12, 0, 16, 12
    window = np.array([[5.0, 3, 13, 10]])
    sure, unsure = (box_voting(window, PatchBoxes(np.full((12, 16), p), named)) for p in (1, 0))
    assert sure[0] == pytest.approx([4, 3, 12, 9], abs=0.05)
    assert unsure.tolist() == window.tolist()


def test_a_margin_around_every_box_is_a_habit_and_one_wild_box_is_not():
    patch_boxes = PatchBoxes(np.ones((12, 16)), np.tile(np.array([4.0, 2, 12, 10]), (12, 16, 1)))
    drawn = np.array([[3.2, 2, 12.8, 10]] * 36 + [[4, 2, 12, 14]])
    assert box_bias(misses(drawn, patch_boxes)) == pytest.approx([-0.09, 0, 0.09, 0], abs=1e-3)
    assert box_bias(misses(NO_BOXES, patch_boxes)).tolist() == [0] * 4
