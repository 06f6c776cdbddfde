"""Positive coverage on an explicit graph. Rows are hypotheses and columns are elements."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import EdgeCoverage, FacilityLocation, SetCover, Truncated
from submod import strategies as some
from tests.proofs.claims import (
    assert_monotone_submodular,
    assert_same_values,
    graphs_with_an_edge,
    graphs_with_sigma,
)
from tests.proofs.definitions import best_votes, edge_cover, sequential_total

BINARY = st.sampled_from([0, 1])
# The lemmas hold for all reals. Votes cannot be negative, so the library sees them raised by LIFT.
LIFT = 8
REALS = st.integers(-4 * LIFT, 4 * LIFT).map(lambda quarters: quarters / 4)


def unit_edge_term(W, v):
    """4.1 and 4.2, for any edge of element v."""
    return SetCover(W[:, [v]])


def edge_term(W, h, v):
    """4.10."""
    return Truncated(FacilityLocation(W[:, [v]]), W[h, v])


def phi(W, levels):
    """For each element, the sum over its edges of min(level, weight)."""
    return np.minimum(W, levels).sum(axis=0)


@given(graphs_with_an_edge())
def test_theorem_4_1_unit_coverage_of_an_edge_is_monotone(case):
    W, _, v = case
    assert_same_values(unit_edge_term(W, v), lambda A: W[A, v].any())
    assert submod.check_monotone(unit_edge_term(W, v))


@given(graphs_with_an_edge())
def test_theorem_4_2_unit_coverage_of_an_edge_is_monotone_submodular(case):
    W, _, v = case
    assert_monotone_submodular(unit_edge_term(W, v))


@given(some.matrices())
def test_corollary_4_3_unit_coverage_is_monotone_submodular(W):
    f = EdgeCoverage.counting(W)
    assert_same_values(f, lambda A: sum(W[A, v].any() for _, v in np.argwhere(W)))
    assert_monotone_submodular(f)
    assert f(f.ground) == np.count_nonzero(W)


@given(REALS, REALS, REALS)
def test_lemma_4_4(a, b, c):
    covered = Truncated(FacilityLocation([[a + LIFT], [b + LIFT]]), c + LIFT)([0, 1]) - LIFT
    assert min(b - min(a, b) + min(a, c), c) == covered == min(max(a, b), c)


@given(st.lists(REALS, min_size=2, max_size=6))
def test_lemma_4_5(numbers):
    first, *others = numbers
    f = FacilityLocation(np.c_[numbers] + LIFT)
    residual = max(a - min(first, a) for a in others)
    assert residual == f(f.ground) - f([0]) == max(numbers) - first


@given(some.matrices(), st.data())
def test_theorem_4_6_sequential_discounts_give_a_set_function(W, data):
    order, f = data.draw(some.subsets(len(W))), EdgeCoverage(W)
    closed_form = np.minimum(best_votes(W, order), W).sum()
    assert sequential_total(W, order) == sum(f.gains_along(order)) == f(order) == closed_form
    assert f(f.ground) == W.sum()


@given(some.matrices(elements=1, values=some.weights(exact=False)))
def test_lemma_4_7_the_best_vote_is_monotone_submodular(votes):
    assert_same_values(FacilityLocation(votes), lambda A: votes[A].max(initial=0))
    assert_monotone_submodular(FacilityLocation(votes))


@given(graphs_with_an_edge(some.weights(exact=False)))
def test_theorem_4_8_coverage_of_an_edge_is_monotone_submodular(case):
    assert_monotone_submodular(edge_term(*case))


@given(some.matrices((1, 4), (1, 4), some.weights(exact=False)))
def test_corollary_4_9_edge_coverage_is_monotone_submodular(W):
    terms = [edge_term(W, h, v) for h, v in np.argwhere(W)]
    assert_same_values(EdgeCoverage(W), lambda A: sum(term(A) for term in terms))
    assert_monotone_submodular(EdgeCoverage(W))


@given(some.matrices(values=some.weights(exact=False)))
def test_corollary_4_10_sum_max_is_monotone_submodular(W):
    assert_monotone_submodular(FacilityLocation(W))


@given(some.matrices())
def test_remark_4_1_2_the_sum_of_votes_may_replace_the_best_vote(W):
    f = EdgeCoverage(W, combine="sum")
    assert_same_values(f, lambda A: np.minimum(W[A].sum(axis=0), W).sum())
    assert_monotone_submodular(f)


@given(graphs_with_an_edge(BINARY))
def test_proposition_4_11_unit_coverage_is_a_case_of_edge_coverage(case):
    W, h, v = case
    assert_same_values(edge_term(W, h, v), unit_edge_term(W, v))
    assert_same_values(EdgeCoverage(W), EdgeCoverage.counting(W))


@given(graphs_with_sigma())
def test_equations_4_18_and_4_19(case):
    W, sigma = case
    assert_same_values(EdgeCoverage(W), lambda A: edge_cover(W, np.ones(len(W)), A).sum())
    assert_same_values(EdgeCoverage(W, sigma), lambda A: edge_cover(W, sigma, A).sum())


@given(graphs_with_sigma(some.weights()))
def test_theorem_4_12_multiscale_coverage_is_submodular_for_any_sigma(case):
    f = EdgeCoverage(*case)
    assert_same_values(f, lambda A: edge_cover(*case, A).sum())
    assert submod.check_submodular(f)


@given(graphs_with_sigma())
def test_theorem_4_13_multiscale_coverage_is_monotone(case):
    assert submod.check_monotone(EdgeCoverage(*case))


@given(some.matrices(5), some.nested_subsets(5))
def test_equation_6_1_a_gain_needs_only_the_best_votes(W, case):
    _, picked, item = case
    M = best_votes(W, picked)
    gain = (phi(W, np.maximum(M, W[item])) - phi(W, M)).sum()
    assert EdgeCoverage(W).gain(item, picked) == gain


@given(some.matrices())
def test_4_3_and_4_9_are_facility_location_on_the_same_edges(W):
    degrees = np.count_nonzero(W, axis=0)
    assert_same_values(EdgeCoverage.counting(W), FacilityLocation((W > 0) * degrees))
    assert_same_values(EdgeCoverage(W), FacilityLocation([phi(W, row) for row in W]))


@given(graphs_with_sigma())
def test_4_19_is_facility_location_with_an_element_for_each_edge(case):
    W, sigma = case
    rows = [edge_cover(W, sigma, [h]).ravel() for h in range(len(W))]
    assert_same_values(EdgeCoverage(W, sigma), FacilityLocation(rows))


@given(some.matrices(), some.fractions())
def test_4_19_with_one_sigma_mixes_4_9_and_the_scores(W, sigma):
    mixed = submod.Sum([EdgeCoverage(W), submod.Modular(W.sum(axis=1))], [sigma, 1 - sigma])
    assert_same_values(EdgeCoverage(W, np.full(len(W), sigma)), mixed)
