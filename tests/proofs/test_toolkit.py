"""The theorems behind the minimizer, the maximizers and the measures, against brute force."""

import math
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import submod
from submod import strategies as some
from submod.maximizers.continuous import pipage_rounding
from submod.minimizers.min_cut import min_cut_steps
from submod.minimizers.min_norm import min_norm_steps
from tests.proofs.definitions import subsets

SIZE = 5
SETS = [list(items) for items in subsets(range(SIZE))]
SHARE = 1 - 1 / math.e
COUNTS, POINTS = st.integers(1, SIZE), some.vectors(SIZE, some.fractions())


def allowed(f, k=SIZE, limit=None):
    limits = submod.constraints.Limits(f, [limit] if limit else [])
    return [A for A in SETS if len(A) <= k and limits.allows(A)]


@st.composite
def monotone_tables(draw):
    """Monotone functions that need not be submodular."""
    bonus = dict(zip(map(frozenset, SETS), draw(some.vectors(len(SETS))), strict=True))
    table = {A: len(A) + max(bonus[B] for B in bonus if B <= A) for A in bonus}
    return submod.SetFunction(table.get, SIZE, monotone=True)


@given(some.submodular_functions())
def test_edmonds_duality(f):
    least, cut = min(map(f, SETS)), f.as_cut()
    for solver in [min_norm_steps(f)] + ([min_cut_steps(cut)] if cut else []):
        for step in solver:
            assert all(step.base[A].sum() <= f(A) + 1e-9 for A in SETS)
            assert step.value == pytest.approx(f(step.picks), abs=1e-9)
        assert step.value == pytest.approx(least, abs=1e-9)
        assert step.gap == pytest.approx(0, abs=1e-9)


@given(some.submodular_functions(), POINTS, POINTS)
def test_lovasz_is_convex(f, x, y):
    at_x, at_y, between = (submod.lovasz_extension(f, z) for z in (x, y, (x + y) / 2))
    thresholds = (np.arange(8) + 0.5) / 8
    assert at_x == pytest.approx(np.mean([f(np.flatnonzero(x > t)) for t in thresholds]))
    assert between <= (at_x + at_y) / 2 + 1e-9


@given(some.submodular_functions(), POINTS)
def test_multilinear_is_above_lovasz(f, x):
    chances = [np.where(np.isin(range(SIZE), A), x, 1 - x).prod() for A in SETS]
    expected = submod.multilinear_extension(f, x)
    assert expected == pytest.approx(np.dot(chances, [f(A) for A in SETS]))
    assert expected >= submod.lovasz_extension(f, x) - 1e-9


@given(some.monotone_functions(), COUNTS, some.quotas())
def test_curvature(f, k, quotas):
    kept = [f.gain(e, A) / f([e]) for e in range(SIZE) if f([e]) for A in SETS if e not in A]
    assert submod.curvature(f) == pytest.approx(1 - min(kept, default=1), abs=1e-9)
    for matroids, limit in enumerate([None, quotas]):
        optimum = max(map(f, allowed(f, k, limit)))
        reached = submod.maximize(f, k, constraints=limit).value
        assert reached >= submod.curvature_guarantee(f, matroids) * optimum - 1e-9


@given(monotone_tables(), COUNTS)
def test_submodularity_ratio(f, k):
    pairs = [(A, B) for A, B in product(SETS, SETS) if B and not set(A) & set(B)]
    ratio = min(sum(f.gain(e, A) for e in B) / (f(A + B) - f(A)) for A, B in pairs)
    assert submod.submodularity_ratio(f) == pytest.approx(ratio)
    assert (ratio == 1) == bool(submod.check_submodular(f))
    result = submod.maximize(f, k)
    share = 1 - math.exp(-submod.submodularity_ratio(f, k, within=result.items))
    assert result.value - f([]) >= share * (max(map(f, allowed(f, k))) - f([]))


@given(some.monotone_functions(), some.vectors(SIZE), COUNTS)
def test_distorted_greedy(g, costs, k):
    f = g - submod.Modular(costs)
    result = submod.maximize(f, k, method="distorted")
    assert len(result.items) <= k
    assert result.value >= max(SHARE * g(A) - costs[A].sum() for A in allowed(f, k)) - 1e-9
    assert result.value >= result.guarantee * max(map(f, allowed(f, k))) - 1e-9


@settings(max_examples=25)
@given(some.graph_cuts(), some.quotas() | some.budgets())
def test_sampling_greedy(f, limit):
    results = [submod.maximize(f, constraints=limit, method="sampling", seed=s) for s in range(20)]
    sets = allowed(f, limit=limit)
    assert all(sorted(result.items) in sets for result in results)
    assert np.mean([r.value for r in results]) >= results[0].guarantee * max(map(f, sets))


@given(some.monotone_functions(), COUNTS, some.quotas())
def test_continuous_greedy(f, k, quotas):
    result = submod.maximize(f, k, constraints=quotas, method="continuous", epsilon=0.01)
    sets = allowed(f, k, quotas)
    assert sorted(result.items) in sets
    assert result.guarantee == pytest.approx(SHARE - 0.01)
    assert result.value >= result.guarantee * max(map(f, sets)) - 1e-9


@settings(max_examples=15)
@given(some.submodular_functions(), POINTS, some.vectors(SIZE, st.integers(0, 2)))
def test_pipage_rounding(f, x, groups):
    random, counts = np.random.default_rng(0), (8 * x).astype(int)
    sets = [pipage_rounding(counts, 8, groups, random) for _ in range(400)]
    held = np.array([np.isin(range(SIZE), A) for A in sets])
    assert held.mean(axis=0) == pytest.approx(x, abs=0.1)
    for members in [groups >= 0, *(groups == group for group in range(3))]:
        assert (abs(held[:, members].sum(axis=1) - x[members].sum()) < 1).all()
    values = list(map(f, sets))
    assert np.mean(values) >= submod.multilinear_extension(f, x) - np.std(values) / 5 - 1e-9


@given(st.lists(some.monotone_functions(), min_size=1, max_size=3), COUNTS, some.quotas())
def test_saturate(scenarios, k, quotas):
    def worst(A):
        return min(f(A) for f in scenarios)

    sets = allowed(scenarios[0], k, quotas)
    quick = submod.maximize_worst(scenarios, k, constraints=quotas)
    assert sorted(quick.items) in sets
    assert quick.value == pytest.approx(worst(quick.items))
    assert quick.bound >= max(map(worst, sets)) - 1e-9
    best = submod.maximize_worst(scenarios, k, constraints=quotas, time_limit=60)
    assert best.optimal
    assert best.value == pytest.approx(max(map(worst, sets)))
