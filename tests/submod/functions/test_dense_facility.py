"""A sketch changes no bit of what a sparse matrix gives."""

from functools import partial

import numpy as np
import pytest
from scipy import sparse

from submod import Conditioned, FacilityLocation, InputError, Penalized, Truncated, maximize


@pytest.fixture(autouse=True, params=["even steps", "uneven steps"])
def small_matrices_count_as_large(monkeypatch, request):
    if request.param == "uneven steps":
        monkeypatch.setattr("submod.sketch.coding.EVEN_UP_TO", 0)
    monkeypatch.setattr("submod.sketch.coding.LEAST_ENTRIES", 0)


def planar(random, shape):
    rows, columns = (random.normal(size=(size, 2)) for size in shape)
    return np.exp(-((rows[:, None] - columns) ** 2).sum(axis=2))


def on_step_edges(random, shape):
    return np.abs(random.integers(0, 254, shape) + random.choice([-1e-9, 0, 1e-9], shape))


MATRICES = {
    "uniform": lambda random, shape: random.random(shape),
    "planar": planar,
    "ties": lambda random, shape: random.choice([-0.0, 1, 2], shape, p=[0.97, 0.02, 0.01]),
    "heavy tail": lambda random, shape: random.pareto(1.5, shape),
    "within one step": lambda random, shape: 1000 + random.random(shape),
    "apart by rounding": lambda random, shape: 1 + random.integers(0, 3, shape) * 2.0**-52,
    "on the edges of steps": on_step_edges,
    "largest less distance": lambda random, shape: 60 + np.log(planar(random, shape)).clip(-60),
    "a few wild entries": lambda random, shape: np.where(
        random.random(shape) < 1e-4, 1e35, 1e-9 * random.random(shape)
    ),
    "tiny": lambda random, shape: 1e-29 * random.random(shape) ** 9,
}


def assert_same_as_sparse(W, make=FacilityLocation, **options):
    dense, thin = (maximize(make(X), **options) for X in (W, sparse.csr_array(W)))
    assert dense.items == thin.items
    assert dense.gains.tolist() == thin.gains.tolist()
    return dense, thin


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("order", "CF")
def test_every_pick_and_gain(order, dtype, kind):
    W = MATRICES[kind](np.random.default_rng(0), (130, 1099)).astype(dtype, order=order)
    assert_same_as_sparse(W, k=130)


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize(
    "layout", [np.float32, np.asfortranarray, lambda W: W[::-1, ::2], lambda W: W.T[:, ::-1]]
)
def test_any_layout_with_a_background_weights_and_a_budget(layout, kind):
    random = np.random.default_rng(1)
    W = layout(MATRICES[kind](random, (270, 600)))
    count, width = W.shape
    background = W[5] * random.choice([0, 1, 1 + 1e-9, 3], width)
    weights = random.choice([0, 1e-30, 0.3, 7], width)
    make = partial(FacilityLocation, background=background, weights=weights)
    assert_same_as_sparse(W, k=60)
    assert_same_as_sparse(W, make, budget=30, costs=0.5 + random.random(count))


@pytest.mark.parametrize("method", ["lazy", "naive", "stochastic", "random"])
@pytest.mark.parametrize(
    "combine",
    [lambda f: Penalized(f, 0.5), lambda f: Truncated(f, 250), lambda f: 2 * Conditioned(f, [3])],
)
def test_combinators_pass_bounds_on(combine, method):
    W = planar(np.random.default_rng(4), (200, 300))
    assert_same_as_sparse(W, lambda X: combine(FacilityLocation(X)), k=40, method=method)


def test_a_sketch_leaves_the_upper_bound_as_it_is():
    dense, thin = assert_same_as_sparse(planar(np.random.default_rng(5), (200, 300)), k=40)
    assert dense.upper_bound(20) == thin.upper_bound(20)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("bad", [np.nan, np.inf, -1])
@pytest.mark.parametrize("place", [(0, 0), (599, 130)])
def test_a_bad_entry_is_named(place, bad, order):
    W = np.ones((600, 131), order=order)
    W[place] = bad
    with pytest.raises(InputError, match=rf"\[{place[0]}, {place[1]}\] is"):
        FacilityLocation(W)


def test_an_entry_above_the_sampled_rows_is_not_bounded_away():
    W = np.random.default_rng(2).random((130, 400))
    W[1] += 0.9
    W[2] = 0
    W[2, 7] = 300
    assert maximize(FacilityLocation(W), k=2).items == [1, 2]


@pytest.mark.parametrize("kind", ["uniform", "planar", "heavy tail", "largest less distance"])
def test_a_sketch_spares_most_exact_gains(kind):
    dense, thin = assert_same_as_sparse(MATRICES[kind](np.random.default_rng(3), (600, 1000)), k=50)
    assert dense.evaluations - 600 < (thin.evaluations - 600) / 3


@pytest.mark.parametrize("order", "CF")
def test_a_change_to_an_entry_that_a_late_pick_rests_on_is_noticed(order):
    W = np.random.default_rng(6).random((200, 300)).copy(order)
    f = FacilityLocation(W)
    picks = maximize(f, k=60).items
    W[picks[-1], np.flatnonzero(f.assignment(picks) == 59)[0]] /= 2
    with pytest.raises(InputError, match="has changed"):
        f(picks)
