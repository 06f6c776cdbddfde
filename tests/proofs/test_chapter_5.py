"""Negative coverage, and the objectives that combine it with positive coverage."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import ActiveCoverage
from submod import strategies as some
from tests.proofs.claims import (
    assert_monotone_submodular,
    assert_pointwise_monotone_submodular,
    assert_same_values,
    graphs_with_an_edge,
)
from tests.proofs.definitions import active_terms, answer_states, rejections, scaled_cover


@st.composite
def problems(draw, values=None):
    """Votes, their clusters and zeta."""
    W = draw(some.matrices((1, 4), (1, 4), values))
    return W, draw(some.clusters(W.shape)), draw(some.fractions())


def of_rejected(f):
    """An active objective as a function of the set of rejected hypotheses."""
    return submod.SetFunction(lambda A: f(dict.fromkeys(A, False)), f.ground)


def assert_negative_coverage(objective, W, clusters, zeta):
    f = of_rejected(ActiveCoverage(W, clusters, objective=objective, zeta=zeta))
    assert_same_values(
        f, lambda A: active_terms(objective, W, clusters, dict.fromkeys(A, False), zeta).sum()
    )
    assert_monotone_submodular(f)


@given(graphs_with_an_edge(), some.fractions(), st.data())
def test_theorem_5_1_negative_coverage_of_an_edge_is_monotone_submodular(case, zeta, data):
    W, h, v = case
    clusters = data.draw(some.clusters(W.shape))
    # A copy of the edge on an element of its own, the only one that counts, reads off its gamma.
    probed = np.c_[W, np.arange(len(W)) == h], np.c_[clusters, clusters[:, v]]
    only_probe = np.r_[np.zeros(W.shape[1]), 1]
    f = of_rejected(ActiveCoverage(*probed, objective="5.6", zeta=zeta, weights=only_probe))
    assert_same_values(
        f, lambda A: 1 - zeta ** rejections(W, clusters, dict.fromkeys(A, False))[h, v]
    )
    assert_monotone_submodular(f)


@given(problems())
def test_corollary_5_2_unit_negative_coverage_is_monotone_submodular(problem):
    assert_negative_coverage("5.6", *problem)


@given(problems())
def test_corollary_5_3_weighted_negative_coverage_is_monotone_submodular(problem):
    assert_negative_coverage("5.7", *problem)


@given(some.active_coverages("5.8"))
def test_equation_5_8_is_monotone_submodular(f):
    assert_pointwise_monotone_submodular(f)


@given(problems(st.sampled_from([0, 1])))
def test_proposition_5_4_unit_weights_are_a_case_of_5_9(problem):
    W, clusters, zeta = problem
    unit, general = (ActiveCoverage(W, clusters, objective=n, zeta=zeta) for n in ("5.8", "5.10"))
    for y in answer_states(len(W)):
        assert general(y) == unit(y) == active_terms("5.8", W, clusters, y, zeta).sum()


@given(some.active_coverages("5.10"))
def test_equations_5_9_and_5_10_are_monotone_submodular(f):
    assert_pointwise_monotone_submodular(f)


@given(problems(), st.data())
def test_equation_5_11_regroups_5_10(problem, data):
    W, clusters, zeta = problem
    y = data.draw(some.answers(len(W)))
    accepted = [h for h in y if y[h]]
    rho = zeta ** rejections(W, clusters, y) * W
    overlap = np.delete(scaled_cover(W, np.ones(len(W)), accepted, rho), accepted, axis=0)
    regrouped = rho[accepted].sum() + overlap.sum() + (W - rho).sum()
    assert ActiveCoverage(W, clusters, objective="5.10", zeta=zeta)(y) == regrouped


@given(some.active_coverages("5.12"))
def test_equation_5_12_is_monotone(f):
    assert submod.check_adaptive_monotone(f, pointwise=True)


@given(some.fractions().flatmap(lambda sigma: some.active_coverages("5.12", sigma=sigma)))
def test_equation_5_12_is_submodular_for_one_common_sigma(f):
    assert_pointwise_monotone_submodular(f)


@given(some.active_coverages("5.12R"))
def test_repaired_5_12_is_monotone_submodular(f):
    assert_pointwise_monotone_submodular(f)


@given(problems(), st.data())
def test_repaired_5_12_extends_both_4_19_and_5_10(problem, data):
    W, clusters, zeta = problem
    sigma, y = data.draw(some.vectors(len(W), some.fractions())), data.draw(some.answers(len(W)))
    repaired = ActiveCoverage(W, clusters, zeta=zeta, sigma=sigma)
    assert_same_values(submod.EdgeCoverage(W, sigma), lambda A: repaired(dict.fromkeys(A, True)))
    unscaled = ActiveCoverage(W, clusters, zeta=zeta, sigma=1)
    assert unscaled(y) == active_terms("5.10", W, clusters, y, zeta).sum()


@given(some.active_coverages(own=True))
def test_own_is_monotone_submodular_and_always_ends_at_the_total(f):
    assert_pointwise_monotone_submodular(f)
    assert {f(y) for y in answer_states(f.size) if len(y) == f.size} == {f.total}
