"""The solver of facility location, on problems that are large enough to need its tree."""

import itertools

import numpy as np
import pytest
from scipy.sparse import csr_array

import submod
from submod.exact._covering import nested
from submod.exact.incumbent import Effort

ITEMS, MOST = 22, 4
SETS = np.array(
    [
        np.isin(np.arange(ITEMS), picks)
        for count in range(MOST + 1)
        for picks in itertools.combinations(range(ITEMS), count)
    ]
)


def problem(seed):
    """A function, its limits, and the value of each of `SETS`, or minus infinity."""
    random = np.random.default_rng(seed)
    edges = random.random((ITEMS, 60)) < random.choice([0.15, 0.3, 1])
    weights = random.integers(1, 9, 60) * random.choice([1, 0.1, 1e-9])
    if seed % 2 and not edges.all():
        worth, function = 1.0 * edges, submod.SetCover(edges, weights)
    else:
        worth = edges * random.integers(1, 20, edges.shape)
        function = submod.FacilityLocation(worth, weights=weights)
    values = np.zeros((len(SETS), 60))
    for item in range(ITEMS):
        values[SETS[:, item]] = np.maximum(values[SETS[:, item]], worth[item])
    allowed, limits = np.ones(len(SETS), dtype=bool), {"constraints": []}
    if random.random() < 0.4:
        cents = random.integers(0, 50, ITEMS)
        allowed &= SETS @ cents <= 60
        limits |= {"costs": cents / 100, "budget": 0.6}
    if random.random() < 0.4:
        groups = np.arange(ITEMS) % 3
        counts = 1 * SETS @ (groups[:, None] == range(3))
        allowed &= (counts[:, 0] >= 2) & (counts[:, 1] <= 1)
        limits |= {"groups": groups, "quotas": {0: (2, 4), 1: 1, 2: 4}}
    if random.random() < 0.3:
        allowed &= SETS[:, 0] & ~SETS[:, 1:4].any(axis=1)
        limits["constraints"].append(submod.Fixed([0], [1, 2, 3]))
    return function, limits, np.where(allowed, values @ weights, -np.inf)


@pytest.mark.parametrize("seed", range(60))
def test_bounds_hold_at_any_effort_and_the_tree_alone_finds_the_optimum(seed, monkeypatch):
    function, limits, values = problem(seed)
    if values.max() == -np.inf:
        with pytest.raises(submod.InfeasibleError):
            submod.maximize(function, MOST, time_limit=1, **limits)
        return
    monkeypatch.setattr("submod.exact.facility.goal.anneal", lambda *_: None)
    monkeypatch.setattr("submod.exact.search.solve_program", None)
    optimum = pytest.approx(values.max(), rel=1e-9, abs=0)
    for work in 1e5, 3e5, 1e6, 1e10:
        result = submod.maximize(function, MOST, time_limit=Effort(work=work), **limits)
        (own,) = values[(np.isin(np.arange(ITEMS), result.indices) == SETS).all(axis=1)]
        assert result.value == pytest.approx(own, rel=1e-9, abs=0)
        assert result.bound > values.max() or result.bound == optimum
        assert result.value == optimum or not result.optimal
    assert result.optimal


@pytest.mark.parametrize("seed", range(100))
def test_exactly_three_within_a_tight_budget(seed):
    random = np.random.default_rng(seed)
    worth, costs = random.integers(0, 4, (7, 5)), random.integers(1, 9, 7)
    budget = np.sort(costs)[:3].sum() + random.integers(4)
    function, limits = submod.FacilityLocation(worth), [submod.Exactly(3)]
    result = submod.maximize(function, budget=budget, costs=costs, constraints=limits, time_limit=9)
    allowed = [s for s in itertools.combinations(range(7), 3) if costs[list(s)].sum() <= budget]
    assert (result.value, result.optimal) == (max(map(function, allowed)), True)


@pytest.mark.parametrize("seed", range(10))
def test_a_target_is_decided_rightly(seed):
    function, limits, values = problem(seed)
    for share, possible in (0.9999, True), (1.0001, False):
        effort = Effort(work=1e10)
        effort.target = share * values.max()
        result = submod.maximize(function, MOST, time_limit=effort, **limits)
        assert (result.value >= effort.target, result.bound >= effort.target) == (possible,) * 2


@pytest.mark.parametrize("seed", range(20))
def test_nested_rows(seed):
    random = np.random.default_rng(seed)
    rows = (random.random((30, 6)) < 0.4)[:, random.integers(6, size=100)]
    costs = random.integers(2, size=30).astype(float)
    within = (rows[:, None] <= rows).all(axis=2) & (costs[:, None] >= costs) & rows.any(1)[:, None]
    earlier = np.tri(30, k=-1, dtype=bool)
    inner, outer, _ = nested(csr_array(rows), costs, np.inf)
    assert inner.tolist() == (within & (~within.T | earlier)).any(axis=1).tolist()
    assert outer.tolist() == (within.T & (~within | earlier)).any(axis=1).tolist()
