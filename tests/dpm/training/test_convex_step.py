"""The cache and the solver, on random examples."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpm.training.cache import SLACK, Cache, Examples
from dpm.training.shape import FeatureRows, Shape
from dpm.training.solver import LEAST_QUADRATIC_COST, HingeObjective, solve

SHAPE = Shape(8, ((3, 3), (4, 3)), (((0, 0),), ((2, 0),)))


def random_examples(random, image, sites):
    count = len(sites)
    cells = random.integers(0, 60, (count, SHAPE.width), np.uint8)
    cells[np.less(sites, 0), :100] += 8
    dy, dx = random.integers(-4, 5, (2, count))
    extras = np.column_stack([-(dx**2), -dx, -(dy**2), -dy, dx > 0, np.ones(count)])
    pair = random.integers(0, 2, count, np.int32)
    return Examples(image, np.array(sites), FeatureRows(pair, cells, extras))


def random_cache(seed):
    random = np.random.default_rng(seed)
    cache = Cache(SHAPE, 200 * SHAPE.row_bytes)
    for image in range(10):
        cache.add(random_examples(random, image, [-1, -2, 0, 0, 0, 1, 5, 5]), SHAPE.zeros())
    return cache, random.normal(0, 0.02, SHAPE.zeros().shape)


def as_matrix(cache):
    arrays = cache.arrays()
    return np.hstack([arrays["cells"] / 255, arrays["extras"]])


def test_compiled_products_match_numpy():
    cache, weights = random_cache(0)
    rows, pair = np.arange(len(cache)), cache.arrays()["pair"]
    assert cache.scores(weights) == pytest.approx(
        (as_matrix(cache) * weights[pair]).sum(axis=1), abs=1e-5
    )
    factors = np.linspace(-1, 1, len(cache))
    expected = np.array([factors[pair == p] @ as_matrix(cache)[pair == p] for p in (0, 1)])
    np.testing.assert_allclose(cache.weighted_sum(rows, factors), expected, atol=1e-5)


def test_the_gradient_is_the_slope_of_the_objective():
    cache, weights = random_cache(1)
    objective = HingeObjective(cache, np.arange(len(cache)), 0.1)
    direction = np.random.default_rng(2).normal(0, 1e-4, weights.shape)
    change = objective(weights + direction)[0] - objective(weights - direction)[0]
    assert change / 2 == pytest.approx(np.vdot(objective(weights)[1], direction), rel=0.01)


def test_a_site_counts_once_however_many_placements_it_has():
    cache, weights = random_cache(2)
    rows = np.arange(len(cache))
    twice = np.r_[rows, rows[~cache.positive]]
    assert (
        HingeObjective(cache, twice, 0.1)(weights)[0]
        == HingeObjective(cache, rows, 0.1)(weights)[0]
    )


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.sampled_from([0.001, 0.05, 10.0]))
def test_the_convex_step_never_raises_its_objective(seed, cost):
    cache, start = random_cache(seed)
    SHAPE.deformations(start)[..., ::2] = 0.05
    rows = np.arange(len(cache))
    objective = HingeObjective(cache, rows, cost)
    weights, objectives = solve(cache, rows, start, cost, tolerance=1e-2, threads=1)
    assert objectives[0] == pytest.approx(objective(start)[0], rel=1e-5)
    assert objectives[-1] == pytest.approx(objective(weights)[0], rel=1e-5)
    assert (np.diff(objectives) <= 0).all()
    assert objectives[-1] < objectives[0]
    assert (SHAPE.deformations(weights)[..., ::2] >= LEAST_QUADRATIC_COST * (1 - 1e-9)).all()


def test_costs_stay_convex_when_the_examples_would_reward_moving():
    cache, start = random_cache(3)
    cache.extras[: len(cache), :4:2] = np.where(cache.positive, -16, 0)[:, None]
    weights, _ = solve(cache, np.arange(len(cache)), start, 1.0, tolerance=1e-4, threads=1)
    assert SHAPE.deformations(weights)[..., ::2] == pytest.approx(LEAST_QUADRATIC_COST)


def test_any_start_reaches_the_same_minimum():
    cache, start = random_cache(4)
    rows = np.arange(len(cache))
    first, second = (
        solve(cache, rows, each, 0.05, tolerance=1e-5, threads=1).objectives[-1]
        for each in (start, SHAPE.zeros())
    )
    assert first == pytest.approx(second, rel=2e-3)


def test_a_full_cache_drops_its_easiest_negatives_and_no_positive():
    random = np.random.default_rng(5)
    weights = random.normal(0, 0.02, SHAPE.zeros().shape)
    cache = Cache(SHAPE, 16 * SHAPE.row_bytes)
    cache.add(random_examples(random, 0, [-1, -2, -3, *range(13)]), weights)
    negatives = np.sort(cache.scores(weights)[~cache.positive])
    cache.add(random_examples(random, 1, [-1, 0, 1, 2]), weights)
    assert (len(cache), cache.positive.sum()) == (16, 4)
    old = (cache.image == 0) & ~cache.positive
    assert np.sort(cache.scores(weights)[old]) == pytest.approx(negatives[4:])


def test_dropping_easy_examples_leaves_the_objective_alone():
    cache, weights = random_cache(6)
    weights[:, -1] = -1.2
    twin = FeatureRows(cache.pair[2:3], cache.cells[2:3], cache.extras[2:3])
    cache.add(Examples(0, np.array([0]), twin), weights)
    before = HingeObjective(cache, np.arange(len(cache)), 0.1)(weights)[0]
    cache.drop_easy(weights)
    scores = cache.scores(weights)[~cache.positive]
    assert cache.positive.sum() == 20
    assert 0 < len(scores) == len(set(scores)) < 60
    assert scores.min() >= -1 - SLACK
    assert HingeObjective(cache, np.arange(len(cache)), 0.1)(weights)[0] == pytest.approx(before)
