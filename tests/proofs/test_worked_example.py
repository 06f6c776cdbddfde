"""Every objective on one graph of three hypotheses and four elements."""

import numpy as np
import pytest

import submod
from bridge.graphs import PixelGraph, VotingWindows, WindowGraph

W = [[2, 2, 0, 0], [0, 3, 3, 0], [0, 1, 1, 1]]
CLUSTERS = [[0, 1, -1, -1], [-1, 1, 2, -1], [-1, 0, 2, 2]]
SIGMA = [1, 1 / 2, 3 / 4]
PRIOR = [1 / 2, 3 / 4, 1 / 4]
# The same votes, as boxes over a row of four pixels.
BOXES, SCORES = [[0, 0, 2, 1], [1, 0, 3, 1], [1, 0, 4, 1]], [4, 6, 3]
PLAIN = VotingWindows.from_boxes(BOXES, SCORES)
CORRECTED = VotingWindows.from_boxes(BOXES, SCORES, SIGMA)

SETS = ["a", "b", "c", "ab", "ac", "bc", "abc"]
PASSIVE = {
    "3.10": (
        [submod.FacilityLocation(W), PixelGraph(PLAIN, "sum-max")],
        [4, 6, 3, 8, 6, 7, 9],
    ),
    "3.11": ([submod.Penalized(submod.FacilityLocation(W), 2)], [2, 4, 1, 4, 2, 3, 3]),
    "4.3": (
        [submod.EdgeCoverage.counting(W), PixelGraph(PLAIN, "edge-count")],
        [4, 5, 6, 6, 7, 6, 7],
    ),
    "4.9": (
        [
            submod.EdgeCoverage(W),
            PixelGraph(PLAIN),
            submod.FacilityLocation([[2, 5, 0, 0], [0, 6, 4, 0], [0, 3, 2, 1]]),
        ],
        [7, 10, 6, 12, 10, 11, 13],
    ),
    "sum": ([submod.EdgeCoverage(W, combine="sum")], [7, 10, 6, 12, 11, 11, 13]),
    "4.17": ([WindowGraph(PLAIN)], [7, 10, 6, 12, 9, 11, 13]),
    "4.19": (
        [submod.EdgeCoverage(W, SIGMA), PixelGraph(CORRECTED)],
        [7, 8, 21 / 4, 23 / 2, 39 / 4, 10, 13],
    ),
    "4.20": ([WindowGraph(CORRECTED)], [7, 8, 21 / 4, 11, 9, 10, 13]),
}

ANSWERS = ["a-", "c-", "a- c-", "a+ c-", "a- b+", "b- c+", "a- b+ c-", "a- b- c-"]
ACTIVE = {
    "5.6": [2, 5 / 2, 4, 5 / 2, 2, 5 / 2, 4, 21 / 4],
    "5.7": [4, 4, 29 / 4, 4, 4, 5, 29 / 4, 39 / 4],
    "5.8": [2, 5 / 2, 4, 11 / 2, 11 / 2, 6, 25 / 4, 21 / 4],
    "5.10": [4, 4, 29 / 4, 19 / 2, 11, 10, 12, 39 / 4],
    "5.10 own": [6, 11 / 2, 10, 21 / 2, 12, 11, 13, 13],
    "5.12": [4, 4, 29 / 4, 19 / 2, 39 / 4, 37 / 4, 89 / 8, 39 / 4],
    "5.12R": [4, 4, 29 / 4, 19 / 2, 21 / 2, 37 / 4, 12, 39 / 4],
    "5.13": [0, 0, 0, 11 / 2, 7, 9 / 2, 19 / 4, 0],
    "5.13+": [4, 4, 29 / 4, 19 / 2, 11, 19 / 2, 12, 39 / 4],
}


def active(name):
    return submod.ActiveCoverage(
        W,
        CLUSTERS,
        objective=name.removesuffix(" own"),
        own=name.endswith("own"),
        sigma=SIGMA if name.startswith("5.12") else None,
        probabilities=PRIOR,
        candidates="abc",
    )


def parse(answers):
    return {item: sign == "+" for item, sign in answers.split()}


@pytest.mark.parametrize("name", PASSIVE)
def test_passive_values(name):
    functions, values = PASSIVE[name]
    for f in functions:
        assert [f(map("abc".index, items)) for items in SETS] == values


def test_window_graph():
    votes = WindowGraph(PLAIN).explicit().matrix.to_scipy().toarray()
    np.testing.assert_array_equal(votes, [[4, 2, 1], [2, 6, 2], [1, 2, 3]])


@pytest.mark.parametrize("name", ACTIVE)
def test_active_values(name):
    assert [active(name)(parse(answers)) for answers in ANSWERS] == ACTIVE[name]


@pytest.mark.parametrize(
    ("name", "answers", "gains"),
    [
        ("5.10", "", {"a": (7, 4, 11 / 2), "b": (10, 5, 35 / 4), "c": (6, 4, 9 / 2)}),
        ("5.10", "b+", {"a": (2, 1, 3 / 2), "c": (1, 3 / 2, 11 / 8)}),
        ("5.12", "b+", {"a": (7 / 2, 7 / 4, 21 / 8), "c": (2, 2, 2)}),
        ("5.12R", "b+", {"a": (7 / 2, 5 / 2, 3), "c": (2, 5 / 2, 19 / 8)}),
    ],
)
def test_active_gains(name, answers, gains):
    f, y = active(name), parse(answers)
    assert {e: (*f.gains(e, y).values(), f.expected_gain(e, y)) for e in gains} == gains
