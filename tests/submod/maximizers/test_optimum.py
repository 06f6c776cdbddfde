"""Every constraint, bound and `optimal` flag, against brute force."""

import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import submod
from submod import InfeasibleError, cover, maximize
from submod.constraints.limits import Limits
from submod.exact.incumbent import Effort
from tests.submod.definitions import KINDS, MONOTONE, case, seeds, subsets

pytestmark = pytest.mark.filterwarnings(
    "ignore:this is not a full cover", "ignore:all items together"
)


def budget(random, size):
    costs, most = random.integers(0, 12, size) / 4, random.uniform(1, 7)
    return submod.Budget(most, costs), lambda A: costs[A].sum() <= most


def quotas(random, size, lower=True, overlap=False):
    if overlap:
        member = random.random((size, 3)) < 0.5
    else:
        member = random.integers(0, 3, size)[:, None] == np.arange(3)
    least = (random.random(3) < 0.4) * random.integers(1, 3, 3) * lower
    most = least + random.integers(0, 3, 3)
    groups = [set(np.flatnonzero(row).tolist()) for row in member]
    constraint = submod.Quotas(groups, most.tolist(), least=least.tolist())
    return constraint, lambda A: ((least <= member[A].sum(0)) & (member[A].sum(0) <= most)).all()


def exactly(random, size):
    k = int(random.integers(0, 4))
    return submod.Exactly(k), lambda A: len(A) == k


def fixed(random, size):
    fate = random.random(size)
    chosen, barred = np.flatnonzero(fate < 0.15).tolist(), np.flatnonzero(fate > 0.8).tolist()
    return submod.Fixed(chosen, barred), lambda A: {*chosen} <= {*A} and not {*barred} & {*A}


def independent(random, size):
    vectors = random.integers(0, 2, (size, 3))

    def test(items):
        return not items or np.linalg.matrix_rank(vectors[list(items)]) == len(items)

    return submod.Independent(test, matroids=1), test


RULES = [
    budget,
    quotas,
    lambda *problem: quotas(*problem, lower=False),
    lambda *problem: quotas(*problem, overlap=True),
    lambda *problem: quotas(*problem, lower=False, overlap=True),
    exactly,
    fixed,
    independent,
]
rules = st.lists(st.sampled_from(RULES), max_size=3)


def draw(makers, size, seed):
    """Constraints, and the sets that they allow."""
    random = np.random.default_rng(seed)
    pairs = [make(random, size) for make in makers]
    allowed = [A for A in subsets(size) if all(holds(A) for _, holds in pairs)]
    return [constraint for constraint, _ in pairs], allowed


@settings(max_examples=250)
@given(st.sampled_from(KINDS), seeds, rules, st.sampled_from([None, 2, 3]))
def test_maximize_under_any_constraints(kind, seed, makers, k):
    f, definition = case(kind, seed)
    constraints, allowed = draw(makers, f.size, seed)
    allowed = [A for A in allowed if len(A) <= (k or f.size)]
    if not allowed:
        with pytest.raises(InfeasibleError):
            maximize(f, k, constraints=constraints)
        return
    optimum, empty = max(map(definition, allowed)), definition([])
    for options in ({}, {"improve": True}, {"time_limit": 0}, {"time_limit": 60}):
        result = maximize(f, k, constraints=constraints, **options)
        assert sorted(result.items) in allowed
        assert result.value == pytest.approx(definition(result.items), abs=1e-9)
        if result.guarantee is not None:
            assert result.value - empty >= result.guarantee * (optimum - empty) - 1e-8
        assert result.bound >= optimum - 1e-8
        if f.submodular or options:
            assert result.upper_bound(steps=10) >= optimum - 1e-8
    assert result.optimal
    assert result.value == result.bound == pytest.approx(optimum, abs=1e-8)


@settings(max_examples=150)
@given(st.sampled_from(MONOTONE), seeds, rules, st.sampled_from([1, 1, 0.8, 0.4]))
def test_cover_under_any_constraints(kind, seed, makers, fraction):
    f, definition = case(kind, seed)
    constraints, allowed = draw(makers, f.size, seed)
    costs = np.random.default_rng(seed).integers(0, 12, f.size) / (1 + seed % 2 * 3)
    options = {"fraction": fraction, "constraints": constraints}
    usable = np.flatnonzero(Limits(f, constraints).usable).tolist()
    target = definition([]) + fraction * (definition(usable) - definition([])) - 1e-10
    covers = [A for A in allowed if definition(A) >= target]
    if not covers:
        with pytest.raises(InfeasibleError):
            cover(f, costs, **options)
        return
    cheapest = min(costs[A].sum() for A in covers)
    for more in ({}, {"improve": True}, {"time_limit": 60}):
        result = cover(f, costs, **options, **more)
        assert sorted(result.items) in covers
        assert result.lower_bound(steps=10) <= cheapest
    assert result.optimal
    assert result.cost == result.bound == cheapest


def larger_function(kind, random, size):
    W = random.random((size, 40)) * (random.random((size, 40)) < 0.25)
    return {
        "sum": lambda: submod.FacilityLocation(W) + 0.3 * submod.SetCover(W[:, ::-1] > 0.5),
        "saturated": lambda: submod.Penalized(submod.SaturatedCover(W, 1), 0.5),
        "set cover": lambda: submod.SetCover(W, random.integers(1, 5, 40)),
        "roots": lambda: submod.ConcaveFeatures(W) + submod.LogDeterminant(W @ W.T),
        "cut": lambda: submod.GraphCut(W[:, :size] + W[:, :size].T),
        "any": lambda: submod.SetFunction(lambda A: math.sin(W[list(A)].sum()), size),
    }[kind]()


@pytest.mark.parametrize("kind", ["sum", "saturated", "set cover", "roots", "cut", "any"])
@settings(max_examples=5)
@given(seeds, st.sampled_from([[], [budget], [quotas]]))
def test_a_search_cut_short_at_any_point_tells_the_truth(kind, seed, makers):
    f = larger_function(kind, np.random.default_rng(seed), 11)
    constraints, allowed = draw(makers, f.size, seed)
    values = [f(A) for A in allowed if len(A) <= 4]
    for work in (1e5, 3e6, 1e7, 3e7, 1e10) if values else ():
        result = maximize(f, 4, constraints=constraints, time_limit=Effort(work=work))
        assert result.value - 1e-9 <= max(values) <= result.bound + 1e-8
    assert not values or result.optimal


@settings(max_examples=20)
@given(seeds, st.sampled_from([1, 2]), st.booleans())
def test_set_covers_with_backup_are_solved_or_bounded(seed, times, whole):
    random = np.random.default_rng(seed)
    A = random.random((13, 30)) < 0.35
    costs = random.integers(1, 4, 13) if whole else random.random(13)
    sets = np.arange(2**13)[:, None] >> np.arange(13) & 1
    cheapest = (sets @ costs)[(sets @ A >= A.sum(0).clip(max=times)).all(1)].min()
    for work in (1e5, 3e6, 1e10):
        result = cover(submod.SaturatedCover(A, times), costs, time_limit=Effort(work=work))
        assert result.bound - 1e-8 <= cheapest <= result.cost + 1e-9
    assert result.optimal
    for target, reachable in [(cheapest * 1.001, True), (cheapest * 0.999, False)]:
        effort = Effort(work=1e10)
        effort.target = target
        result = cover(submod.SaturatedCover(A, times), costs, time_limit=effort)
        assert result.bound - 1e-8 <= cheapest
        assert result.cost <= target if reachable else result.bound >= target - 1e-8
