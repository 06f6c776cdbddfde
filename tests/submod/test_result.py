"""Every answer is a `Result`, and every problem takes the same limits."""

import math
import pickle

import numpy as np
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


def test_greedy_warns_if_it_stops_short_at_a_loss():
    f = submod.LogDeterminant(0.01 * np.eye(3), ridge=1e-12)
    with pytest.warns(submod.ResultWarning, match=r"only 0 of k=2.*lower the value.*Exactly\(2\)"):
        assert submod.maximize(f, 2).items == []
    assert len(submod.maximize(f, 2, constraints=[submod.Exactly(2)]).items) == 2


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"k": 2}, None),
        ({"k": 9}, "there are no other items"),
        ({"k": 3, "min_gain": 1}, "no other item within the limits gains more than 1"),
        ({"k": 3, "budget": 2}, "no other item within the limits adds any value"),
        ({"k": 4, "method": "sieve"}, "method='sieve' passed over the other items"),
    ],
)
def test_a_result_says_why_it_has_fewer_than_k_items(options, reason):
    assert submod.maximize(submod.Modular([90, 5, 1, 0]), **options).stopped == reason


def test_a_start_is_completed_and_then_improved(f):
    begun = submod.maximize(f, 2, start=["d"])
    assert (begun.items, begun.guarantee) == (["d", "a"], None)
    assert submod.maximize(f, 2, start=["d"], improve=True).items == ["b", "c"]
    with pytest.raises(submod.InputError, match="start is not within the limits"):
        submod.maximize(f, 2, start=["d"], barred=["d"])


def test_an_improved_answer_keeps_to_min_gain(f):
    assert submod.maximize(f, 3, min_gain=0, improve=True).value == 7
    assert submod.maximize(f, 3, min_gain=1, improve=True).items == ["b", "c"]


def test_a_mapping_marks_items_only_by_numbers_or_truth_values(f):
    assert submod.maximize(f, 1, barred={"a": 1, "b": False}).items == ["b"]
    for mark in ("no", math.nan):
        with pytest.raises(submod.InputError, match="barred"):
            submod.maximize(f, 1, barred={"a": mark})


def test_a_bound_counts_the_existing_items(f):
    assert submod.maximize(f, 1, existing=["d"]).optimal
    assert submod.maximize(f, budget=2, existing=["d"]).bound == 5
    assert submod.cover(f, [1, 1, 1, 100], fraction=0.5, existing=["d"]).bound == 101


def test_marks_for_too_few_items_are_not_read_as_labels():
    with pytest.raises(submod.InputError, match="barred must hold 4 numbers"):
        submod.maximize(submod.Modular([4, 3, 2, 1]), 1, barred=[0, 0, 1])
