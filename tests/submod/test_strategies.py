import numpy as np
from hypothesis import find, given, settings

import submod
from submod import strategies as some


@given(some.nested_subsets("abcd"))
def test_nested_subsets(case):
    smaller, larger, item = case
    assert set(smaller) <= set(larger) <= set("abcd") - {item}


@given(some.matrices((0, 2), 3, some.weights(exact=False)))
def test_matrices_have_the_size_asked_for(votes):
    assert len(votes) <= 2
    assert votes.shape[1] == 3
    assert (votes >= 0).all()


@given(some.bipartite_graphs(3, 2))
def test_graphs_keep_isolated_nodes(graph):
    assert (len(graph), submod.FacilityLocation.from_networkx(graph).size) == (5, 3)


@given(some.answers([]), some.active_coverages(zeta=0.25))
def test_empty_grounds_and_fixed_arguments(answers, f):
    assert (answers, f.zeta) == ({}, 0.25)


def test_the_strategies_find_and_shrink_a_flaw():
    def flawed(votes):
        mean = submod.SetFunction(lambda s: votes[list(s)].sum() / max(len(s), 1), len(votes))
        return not submod.check_monotone(mean)

    votes = find(some.matrices(), flawed, settings=settings(max_examples=200))
    assert sorted(np.ravel(votes)) == [0, 1]
