"""Every answer is a `Result`, and every problem takes the same limits."""

import math
import pickle

import pytest

import submod

SETS = {"a": "1234", "b": "125", "c": "346", "d": "7"}


@pytest.fixture
def f():
    return submod.SetCover.from_sets(SETS)


def test_a_bound_is_found_on_first_use(f):
    most, cheapest = submod.maximize(f, 2), submod.cover(f)
    assert most.value == 5 < 6 <= most.bound == most.upper_bound()
    assert most.gap == pytest.approx(1 - 5 / most.bound)
    assert not most.optimal
    assert (cheapest.cost, cheapest.bound, cheapest.gap) == (4, 3, 0.25)
    assert submod.maximize(f, 1).optimal
    assert pickle.loads(pickle.dumps(most)).bound == most.bound


def test_nothing_is_proved_of_a_function_that_declares_nothing():
    result = submod.maximize(submod.SetFunction(len, "abc"), 1)
    assert (result.bound, result.gap, result.optimal) == (math.inf, 1, False)


def test_a_frame_has_a_row_for_each_pick(f):
    frame = submod.maximize(f, 2).to_frame()
    assert frame.to_dict("index") == {
        "a": {"position": 0, "gain": 4, "value": 4},
        "b": {"position": 1, "gain": 1, "value": 5},
    }
    assert submod.cover(f, [9, 1, 2, 3]).to_frame()["cost"].to_dict() == {"b": 1, "c": 2, "d": 3}
    assert submod.maximize(f, 0).to_frame().empty


@pytest.mark.parametrize("time_limit", [None, 5])
def test_every_problem_takes_existing_and_barred(f, time_limit):
    limits = {"existing": ["d"], "barred": ["a"], "time_limit": time_limit}
    assert submod.maximize(f, 3, **limits).items == ["d", "b", "c"]
    assert submod.cover(f, **limits).items == ["d", "b", "c"]
    assert list(submod.picks(f, **limits)) == [("d", 1, 1), ("b", 3, 4), ("c", 3, 7)]


def test_picks_keep_to_upper_limits_and_refuse_lower_ones(f):
    budget = submod.Budget(3, [3, 2, 2, 1])
    assert [pick.item for pick in submod.picks(f, constraints=[budget])] == ["b", "d"]
    with pytest.raises(submod.InputError, match="no lower limits"):
        submod.picks(f, constraints=[submod.Exactly(2)])


def test_existing_items_that_do_not_fit_are_named_so(f):
    with pytest.raises(submod.InfeasibleError, match="the existing items at least 2"):
        submod.maximize(f, 1, existing=["a", "b"])
