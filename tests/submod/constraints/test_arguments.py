"""The forms in which people give constraints."""

import numpy as np
import pandas as pd
import pytest

from submod import Fixed, Independent, InputError, Modular, Quotas, maximize

f = Modular({"a": 3, "b": 2, "ab": 1})


@pytest.mark.parametrize(
    "barred",
    [
        "ab",
        ["ab"],
        iter(["ab"]),
        [False, False, True],
        {"ab": True, "a": False},
        pd.Series({"ab": True, "b": False, "a": False}),
        pd.Series({"ab": 1, "b": 0, "a": 0}),
    ],
)
def test_fixed_items_are_labels_or_marks(barred):
    assert maximize(f, constraints=[Fixed(barred=barred)]).items == ["a", "b"]


def test_fixed_numbers_are_labels_unless_they_mark_every_item():
    for chosen, items in [(0, [0]), ([1, 0], [0, 1]), ([1, 0, 0], [0])]:
        assert maximize(Modular([-1, -1, -1]), constraints=[Fixed(chosen)]).items == items


def test_groups_may_be_dates():
    days = pd.Series(pd.to_datetime(["2020", "2020", "2021"]).as_unit("ns"), f.ground)
    assert maximize(f, 1, constraints=[Quotas(days, least={days["ab"]: 1})]).items == ["ab"]


def test_groups_may_come_from_a_long_table():
    table = pd.DataFrame({"item": ["a", "a", "b", "ab"], "group": list("nsne")})
    assert maximize(f, groups=table.groupby("item").group.unique(), quotas=1).items == ["a", "ab"]


@pytest.mark.parametrize(
    ("quotas", "message"),
    [
        (pd.Series([1, 0, 2], list("nsn")), "'n' twice"),
        (pd.DataFrame(np.ones((2, 2)), list("ns")), "one column"),
        ({"n": np.arange(3), "s": 1}, "whole number"),
        ((1, 2), "map every group"),
    ],
)
def test_quotas_that_are_unclear_are_refused(quotas, message):
    with pytest.raises(InputError, match=message):
        maximize(f, groups=list("nns"), quotas=quotas)


def test_a_test_that_refuses_subsets_gets_no_proof():
    with pytest.raises(InputError, match="empty set"):
        Independent(lambda items: len(items) == 2)
    needs_a = Independent(lambda items: "b" not in items or items == {"a", "b"})
    with pytest.raises(InputError, match="not without 'a'"):
        maximize(f, constraints=[needs_a], time_limit=60)


def test_a_test_need_not_take_the_empty_set():
    assert maximize(f, constraints=[Independent(lambda items: max(items) < "b")]).value == 4
