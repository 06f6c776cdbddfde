import numpy as np
import pytest
from scipy.optimize import linprog

import submod


def transport(worth, capacities, demands):
    sites, clients = np.nonzero(worth)
    if not len(sites):
        return 0.0
    rows = np.r_[sites == np.c_[: len(worth)], clients == np.c_[: len(demands)]]
    return -linprog(-worth[sites, clients], rows, np.r_[capacities, demands]).fun


@pytest.mark.parametrize("seed", range(20))
def test_gains_and_flows_are_those_of_the_linear_program(seed):
    random = np.random.default_rng(seed)
    edges = random.random((7, 15)) < random.choice([0.3, 0.9])
    worth = edges * [1.0, random.integers(1, 5, (7, 15)), random.random((7, 15))][seed % 3]
    capacities, demands = random.integers(0, 12, 7) * 0.7, random.integers(0, 6, 15) * 0.9
    function = submod.CapacitatedLocation(worth, capacities, demands)
    state, picks, value = function.start(), [], 0.0
    for item in random.permutation(7).tolist():
        for other in set(range(7)) - set(picks):
            state.gain(other)  # A trial must leave no trace.
        value += state.gain(item)
        state.add(item)
        picks.append(item)
        assert value == pytest.approx(transport(worth[picks], capacities[picks], demands))
    flows = function.flows(picks[:4]).toarray()
    assert (flows * worth).sum() == pytest.approx(function(picks[:4]))
    assert (flows.sum(axis=1) <= np.isin(range(7), picks[:4]) * capacities + 1e-9).all()
    assert (flows.sum(axis=0) <= demands + 1e-9).all()
    assert submod.check_submodular(function)
    best = submod.maximize(function, 3, method="exact").value
    assert submod.maximize(function, 3).upper_bound() >= best - 1e-9


def test_an_element_that_is_served_in_part_is_uncovered():
    function = submod.CapacitatedLocation([[1, 1]], 3, [2, 2], elements="ab")
    result = submod.maximize(function, 1)
    assert (result.value, result.uncovered) == (3, ["b"])
