"""The sum-max objective, and what greedy selection is sure to get."""

import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import strategies as some
from tests.proofs.claims import assert_same_values
from tests.proofs.definitions import best_votes, subsets


@given(some.matrices(), some.weights())
def test_equations_3_10_and_3_11(W, mu):
    f = submod.FacilityLocation(W)
    assert_same_values(f, lambda A: best_votes(W, A).sum())
    assert_same_values(submod.Penalized(f, mu), lambda A: f(A) - mu * len(A))
    assert submod.check_submodular(submod.Penalized(f, mu))


@given(some.facility_locations((1, 6), (1, 8)), st.integers(1, 4))
def test_greedy_on_3_10_gets_one_minus_one_over_e(f, k):
    best = max(f(A) for A in subsets(f.ground) if len(A) <= k)
    assert submod.maximize(f, k=k).value >= (1 - 1 / math.e) * best


@given(some.facility_locations((1, 6), (1, 8)), st.integers(1, 6))
def test_greedy_on_3_11_loses_at_most_a_logarithm(f, mu):
    greedy = submod.maximize(submod.Penalized(f, mu), k=f.size, method="lazy").value
    for other in subsets(f.ground):
        value, price = f(other), mu * len(other)
        if 0 < price <= value:
            assert greedy >= value - price - price * math.log(value / price) - 1e-9


@given(some.matrices(elements=4), some.vectors(4), some.weights())
def test_equation_2_12_is_submodular(W, background, price):
    f = submod.Penalized(submod.FacilityLocation(W, background=background), price)
    assert_same_values(f, lambda A: np.maximum(best_votes(W, A), background).sum() - price * len(A))
    assert submod.check_submodular(f)
