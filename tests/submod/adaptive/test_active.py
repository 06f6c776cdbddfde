import pickle

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

import submod
from submod import ActiveCoverage, InputError
from submod import strategies as some
from submod.adaptive.active import OBJECTIVES
from tests.proofs.definitions import active_terms

VARIANTS = [(name, False) for name in OBJECTIVES] + [("5.8", True), ("5.10", True), ("5.12R", True)]
W = np.array([[2, 2, 0, 0], [0, 3, 3, 0], [0, 1, 1, 1]])
CLUSTERS = np.array([[0, 1, 0, 0], [0, 1, 2, 0], [0, 0, 2, 2]])
ANSWERS = {0: False, 1: True}


def assert_follows_definition(votes, clusters, counts, answers, objective, **options):
    """One state is read after every answer, so that anything stale in it shows."""

    def value(given):
        return (active_terms(objective, votes, clusters, given, **options) * counts).sum()

    state = ActiveCoverage(votes, clusters, objective=objective, weights=counts, **options).start()
    given = {}
    for item, outcome in answers.items():
        now, rest = value(given), [other for other in range(len(votes)) if other not in given]
        gains = [[value({**given, other: y}) - now for y in (True, False)] for other in rest]
        np.testing.assert_allclose(state.gain_table(np.array(rest)), gains, atol=1e-9)
        state.observe(item, 0 if outcome else 1)
        given[item] = outcome
        assert state.gained() == pytest.approx(value(given), abs=1e-9)


@pytest.mark.parametrize(("objective", "own"), VARIANTS)
@settings(max_examples=25)
@given(votes=some.matrices(), zeta=some.fractions(), data=st.data())
def test_values_and_gains_follow_the_equations(objective, own, votes, zeta, data):
    options = {"zeta": zeta, "own": own}
    if OBJECTIVES[objective].takes_sigma:
        options["sigma"] = data.draw(some.vectors(len(votes), some.fractions()))
    clusters = data.draw(some.clusters(votes.shape))
    counts = data.draw(some.vectors(votes.shape[1]))
    answers = data.draw(some.answers(len(votes)))
    assert_follows_definition(votes, clusters, counts, answers, objective, **options)


@pytest.mark.parametrize(("objective", "own"), VARIANTS)
@pytest.mark.parametrize(("density", "cluster_count"), [(0.08, 200), (0.6, 9)])
def test_larger_graphs_follow_the_equations(objective, own, density, cluster_count):
    rng = np.random.default_rng(0)
    votes = rng.random((18, 40)) * (rng.random((18, 40)) < density)
    options = {"zeta": 0.3, "own": own}
    if OBJECTIVES[objective].takes_sigma:
        options["sigma"] = rng.random(18)
    clusters = rng.integers(cluster_count, size=votes.shape)
    answers = {int(item): bool(rng.integers(2)) for item in rng.permutation(18)[:9]}
    assert_follows_definition(votes, clusters, rng.random(40), answers, objective, **options)


@pytest.mark.parametrize(("objective", "own"), VARIANTS)
@settings(max_examples=10)
@given(data=st.data())
def test_declared_properties_hold(objective, own, data):
    f = data.draw(some.active_coverages(objective, own=own))
    for declared, check in [
        (f.adaptive_monotone, submod.check_adaptive_monotone),
        (f.pointwise_submodular, submod.check_adaptive_submodular),
    ]:
        assert not declared or check(f, pointwise=True)
    assert f.adaptive_submodular == (
        not objective.startswith("5.13") and (objective != "5.12" or len(set(f.sigma)) == 1)
    )


@pytest.mark.parametrize("votes", [W.tolist(), W.astype("f4"), sp.coo_array(W), sp.csc_matrix(W)])
@pytest.mark.parametrize(
    "clusters",
    [
        CLUSTERS.tolist(),
        CLUSTERS * 2**60 - 5,
        sp.csr_array(CLUSTERS),
        sp.csr_array((CLUSTERS + 1) * (W > 0)),
    ],
)
def test_input_forms_agree(votes, clusters):
    assert ActiveCoverage(votes, clusters)(ANSWERS) == 11


def test_clusters_by_candidate_and_by_element():
    for short, full in [
        ([7, 7, 1], [[7] * 4, [7] * 4, [1] * 4]),
        ([[0, 1, 1, 0]], [[0, 1, 1, 0]] * 3),
    ]:
        assert (
            ActiveCoverage(W, short)({0: False}) == active_terms("5.10", W, full, {0: False}).sum()
        )


def test_a_stored_zero_is_no_edge():
    votes = sp.csr_array(([1.0, 0.0, 4.0], [0, 1, 1], [0, 2, 3]))
    assert ActiveCoverage(votes, [[0, 1], [0, 1]])({0: False}) == 0.5
    assert votes.nnz == 3


def test_huge_element_ids():
    votes = sp.csr_array(([1.0, 4.0], [10**8, 10**8], [0, 1, 2]), shape=(2, 10**8 + 1))
    assert ActiveCoverage(votes, votes)({0: True, 1: False}) == 4
    assert submod.StochasticCoverage(votes)({0: True, 1: False}) == 1


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (2, 0), (2, 3)])
def test_no_edges(shape):
    for clusters in (None, np.zeros(shape), sp.csr_array(shape)):
        f = ActiveCoverage(np.zeros(shape), clusters)
        assert (f.total, f({}), submod.AdaptiveGreedy(f).ask()) == (0, 0, None)


def test_from_networkx_and_pickle():
    graph = nx.Graph()
    for row, column in np.argwhere(W):
        look = f"look {CLUSTERS[row, column]}"
        graph.add_edge("abc"[row], int(column), weight=W[row, column], look=look)
    nx.set_node_attributes(graph, {"a": 1, "b": 0.5, "c": 0.75}, "size")
    f = ActiveCoverage.from_networkx(graph, ["a", "b", "c"], cluster="look", sigma="size")
    assert pickle.loads(pickle.dumps(f))({"a": False, "b": True}) == 10.5
    with pytest.raises(InputError, match="no attribute 'missing'"):
        ActiveCoverage.from_networkx(graph, ["a", "b", "c"], cluster="missing")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"objective": 5.10}, "objective must be one of"),
        ({"objective": "5.10", "sigma": 0.5}, "has no sigma"),
        ({"objective": "5.12", "own": True}, "own=True needs"),
        ({"sigma": [1, 2, 1]}, r"sigma\[1\] is 2"),
        ({"zeta": 1.5}, "zeta must be"),
        ({"clusters": [0, 1]}, "clusters must have shape"),
        ({"clusters": sp.eye(3)}, "clusters must have W's shape"),
        ({"clusters": [0, 0.5, 1]}, "whole numbers"),
        ({"clusters": [0, np.nan, 1]}, "whole numbers"),
        ({"probabilities": [0.5, 1.5, 0]}, "probabilities of 1"),
        ({"weights": 1e308}, "a float64"),
    ],
)
def test_bad_arguments(options, message):
    with pytest.raises(InputError, match=message):
        ActiveCoverage(W, **options)


@pytest.mark.parametrize("index", [-1, 3])
def test_a_state_refuses_positions_out_of_range(index):
    state = ActiveCoverage(W).start()
    for call in (state.gains, lambda at: state.add(at, 0), lambda at: state.add(at, 1)):
        with pytest.raises(IndexError):
            call(index)
