"""Positive coverage by boxes: the pixel graph, and the window graph that approximates it."""

from typing import NamedTuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import submod
from bridge.graphs import PixelGraph, VotingWindows, WindowGraph, overlap_count, size_correction
from submod import strategies as some
from tests.proofs.claims import assert_monotone_submodular, assert_same_values
from tests.proofs.definitions import pixel_votes, subsets

SIDE = 6
SPANS = st.lists(st.integers(0, SIDE), min_size=2, max_size=2, unique=True).map(sorted)
BOXES = st.tuples(SPANS, SPANS).map(lambda spans: np.transpose(spans).ravel())
SIZES = st.tuples(st.integers(1, 5), st.integers(1, 5))


class Boxes(NamedTuple):
    xyxy: np.ndarray
    scores: np.ndarray
    sigma: np.ndarray

    def windows(self):
        return VotingWindows.from_boxes(self.xyxy, self.scores, self.sigma)

    def votes(self):
        return pixel_votes(self.xyxy, self.scores, SIDE)

    def shared_area(self, *hypotheses):
        return (self.votes()[list(hypotheses)] > 0).all(axis=0).sum()

    def unit_votes(self):
        return self.votes().max(axis=1)

    def overlap_vote(self, a, h):
        return self.shared_area(a, h) * self.unit_votes()[[a, h]].min()


@st.composite
def boxes(draw, least=1, corrected=False):
    xyxy = np.array(draw(st.lists(BOXES, min_size=least, max_size=4)))
    sigma = draw(some.vectors(len(xyxy), some.fractions())) if corrected else np.ones(len(xyxy))
    return Boxes(xyxy, draw(some.vectors(len(xyxy))), sigma)


def window_objective(case):
    """4.17 and 4.20."""
    every = range(len(case.scores))
    votes = [[case.sigma[a] * case.overlap_vote(a, h) for h in every] for a in every]
    return lambda A: sum(
        case.scores[h] if h in A else max((votes[a][h] for a in A), default=0) for h in every
    )


@given(boxes())
def test_equations_4_11_to_4_14_pixels_share_out_the_score(case):
    W, windows = case.votes(), case.windows()
    sum_max = PixelGraph(windows, "sum-max")
    assert [sum_max([h]) for h in sum_max.ground] == pytest.approx(case.scores)
    assert_same_values(sum_max, submod.FacilityLocation(W))
    assert_same_values(PixelGraph(windows), submod.EdgeCoverage(W))
    assert_same_values(PixelGraph(windows, "edge-count"), submod.EdgeCoverage.counting(W))


@given(boxes())
def test_equation_4_15_one_pick(case):
    others = sum(case.overlap_vote(0, h) for h in range(1, len(case.scores)))
    assert PixelGraph(case.windows())([0]) == pytest.approx(case.scores[0] + others)


@given(boxes(least=2))
def test_equation_4_16_two_picks(case):
    u, expected = case.unit_votes(), case.scores[:2].sum()
    for h in range(2, len(u)):
        both = case.shared_area(0, 1, h)
        expected += sum((case.shared_area(a, h) - both) * min(u[a], u[h]) for a in (0, 1))
        expected += both * min(max(u[:2]), u[h])
    assert PixelGraph(case.windows())([0, 1]) == pytest.approx(expected)


@given(boxes())
def test_equation_4_17_the_window_objective_is_monotone_submodular(case):
    f = WindowGraph(case.windows())
    assert_same_values(f, window_objective(case))
    assert_monotone_submodular(f)


@given(boxes(corrected=True))
def test_equation_4_19_on_pixels(case):
    f = PixelGraph(case.windows())
    assert_same_values(f, submod.EdgeCoverage(case.votes(), case.sigma))
    assert_monotone_submodular(f)


@given(boxes(corrected=True))
def test_equation_4_20_the_multiscale_window_objective_is_monotone_submodular(case):
    f = WindowGraph(case.windows())
    assert_same_values(f, window_objective(case))
    assert_same_values(f, submod.FacilityLocation.from_networkx(f.to_networkx()))
    assert_monotone_submodular(f)


@given(st.one_of(boxes(), boxes(corrected=True)))
def test_windows_bound_pixels_from_below_and_agree_on_one_pick(case):
    windows, pixels = WindowGraph(case.windows()), PixelGraph(case.windows())
    for A in subsets(windows.ground):
        assert windows(A) <= pixels(A) + 1e-9
        assert len(A) > 1 or windows(A) == pytest.approx(pixels(A))


@given(SIZES, SIZES)
def test_4_1_5_the_overlap_count_counts_offsets(first, second):
    x, y = np.mgrid[-9:10, -9:10]
    overlap = (x < first[0]) & (x + second[0] > 0) & (y < first[1]) & (y + second[1] > 0)
    assert overlap_count(first, second) == overlap.sum()


@given(st.lists(SIZES, min_size=1, max_size=4))
def test_4_1_5_sigma_evens_out_the_overlaps_and_is_at_most_one(types):
    sigma = size_correction(types, types)
    totals = np.array([sum(overlap_count(size, other) for other in types) for size in types])
    assert sigma * totals == pytest.approx(totals.min())
    assert sigma.max() == 1


@given(boxes(least=4, corrected=True), st.lists(st.booleans(), min_size=4, max_size=4))
def test_4_2_1_roots_and_parts_merged_are_monotone_submodular(case, is_part):
    owner, is_part = np.array([0, 0, 1, 2]), np.array(is_part)
    windows = VotingWindows(case.xyxy, case.scores, owner, is_part, case.sigma[:3])
    layers = [case.votes() * (is_part == layer)[:, None] for layer in (False, True)]
    merged = (np.arange(3)[:, None] == owner) @ np.hstack(layers)
    assert_same_values(PixelGraph(windows), submod.EdgeCoverage(merged, case.sigma[:3]))
    assert_monotone_submodular(PixelGraph(windows))
    assert_monotone_submodular(WindowGraph(windows))
