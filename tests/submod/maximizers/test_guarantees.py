"""Every stated ratio and every bound, against brute force."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import submod
from tests.submod.definitions import KINDS, LINEAR, MONOTONE, SUBMODULAR, case, seeds, subsets

pytestmark = pytest.mark.filterwarnings("ignore:this is not a full cover")

LIMITS = [["k"], ["budget"], ["groups"], ["k", "groups"], ["k", "budget", "groups"], []]


def draw_limits(names, size, seed):
    """Arguments for maximize, and the sets that they allow."""
    random = np.random.default_rng(seed)
    k, budget = int(random.integers(1, 4)), random.uniform(0, 5)
    costs, groups = random.integers(0, 12, size) / 4, random.integers(0, 3, size)
    quotas = dict(enumerate(random.integers(0, 3, 3).tolist()))
    options = {
        "k": ({"k": k}, lambda A: len(A) <= k),
        "budget": ({"budget": budget, "costs": costs}, lambda A: costs[A].sum() <= budget),
        "groups": (
            {"groups": groups, "quotas": quotas},
            lambda A: all((groups[A] == g).sum() <= quotas[g] for g in quotas),
        ),
    }
    arguments = {key: value for name in names for key, value in options[name][0].items()}
    return arguments, [A for A in subsets(size) if all(options[name][1](A) for name in names)]


def reaches_its_guarantee(value, guarantee, optimum, empty):
    return value - empty >= guarantee * (optimum - empty) - 1e-9


@pytest.mark.parametrize("kind", SUBMODULAR)
@settings(max_examples=20)
@given(seeds, st.sampled_from(LIMITS))
def test_greedy_keeps_its_limits_its_ratio_and_its_bound(kind, seed, names):
    f, definition = case(kind, seed)
    arguments, allowed = draw_limits(names, f.size, seed)
    optimum = max(map(definition, allowed))
    result = submod.maximize(f, **arguments)
    assert sorted(result.items) in allowed
    assert result.value == pytest.approx(definition(result.items), abs=1e-9)
    assert result.upper_bound(steps=20) >= optimum - 1e-12
    if f.monotone and len(names) < 3:
        assert reaches_its_guarantee(result.value, result.guarantee, optimum, f.empty_value)
    elif not f.monotone:
        assert result.guarantee is None
    if kind != "information":  # Its gains are differences, so rounding can break a tie.
        assert submod.maximize(f, method="naive", **arguments).value == pytest.approx(result.value)


@settings(max_examples=80)
@given(st.sampled_from(KINDS), seeds, st.sampled_from(LIMITS))
def test_improving_keeps_the_limits_and_never_loses(kind, seed, names):
    f, definition = case(kind, seed)
    arguments, allowed = draw_limits(names, f.size, seed)
    result = submod.maximize(f, improve=True, **arguments)
    assert sorted(result.items) in allowed
    assert result.value == pytest.approx(definition(result.items), abs=1e-9)
    assert result.value >= submod.maximize(f, **arguments).value - 1e-9


@settings(max_examples=80)
@given(st.sampled_from([*LINEAR, "modular", "penalized"]), seeds, st.sampled_from(LIMITS))
def test_exact_finds_the_optimum(kind, seed, names):
    f, definition = case(kind, seed)
    arguments, allowed = draw_limits(names, f.size, seed)
    result = submod.maximize(f, method="exact", **arguments)
    assert sorted(result.items) in allowed
    assert result.value == pytest.approx(max(map(definition, allowed)), abs=1e-9)


@pytest.mark.parametrize(
    ("method", "kinds", "runs"),
    [
        ("sieve", MONOTONE, 1),
        ("stochastic", MONOTONE, 40),
        ("random", [*MONOTONE, "cut"], 40),
        ("random", ["cut"], 40),
        ("double", ["cut", "sum", "facility"], 40),
    ],
)
@settings(max_examples=25)
@given(st.data(), seeds)
def test_the_other_methods_reach_their_ratio_on_average(method, kinds, runs, data, seed):
    f, definition = case(data.draw(st.sampled_from(kinds)), seed)
    arguments, allowed = draw_limits([] if method == "double" else ["k"], f.size, seed)
    lots = [{}] if runs == 1 else [{"seed": run} for run in range(runs)]
    results = [submod.maximize(f, method=method, **arguments, **lot) for lot in lots]
    assert all(sorted(result.items) in allowed for result in results)
    mean = np.mean([definition(result.items) for result in results])
    optimum = max(map(definition, allowed))
    assert reaches_its_guarantee(mean, results[0].guarantee, optimum, f.empty_value)


@pytest.mark.parametrize("kind", MONOTONE)
@settings(max_examples=12)
@given(seeds, st.sampled_from([1, 0.9, 0.5, 0]))
@pytest.mark.filterwarnings("ignore:all items together reach")
def test_covers_reach_their_target_above_their_bound(kind, seed, fraction):
    f, definition = case(kind, seed)
    costs = np.random.default_rng(seed).integers(0, 12, f.size) / (1 + seed % 2 * 3)
    everything = definition(list(range(f.size)))
    target = definition([]) + fraction * (everything - definition([])) - 1e-10
    cheapest = min(costs[A].sum() for A in subsets(f.size) if definition(A) >= target)
    plain = submod.cover(f, costs, fraction=fraction)
    better = submod.cover(f, costs, fraction=fraction, improve=True)
    assert min(definition(plain.items), definition(better.items)) >= target
    assert plain.lower_bound(steps=20) <= cheapest <= better.cost <= plain.cost
    if kind in LINEAR:
        assert submod.cover(f, costs, fraction=fraction, method="exact").cost == cheapest


@given(seeds)
def test_greedy_set_cover_is_within_the_harmonic_number(seed):
    random = np.random.default_rng(seed)
    A, costs = random.random((8, 10)) < 0.4, random.random(8)
    full = A.any(axis=0).sum()
    cheapest = min(costs[S].sum() for S in subsets(8) if A[S].any(axis=0).sum() == full)
    harmonic = math.fsum(1 / size for size in range(1, A.sum(axis=1).max() + 1))
    assert submod.cover(submod.SetCover(A), costs).cost <= harmonic * cheapest + 1e-12


@pytest.mark.parametrize("prohibitive", [1e12, 1e30])
def test_one_huge_cost_does_not_hide_the_others_from_the_exact_solver(prohibitive):
    random = np.random.default_rng(0)
    A, costs = random.random((9, 14)) < 0.55, random.integers(1, 5, 9).astype(float)
    A[0], costs[0] = True, prohibitive
    f = submod.SetCover(A)
    for fraction in (1, 0.5):
        cheapest = min(costs[S].sum() for S in subsets(9) if f(S) >= 14 * fraction)
        assert submod.cover(f, costs, fraction=fraction, method="exact").cost == cheapest < 100
    net = submod.Penalized(f, costs)
    assert submod.maximize(net, method="exact").value == max(map(net, subsets(9)))


def test_sites_that_are_already_open_do_not_loosen_the_bound():
    f = submod.Conditioned(submod.FacilityLocation(np.random.default_rng(0).random((12, 15))), [0])
    result = submod.maximize(f, k=2)
    assert result.upper_bound(steps=0) > 1.1 * result.upper_bound()


def test_improving_a_cover_of_nothing():
    assert submod.cover(submod.SetCover([[1]], weights=0), costs=0.5, improve=True).items == []


@pytest.mark.parametrize(
    "make",
    [
        submod.Modular,
        lambda values: submod.SetCover(np.eye(6), values),
        lambda values: submod.FacilityLocation(np.diag(values)),
    ],
)
def test_a_huge_value_out_of_reach_does_not_hide_the_others_from_the_exact_solver(make):
    f = make([1e15, 5, 1, 7, 2, 6])
    for limits in [
        {"budget": 2, "costs": [3, 1, 1, 1, 1, 1]},
        {"groups": [0, 1, 1, 1, 1, 1], "quotas": [0, 2]},
    ]:
        assert submod.maximize(f, method="exact", **limits).items == [3, 5]
