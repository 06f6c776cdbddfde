import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from scipy import sparse

import submod
from submod import GraphCut, InputError, Modular, SetFunction, minimize
from tests.submod.definitions import SUBMODULAR, case, seeds, subsets


def assert_least(result, definition, sets):
    assert result.items in sets
    assert result.value == pytest.approx(definition(result.items), abs=1e-9)
    assert result.value == pytest.approx(min(map(definition, sets)), abs=1e-9)
    assert result.optimal


@pytest.mark.parametrize("kind", SUBMODULAR)
@settings(max_examples=8)
@given(seeds)
def test_every_kind_of_function_equals_brute_force(kind, seed):
    f, definition = case(kind, seed)
    random = np.random.default_rng(seed)
    pull = np.array([f.gain(item) for item in f.ground]) * random.uniform(0.3, 1.1, f.size)
    role = random.integers(0, 4, f.size)
    net, sets = f - Modular(pull), subsets(f.size)

    def value(A):
        return definition(A) - pull[A].sum()

    assert_least(minimize(net), value, sets)
    existing, barred = set(np.flatnonzero(role == 0)), set(np.flatnonzero(role == 1))
    sets = [A for A in sets if existing <= set(A) and not barred & set(A)]
    assert_least(minimize(net, existing=role == 0, barred=role == 1), value, sets)


@pytest.mark.parametrize("as_callable", [False, True])
def test_a_grid_equals_the_minimum_cut_of_networkx(as_callable):
    random, grid = np.random.default_rng(0), nx.grid_2d_graph(8, 8)
    for edge in grid.edges.values():
        edge["weight"] = random.random()
    pull = {node: random.normal() for node in reversed(list(grid))}
    f = GraphCut.from_networkx(grid) - Modular(pull)
    result = minimize(SetFunction(f, f.ground, submodular=True) if as_callable else f)

    network = grid.to_directed()
    for node, value in pull.items():
        network.add_edge(*(("in", node) if value > 0 else (node, "out")), weight=abs(value))
    cut, _ = nx.minimum_cut(network, "in", "out", capacity="weight")
    assert result.value == pytest.approx(cut - sum(v for v in pull.values() if v > 0), rel=1e-12)
    assert result.optimal


def test_a_root_of_many_items_is_proved():
    sizes, prices = np.random.default_rng(0).random((2, 300))
    result = minimize(submod.ConcaveFeatures(sizes[:, None]) - Modular(prices / 9))
    # Some best set holds the items of highest price for their size.
    order = np.argsort(sizes / prices)
    least = (np.sqrt(sizes[order].cumsum()) - prices[order].cumsum() / 9).min()
    assert least < 0
    assert (result.value, result.optimal) == (pytest.approx(least), True)


@pytest.mark.parametrize("make", [GraphCut, submod.FacilityLocation])
@pytest.mark.parametrize("scale", [1e-200, 1e-7, 1, 1e200])
def test_neither_the_scale_nor_huge_pulls_hide_the_small_ones(make, scale):
    random = np.random.default_rng(3)
    W, pull = random.random((9, 9)) * (random.random((9, 9)) < 0.4), random.uniform(0, 1.5, 9)
    f = make(W) - Modular(pull)
    best = min((A for A in subsets(9) if 0 in A and 1 not in A), key=f)
    pull[:2] = 1e11, -1e11
    assert minimize(make(scale * W) - Modular(scale * pull)).items == best


def test_an_edge_too_heavy_to_cut():
    W = sparse.csr_array(([1e15, 0.3], ([0, 1], [1, 2])), shape=(3, 3))
    assert minimize(GraphCut(W) + Modular([-1, 0.1, 0.4])).items == [0, 1]


@pytest.mark.parametrize("make", [GraphCut, submod.FacilityLocation])
def test_a_time_limit_leaves_a_true_bound(make):
    random = np.random.default_rng(0)
    f = make(random.random((30, 30)) ** 9) - Modular(random.normal(0.5, 1, 30))
    hurried = minimize(f, time_limit=0)
    assert hurried.bound < minimize(f).value <= hurried.value == f(hurried.items)
    assert not hurried.optimal


@pytest.mark.parametrize("f", [Modular([]), SetFunction(lambda A: 7, 0), GraphCut([[0]])])
def test_nothing_to_choose(f):
    result = minimize(f)
    assert (result.items, result.value, result.optimal) == ([], f([]), True)


def test_only_submodular_functions_get_a_proof():
    assert minimize(SetFunction(lambda A: math.sqrt(len(A)) - len(A), "abc")).items == [*"abc"]
    with pytest.warns(submod.ResultWarning, match="does not declare"):
        minimize(SetFunction(len, 30))
    cover = submod.SetCover([[1, 1], [1, 0]])
    for f in [Modular([1, 1]) - cover, SetFunction(lambda A: len(A) ** 2, 3)]:
        with pytest.raises(InputError, match="not submodular"):
            minimize(f)
    with pytest.raises(submod.InfeasibleError, match="both"):
        minimize(cover, existing=[0], barred=[0])


def test_only_fixed_items_are_taken_as_constraints():
    f = Modular([1, -2, -3])
    assert minimize(f, constraints=[submod.Fixed([0], [2])]).items == [0, 1]
    with pytest.raises(InputError, match="only Fixed"):
        minimize(f, constraints=[submod.Exactly(1)])
