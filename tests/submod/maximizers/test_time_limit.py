"""What a user sees of a time limit, of Ctrl-C, and of limits that cannot be met."""

import itertools
import time
import types

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import submod
from submod import Budget, Exactly, Fixed, InfeasibleError, InputError, Quotas, cover, maximize
from submod.exact.incumbent import Effort

W = np.random.default_rng(0).random((60, 80)) ** 8
PAIRS = list("aabbcc")


@pytest.fixture
def clock(monkeypatch):
    """A clock that goes a second forward each time that it is read."""
    ticks = types.SimpleNamespace(monotonic=itertools.count().__next__)
    monkeypatch.setattr("submod.exact.incumbent.time", ticks)


def interrupted_after(calls):
    counter, f = itertools.count(), submod.FacilityLocation(W[:30])

    def value(items):
        if next(counter) == calls:
            raise KeyboardInterrupt
        return f(items)

    return f, submod.SetFunction(value, 30)


def test_ctrl_c_keeps_the_best_so_far():
    f, g = interrupted_after(2000)
    result = maximize(g, k=8, time_limit=600)
    assert result.value == pytest.approx(f(result.items))
    assert result.value >= maximize(f, k=8).value - 1e-9
    assert not result.optimal
    with pytest.warns(submod.ResultWarning, match="interrupted"):
        assert maximize(interrupted_after(2000)[1], k=8, method="exact").guarantee is None


def test_ctrl_c_during_greedy_keeps_its_picks():
    f, g = interrupted_after(100)
    assert maximize(g, k=8, time_limit=600).items == maximize(f, k=3).items


def test_a_slow_greedy_stops_soon_after_the_limit(clock):
    result = maximize(submod.FacilityLocation(W), k=30, time_limit=3)
    assert (len(result.items), result.guarantee) == (5, None)
    assert result.bound >= maximize(submod.FacilityLocation(W), k=30).value


def test_exact_never_passes_off_an_unproved_answer(clock):
    for size, message in [(20, "proved no optimum"), (40, "too many sets")]:
        with pytest.raises(InputError, match=message):
            maximize(submod.SetFunction(lambda items: len(items) % 3, size), method="exact")


def test_fixed_work_repeats():
    f = submod.SetCover(np.random.default_rng(0).random((300, 200)) < 0.05)
    first, second = (cover(f, time_limit=Effort(work=3e7)) for _ in range(2))
    assert first.items == second.items
    assert first.bound == second.bound < first.cost < cover(f).cost
    assert first.gap == pytest.approx(1 - first.bound / first.cost)


def test_progress_shows_the_gap(capsys):
    maximize(submod.FacilityLocation(W), k=5, time_limit=60, progress=True)
    assert "gap 0.00%" in capsys.readouterr().err


def test_a_sum_keeps_the_certificate_of_its_terms():
    f, g = submod.FacilityLocation(1000 * W), submod.SetCover(W > 0.5)
    alone = maximize(f, k=8)
    assert maximize(1 * f, k=8).upper_bound() == pytest.approx(alone.upper_bound())
    assert maximize(f + f, k=8).upper_bound() == pytest.approx(2 * alone.upper_bound())
    for total in (f + 300 * g, f + submod.ConcaveFeatures(W), f + submod.LogDeterminant(W @ W.T)):
        result = maximize(total, k=8)
        assert result.upper_bound() < 1.06 * result.value < result.upper_bound(steps=0)


def test_a_multiple_of_many_points_keeps_their_picks_and_their_bound():
    f = submod.FacilityLocation.from_points(np.random.default_rng(0).normal(size=(10_001, 2)))
    alone, doubled = maximize(f, k=3), maximize(2 * f, k=3)
    assert doubled.items == alone.items
    assert doubled.upper_bound() == pytest.approx(2 * alone.upper_bound())


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph])
@pytest.mark.parametrize("steps", [0, 50])
def test_the_bound_of_a_cut_is_never_above_the_total_weight(kind, steps):
    graph = kind(nx.karate_club_graph().edges(data=True))
    f = submod.GraphCut.from_networkx(graph)
    for g in (f, 1 * f, submod.Restricted(f, range(20)), submod.Penalized(f, 0.1)):
        assert maximize(g).upper_bound(steps) <= graph.size("weight")


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ([Exactly(9)], r"number of items at least 9 \(there are 6\)"),
        ([Quotas(PAIRS, least={"a": 3, "z": 1})], r"'a' at least 3 \(there are 2\); .*'z'"),
        (
            [Exactly(3), Quotas(PAIRS, 2, least={"a": 2, "c": 2}), Budget(99)],
            ": group 'a' at least 2; group 'c' at least 2; the number of items at most 3$",
        ),
        (
            [Quotas(PAIRS, least=1), Budget(4, [1, 1, 5, 5, 1, 1])],
            ": group 'b' at least 1; the cost at most 4$",
        ),
        ([Fixed([0, 1]), Quotas(PAIRS, 1)], "chosen items at least 2; group 'a' at most 1$"),
        ([Exactly(2), submod.Independent(lambda items: len(items) < 2)], "Independent"),
    ],
)
def test_limits_that_conflict_are_named(constraints, message):
    for solve in (maximize, cover):
        with pytest.raises(InfeasibleError, match=message):
            solve(submod.SetCover(np.ones((6, 1))), constraints=constraints)


def test_a_cover_that_the_quotas_rule_out_names_them():
    with pytest.raises(InfeasibleError, match=r"reaches the target.*: group 'b' at most 1$"):
        cover(submod.SetCover(np.eye(3)), constraints=[Quotas(list("abb"), 1)])


def test_a_budget_is_shared_out_among_exactly_k_items():
    f, costs = submod.Modular([10, 7, 7, 7, 1, 1]), [7, 3, 3, 3, 1, 1]
    assert maximize(f, budget=9, costs=costs, constraints=Exactly(3)).items == [1, 2, 3]


def test_quotas_come_from_a_table():
    table = pd.DataFrame({"least": [0, 2.0], "most": [1, np.inf]}, index=["b", "a"])
    quotas = Quotas(list("aabb"), table["most"], least=table["least"])
    assert maximize(submod.Modular([-1, -2, 3, 4]), constraints=[quotas]).items == [0, 1, 3]


def test_ten_tenths_fill_a_cap():
    assert len(cover(submod.SaturatedCover(np.full((12, 1), 0.1), caps=1)).items) == 10


def counted(monkeypatch, function, size):
    """A monotone function, the calls made of it, and a clock on which each takes a second."""
    calls = []
    ticks = types.SimpleNamespace(monotonic=lambda: len(calls))
    monkeypatch.setattr("submod.exact.incumbent.time", ticks)

    def value(items):
        calls.append(items)
        return function(items)

    return submod.SetFunction(value, size, monotone=True, submodular=True), calls


def test_the_limit_ends_a_slow_first_sweep(monkeypatch):
    f, calls = counted(monkeypatch, lambda items: time.sleep(0.06) or len(items), 3000)
    assert maximize(f, 5, time_limit=1).items == []
    assert len(calls) < 10


def test_the_limit_ends_the_trimming_of_a_cover(monkeypatch):
    sets = submod.SetCover(np.random.default_rng(0).random((99, 400)) < 0.02)
    f, calls = counted(monkeypatch, sets, 99)
    picks, before = len(cover(f, fraction=0.99).items), len(calls)
    monkeypatch.setattr("submod.bounds.planes._online", lambda *_: iter(()))
    cover(f, fraction=0.99, time_limit=before + 3 * picks)
    assert len(calls) - 2 * before < 8 * picks < picks**2 / 2


def test_a_late_search_still_fits_exactly_k_items_in_a_budget(clock):
    f, costs = submod.Modular([100, 90, 1, 1, 1]), [3, 3, 1, 1, 1]
    result = maximize(f, budget=3, costs=costs, constraints=Exactly(3), time_limit=0)
    assert sorted(result.items) == [2, 3, 4]


def test_too_small_a_matroid_is_named_at_any_size():
    rules = [Exactly(5), submod.Independent(lambda items: len(items) < 5, matroids=1)]
    with pytest.raises(InfeasibleError, match="Independent"):
        maximize(submod.Modular(np.ones(2000)), constraints=rules)


def test_several_budgets_are_priced_together():
    random = np.random.default_rng(0)
    f = submod.ConcaveFeatures(random.random((200, 3)), 0.99)
    rules = [Budget(10, costs) for costs in random.random((3, 200)) * [[1], [2], [4]]]
    quick = maximize(f, constraints=rules)
    best = maximize(f, constraints=rules, time_limit=Effort(work=3e7))
    assert best.value <= best.bound < 0.97 * quick.upper_bound()


def test_time_improves_the_picks_among_many_points():
    f = submod.FacilityLocation.from_points(np.random.default_rng(0).normal(size=(10_001, 2)))
    timed = maximize(f, k=20, time_limit=Effort(work=1e6))
    assert timed.value == pytest.approx(maximize(f, k=20, improve=True).value)
    assert timed.value > maximize(f, k=20).value


def test_a_cover_without_the_time_to_lay_out_its_matrix_keeps_greedys_answer(monkeypatch):
    f = submod.SetCover(np.random.default_rng(0).random((40, 30)) < 0.2)
    assert submod.cover(f, time_limit=60).optimal
    monkeypatch.setattr("submod.exact.incumbent.WORK_A_SECOND", 100)
    monkeypatch.setattr(f.matrix, "edges", None)
    result = submod.cover(f, time_limit=60)
    assert (result.items, result.bound) == (submod.cover(f).items, 0)


def test_ctrl_c_is_not_swallowed_by_a_search_of_fixed_work():
    with pytest.raises(KeyboardInterrupt):
        maximize(interrupted_after(2000)[1], k=8, improve=True)
