"""Sketches, shortlists and vector widths change no bit of what a sparse matrix gives."""

import numpy as np
import pytest
from scipy import sparse

from submod import FacilityLocation, maximize


@pytest.fixture(autouse=True)
def small_matrices_count_as_large(monkeypatch):
    monkeypatch.setattr("submod.inputs.sketch.LEAST_ENTRIES", 0)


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
    "on the edges of steps": on_step_edges,
    "tiny": lambda random, shape: 1e-29 * random.random(shape) ** 9,
}


def assert_same_as_sparse(W, background=None, **options):
    dense, thin = (
        maximize(FacilityLocation(X, background=background), **options)
        for X in (W, sparse.csr_array(W))
    )
    assert dense.items == thin.items
    assert dense.gains.tolist() == thin.gains.tolist()


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("bits", [0, 256, 512])
def test_every_vector_width_gives_the_same_picks_and_gains(monkeypatch, bits, dtype, kind):
    monkeypatch.setattr("submod.functions._facility.VECTOR_BITS", bits)
    W = MATRICES[kind](np.random.default_rng(0), (130, 1099)).astype(dtype)
    assert_same_as_sparse(W, k=130)


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize("layout", [np.asfortranarray, lambda W: W[::-1, ::2]])
def test_strided_rows_with_a_background_and_a_budget(layout, kind):
    random = np.random.default_rng(1)
    W = layout(MATRICES[kind](random, (130, 700)))
    background = W[5] * random.choice([0, 1, 3], W.shape[1])
    assert_same_as_sparse(W, k=60)
    assert_same_as_sparse(W, background, budget=30, costs=0.5 + random.random(130))


def test_an_entry_above_the_sampled_rows_is_not_bounded_away():
    W = np.random.default_rng(2).random((130, 400))
    W[1] += 0.9
    W[2] = 0
    W[2, 7] = 300
    assert maximize(FacilityLocation(W), k=2).items == [1, 2]


def test_a_sketch_spares_most_exact_gains():
    W = np.random.default_rng(3).random((600, 1000))
    dense, thin = (maximize(FacilityLocation(X), k=4) for X in (W, sparse.csr_array(W)))
    assert dense.evaluations < thin.evaluations / 2
