"""A counterexample to each claim of chapters 2 to 4 and 6 that fails, or lacks a condition."""

import math

import numpy as np
import pytest

import submod
from bridge.graphs import (
    PixelGraph,
    SeparateGraphs,
    VotingWindows,
    WindowGraph,
    overlap_count,
    size_correction,
)
from submod import EdgeCoverage, FacilityLocation, SetFunction, check_monotone, check_submodular
from tests.proofs.definitions import subsets


def test_2_3_a_concave_function_that_falls_is_not_monotone():
    count = submod.Modular([1, 1])
    assert check_monotone(count)
    assert check_monotone(SetFunction(lambda A: -count(A), 2)).counterexample.gain == -1


def test_2_3_truncation_needs_a_monotone_function():
    truncated = submod.Truncated(submod.Modular([1, -1]), 0)
    found = check_submodular(truncated).counterexample
    assert found.later_gain - found.gain == 1
    assert not truncated.submodular


def test_3_10_needs_non_negative_votes():
    negative = SetFunction(lambda A: max((-1 for _ in A), default=0), 2)
    assert not check_monotone(negative)
    assert not check_submodular(negative)
    with pytest.raises(submod.InputError, match=r"W\[0, 0\] is -1"):
        FacilityLocation([[-1], [-1]])


def test_3_11_loses_the_guarantee():
    f = submod.Penalized(FacilityLocation([[7, 0], [0, 7], [4, 4]]), 3)
    greedy = submod.maximize(f, k=3, method="lazy", min_gain=0)
    assert (greedy.items, greedy.value, f([0, 1])) == ([2], 5, 8)
    assert greedy.value / f([0, 1]) < 1 - 1 / math.e
    assert not f.monotone
    assert not check_monotone(f)


@pytest.mark.parametrize("n", [4, 40])
def test_3_11_has_no_constant_guarantee(n):
    mu = n - 2
    f = submod.Penalized(FacilityLocation(np.vstack([(mu + 1) * np.eye(n), np.ones(n)])), mu)
    assert (submod.maximize(f, k=n, method="lazy", min_gain=0).value, f(range(n))) == (2, n)


def test_3_3_3_discounts_without_a_clamp_are_not_gains():
    W = np.array([[4, 0, 0], [1, 2, 0], [0, 0, 1]])
    discounted = np.where(W > 0, W - W[0], 0).sum(axis=1)
    assert list(discounted[1:]) == [-1, 1]
    assert [FacilityLocation(W).gain(h, [0]) for h in (1, 2)] == [2, 1]


def test_4_1_2_the_sum_variant_is_not_facility_location():
    # Every coverage function weighs the elements that a set T of items shares by 0 or more.
    def least_weight(f):
        every = set(f.ground)
        return min(
            sum((-1) ** (len(T) - len(S) + 1) * f(every - set(S)) for S in subsets(T))
            for T in subsets(every)
            if T
        )

    votes = np.c_[[1, 1, 1, 1, 3]]
    assert least_weight(EdgeCoverage(votes, combine="sum")) < 0 <= least_weight(EdgeCoverage(votes))


def test_4_1_4_spreading_a_discounted_score_again_depends_on_the_order():
    boxes, scores = [[0, 0, 1, 1], [1, 0, 2, 1], [0, 0, 2, 1]], np.array([1.0, 2, 4])

    def total(order):
        left = scores
        for pick in order:
            graph = WindowGraph(VotingWindows.from_boxes(boxes, left)).explicit()
            left = left - graph.matrix.to_scipy().toarray()[pick]
        return (scores - left).sum()

    windows = VotingWindows.from_boxes(boxes, scores)
    assert (total([0, 1]), total([1, 0])) == (11 / 2, 6)
    assert (WindowGraph(windows)([0, 1]), PixelGraph(windows)([0, 1])) == (5, 6)


def test_4_1_5_the_printed_overlap_count_is_too_small():
    def printed(width, height):
        return 4 * (width - 1) * (height - 1)

    assert (printed(2, 2), overlap_count((2, 2), (2, 2))) == (4, 9)
    assert (printed(1, 1), size_correction((1, 1), [(1, 1)])) == (0, 1)


def test_theorem_4_13_needs_sigma_of_at_most_one():
    f = EdgeCoverage([[1], [1]], [2, 2])
    assert (f([0]), f([0, 1])) == (3, 2)
    assert not f.monotone


def test_4_19_leaves_an_exact_duplicate_some_gain():
    f = EdgeCoverage([[1], [1]], [1 / 2, 1 / 2])
    assert (f([0]), f([0, 1])) == (3 / 2, 2)


def test_4_21_depends_on_the_order():
    shared_part = [[0, 0, 1, 1]] * 2
    windows = VotingWindows(shared_part, [1, 1 / 2], [0, 1], [True, True], [1, 1])
    f = SeparateGraphs(windows, [1, 1 / 2])
    assert (sum(f.gains_along([0, 1])), sum(f.gains_along([1, 0]))) == (1, 1 / 2)
    assert not f.submodular


def test_6_1_3_a_shift_changes_the_picks():
    def shifted(W, shift):
        return np.where(W, np.add(W, shift), 0)

    crowded = [[1, 0], [1, 0], [0, 3]]
    gains = [[EdgeCoverage(shifted(crowded, by))([h]) for h in range(3)] for by in (0, 2)]
    assert gains == [[2, 2, 3], [6, 6, 5]]

    wide = [[6, 1, 0, 0], [1, 4, 0, 0], [0, 0, 1, 1]]
    picks = [submod.maximize(FacilityLocation(shifted(wide, by)), k=2).items for by in (0, 1)]
    assert picks == [[0, 1], [0, 2]]


def test_6_1_4_one_map_of_best_votes_cannot_serve_4_19():
    covers = [EdgeCoverage([[1], [4], [w]], [1, 1 / 2, 1])([0, 1]) - 5 for w in (1, 2, 4)]
    assert covers == [1, 1, 2]
    # Any sigma * min(M, w) is concave in w, but here the slope rises.
    assert list(np.diff(covers) / np.diff([1, 2, 4])) == [0, 1 / 2]
