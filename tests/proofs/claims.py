"""What many theorems assert, and the cases that they are tried on."""

import numpy as np
from hypothesis import strategies as st

import submod
from submod import strategies as some
from tests.proofs.definitions import subsets


def assert_monotone_submodular(f):
    assert f([]) == 0
    assert submod.check_monotone(f)
    assert submod.check_submodular(f)


def assert_pointwise_monotone_submodular(f):
    assert f({}) == 0
    assert submod.check_adaptive_monotone(f, pointwise=True)
    assert submod.check_adaptive_submodular(f, pointwise=True)


def assert_same_values(f, reference):
    every = [list(picked) for picked in subsets(f.ground)]
    np.testing.assert_allclose([f(A) for A in every], [reference(A) for A in every], atol=1e-9)


@st.composite
def graphs_with_an_edge(draw, values=None):
    """A matrix of votes, and the hypothesis and the element of one of its edges."""
    W = draw(some.matrices((1, 4), (1, 4), values))
    h, v = (draw(st.integers(0, size - 1)) for size in W.shape)
    W[h, v] = W[h, v] or 1
    return W, h, v


@st.composite
def graphs_with_sigma(draw, sigmas=None):
    W = draw(some.matrices())
    return W, draw(some.vectors(len(W), some.fractions() if sigmas is None else sigmas))
