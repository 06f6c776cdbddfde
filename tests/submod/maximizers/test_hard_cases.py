"""Problems on which other libraries give a wrong answer, hang or crash."""

import numpy as np
import pytest
from scipy import sparse

import submod
from submod import FacilityLocation, SetCover, cover, maximize


def test_two_blocks_of_identical_points():
    result = maximize(FacilityLocation(np.kron(np.eye(2), np.ones((3, 3)))), k=2)
    assert (result.items, result.value) == ([0, 3], 6)


@pytest.mark.parametrize("method", ["lazy", "naive", "stochastic"])
def test_no_item_is_picked_twice(method):
    assert sorted(maximize(FacilityLocation(np.ones((3, 3))), k=3, method=method).items) == [
        0,
        1,
        2,
    ]


@pytest.mark.parametrize("method", ["lazy", "naive", "stochastic", "random", "sieve", "exact"])
@pytest.mark.parametrize("improve", [False, True])
def test_edge_sizes_get_a_plain_answer(method, improve):
    options = {"method": method, "improve": improve}
    f = FacilityLocation([[1, 0], [0, 0], [0, 2]])
    assert maximize(f, k=0, **options).items == []
    for k in (3, 10**30):
        result = maximize(f, k=k, **options)
        assert result.value == f(result.items) <= result.upper_bound() == pytest.approx(3)
    for empty in ([], np.zeros((0, 3)), np.zeros((2, 0)), sparse.csr_array((0, 0))):
        result = maximize(FacilityLocation(empty), k=2, **options)
        assert result.value == result.upper_bound() == 0


def test_a_cheap_item_does_not_crowd_out_a_valuable_one():
    assert (
        maximize(FacilityLocation(np.diag([1, 100, 0])), budget=2, costs=[0.01, 2, 2]).value == 100
    )


def test_odd_costs_and_budgets():
    f = FacilityLocation(np.diag([1, 2, 3, 0]))
    assert maximize(f, budget=0, costs=[0, 1, 0, 0]).value == 4
    assert maximize(f, budget=1000).items == [2, 1, 0]
    assert maximize(f, budget=np.inf, costs=[1, 2, 3, 4]).upper_bound() == 6
    assert maximize(f, budget=2, costs=[1, 1, 3, 1]).items == [1, 0]
    assert maximize(f, budget=0.5).items == []


@pytest.mark.parametrize("method", ["lazy", "exact"])
def test_rounding_never_goes_over_the_budget_or_wastes_it(method):
    f = FacilityLocation(np.eye(10))
    assert maximize(f, budget=1, costs=0.1, method=method).value == 10
    over = maximize(FacilityLocation(np.eye(2)), budget=1, costs=[0.5, 0.5 + 1e-12], method=method)
    assert over.value == 1


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_gains_are_right_at_any_scale(dtype):
    W = np.random.default_rng(0).integers(0, 1000, (30, 50)).astype(dtype) * 8
    plain = maximize(FacilityLocation(W), k=8)
    tiny, high = (maximize(FacilityLocation(X), k=8) for X in (W * 1e-7, W + 1e8))
    assert tiny.items == high.items == plain.items
    assert tiny.gains == pytest.approx(plain.gains * 1e-7, rel=1e-5)
    assert high.gains[1:].tolist() == plain.gains[1:].tolist()


def test_an_element_that_nothing_covers_is_reported():
    f = SetCover([[1, 0, 0], [0, 0, 1]], elements=["x", "y", "z"])
    with pytest.warns(submod.ResultWarning, match="not a full cover.*'y'"):
        result = cover(f)
    assert (result.uncovered, result.uncoverable, result.value) == (["y"], 1, 2)


def test_an_element_lost_in_rounding_is_still_covered():
    assert cover(SetCover(np.eye(2), [1e20, 1])).items == [0, 1]


def test_a_second_run_starts_afresh():
    f = FacilityLocation(np.random.default_rng(0).random((9, 9)))
    first = maximize(f, k=3, improve=True)
    first.upper_bound()
    assert maximize(f, k=3, improve=True).gains.tolist() == first.gains.tolist()


def test_what_a_part_of_a_function_cannot_cover_is_reported():
    f = SetCover(np.eye(3))
    with pytest.warns(submod.ResultWarning, match="1 of the elements, such as 1"):
        assert cover(submod.Restricted(f, [2, 0])).uncovered == [1]
    assert maximize(submod.Conditioned(f, [0]), k=1).uncovered == [2]


@pytest.mark.parametrize("combine", [lambda f: 2 * f, lambda f: submod.Truncated(f, 1)])
def test_what_a_combined_function_cannot_cover_is_reported(combine):
    f = SetCover([[1, 0]], elements="xy")
    with pytest.warns(submod.ResultWarning, match="not a full cover"):
        assert cover(combine(f)).uncovered == ["y"]
    assert maximize(submod.Penalized(f, 0.5)).uncovered == ["y"]
