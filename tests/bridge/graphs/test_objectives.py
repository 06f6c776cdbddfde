import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpm
import submod
from bridge.graphs import (
    PixelGraph,
    SeparateGraphs,
    VotingWindows,
    WindowGraph,
    overlap_count,
    size_correction,
)
from tests.bridge.graphs.definitions import pixel_value, voting_windows, window_votes

PAIR = [[0, 0, 2, 1], [1, 0, 3, 1]]


def some_order(data, graph):
    return data.draw(st.permutations(range(graph.size)))


def scattered(count, seed=0):
    random = np.random.default_rng(seed)
    corner = random.integers(0, 150, (count, 2))
    boxes = np.hstack([corner, corner + random.integers(1, 16, (count, 2))])
    return boxes, random.random(count), random.uniform(0.5, 1, count)


@given(voting_windows(), st.data())
def test_window_gains_and_edges_match_the_definition(windows, data):
    graph, votes = WindowGraph(windows), window_votes(windows)
    order = some_order(data, graph)
    values = np.maximum.accumulate(votes[order], axis=0).sum(axis=1)
    assert np.cumsum(graph.gains_along(order)) == pytest.approx(values)
    assert graph.explicit().matrix.to_scipy().toarray() == pytest.approx(votes)


@pytest.mark.parametrize("objective", ["coverage", "sum-max", "edge-count"])
@given(data=st.data())
def test_pixel_gains_match_the_definition_and_the_explicit_graph(objective, data):
    windows = data.draw(voting_windows(sigma=objective == "coverage"))
    graph = PixelGraph(windows, objective)
    order = some_order(data, graph)
    values = [pixel_value(windows, order[: i + 1], objective) for i in range(len(order))]
    assert np.cumsum(graph.gains_along(order)) == pytest.approx(values)
    assert np.cumsum(graph.explicit().gains_along(order)) == pytest.approx(values)


@pytest.mark.parametrize("build", [WindowGraph, PixelGraph])
def test_many_blocks_give_the_explicit_graphs_picks(build):
    graph = build(VotingWindows.from_boxes(*scattered(4500 if build is WindowGraph else 700)))
    ours, theirs = submod.maximize(graph, 60), submod.maximize(graph.explicit(), 60)
    assert ours.items == theirs.items
    assert ours.gains == pytest.approx(theirs.gains)


def test_first_gains_of_many_windows_match_the_formula():
    boxes, weights, sigma = scattered(4500)
    graph = WindowGraph(VotingWindows.from_boxes(boxes, weights, sigma))
    density = weights / dpm.boxes.area(boxes)
    some = np.arange(0, 4500, 30)
    shared = dpm.boxes.intersection(boxes[some], boxes) * np.minimum(density[some, None], density)
    expected = weights[some] + sigma[some] * (shared.sum(axis=1) - weights[some])
    state = graph.start()
    assert [state.gain(i) for i in some] == pytest.approx(expected)


@pytest.mark.parametrize("build", [WindowGraph, PixelGraph])
def test_a_duplicate_keeps_some_gain_under_sigma(build):
    graph = build(VotingWindows.from_boxes([[0, 0, 1, 1]] * 2, [1, 1], sigma=0.5))
    assert (graph([0]), graph([0, 1])) == (1.5, 2)


@pytest.mark.parametrize("build", [WindowGraph, PixelGraph])
def test_a_box_without_area_keeps_its_own_weight(build):
    graph = build(VotingWindows.from_boxes([[5, 5, 5, 9], [20, 0, 22, 2]], [3, 1]))
    assert submod.maximize(graph, 2).gains == pytest.approx([3, 1])


@pytest.mark.parametrize("build", [WindowGraph, PixelGraph])
def test_graphs_pickle_and_own_their_data(build):
    boxes = np.array(PAIR, float)
    graph = build(VotingWindows.from_boxes(boxes, [4, 2]))
    boxes[:] = 0
    assert graph([0]) == pickle.loads(pickle.dumps(graph))([0]) == 5


def test_networkx_forms():
    windows = VotingWindows.from_boxes(PAIR, [4, 2])
    assert WindowGraph(windows).to_networkx()[0][("element", 1)]["weight"] == 1
    pixels = PixelGraph(windows).to_networkx()
    assert {v: e["weight"] for v, e in pixels[1].items()} == {("root", 1, 0): 1, ("root", 2, 0): 1}
    both = VotingWindows([[3, 4, 4, 5]] * 2, [1, 1], [0, 0], [False, True], [1])
    assert set(PixelGraph(both).to_networkx()[0]) == {("root", 3, 4), ("part", 3, 4)}


def test_a_huge_graph_is_maximized_but_not_written_out():
    graph = PixelGraph(VotingWindows.from_boxes([[0, 0, 10**6, 10**6]], [2]))
    assert submod.maximize(graph, 1).value == pytest.approx(2)
    with pytest.raises(dpm.InputError, match="edges"):
        graph.explicit()


def test_the_separate_graphs_total_depends_on_the_order():
    shared_part = VotingWindows([[0, 0, 1, 1]] * 2, [1, 0.5], [0, 1], [True, True], [1, 1])
    function = SeparateGraphs(shared_part, [1, 0.5])
    assert function.gains_along([0, 1]) == [1, 0]
    assert function.gains_along([1, 0]) == [0.5, 0]
    assert submod.maximize(function, 1).items == [0]


@pytest.mark.parametrize(
    ("first", "second"), [((2, 2), (2, 2)), ((1, 1), (1, 1)), ((3, 1), (2, 4))]
)
def test_overlap_count_counts_the_offsets(first, second):
    offsets = np.indices((13, 13)).reshape(2, -1).T - 6
    moved = np.hstack([offsets, offsets + second])
    overlapping = dpm.boxes.intersection(np.array([[0, 0, *first]]), moved) > 0
    assert overlap_count(first, second) == overlapping.sum()


def test_size_correction():
    types = [(1, 1), (2, 2)]
    assert size_correction(types, types) == pytest.approx([1, 5 / 13])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: VotingWindows.from_boxes(PAIR, [1, -1]), "weight is -1"),
        (lambda: VotingWindows.from_boxes(PAIR, [1, np.nan]), "finite"),
        (lambda: VotingWindows.from_boxes(PAIR, [1, 1], sigma=2), "sigma is 2"),
        (lambda: VotingWindows.from_boxes(PAIR, [1, 1], sigma=[1]), "shape"),
        (lambda: VotingWindows.from_boxes([[0, 0, 1e300, 1]], [1]), "coordinate"),
        (lambda: VotingWindows(PAIR, [1, 1], [1, 0], [0, 0], [1, 1]), "order"),
        (lambda: VotingWindows(PAIR, [1, 1], [0, 2], [0, 0], [1, 1]), "owner is 2"),
        (lambda: WindowGraph(PAIR), "VotingWindows"),
        (lambda: PixelGraph(VotingWindows.from_boxes(PAIR, [1, 1]), "sum"), "objective"),
        (lambda: PixelGraph(VotingWindows.from_boxes(PAIR, [1, 1], 0.5), "sum-max"), "correction"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(dpm.InputError, match=message):
        make()


@pytest.mark.parametrize("build", [WindowGraph, PixelGraph])
def test_wide_windows_over_thousands_of_small_ones_gain_as_the_explicit_graph_does(build):
    random = np.random.default_rng(0)
    corner = random.integers(0, 150, (3000, 2))
    wide = [[0, 0, 150, 140], [5, 9, 155, 155]]
    boxes = np.vstack([wide, np.hstack([corner, corner + random.integers(1, 6, (3000, 2))])])
    graph = build(VotingWindows.from_boxes(boxes, random.random(3002) * dpm.boxes.area(boxes)))
    order = [*range(2, 40), 0, 1, *range(40, 60)]
    assert graph.gains_along(order) == pytest.approx(graph.explicit().gains_along(order))
