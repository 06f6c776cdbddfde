"""Arithmetic, measures and the guaranteed maximizers, on cases that can be solved by eye."""

import math
import pickle

import numpy as np
import pandas as pd
import pytest

import submod
from submod import GraphCut, InputError, Modular, SetCover, SetFunction, maximize, maximize_worst

COVER = SetCover.from_sets({"a": {1, 2}, "b": {2, 3}})


def test_a_modular_term_can_be_subtracted_in_any_order_and_of_any_sign():
    costs = COVER - 2 * Modular({"b": 0.25, "a": 1})
    assert (type(costs), costs.submodular, costs("a"), costs("b")) == (
        submod.Penalized,
        True,
        0,
        1.5,
    )
    mixed = COVER - Modular({"b": -1, "a": 1})
    assert (mixed.submodular, mixed("a"), mixed("b")) == (True, 1, 3)
    frame = SetCover(pd.DataFrame([[1, 1], [0, 1]], index=["x", "y"]))
    assert (frame - Modular([0.5, 2]))(["y"]) == -1


def test_any_other_difference_is_marked_and_gets_no_guarantee():
    difference = pickle.loads(pickle.dumps(Modular({"b": 1.5, "a": 3}) - COVER))
    assert (difference.submodular, (difference + COVER).submodular) == (False, False)
    result = maximize(difference)
    assert (result.items, result.value, result.guarantee) == (["a", "b"], 1.5, None)
    assert result.bound == math.inf
    with pytest.raises(InputError, match="SetFunction"):
        COVER - 1


def test_sum_starts_from_zero_only():
    total = sum([COVER, COVER, Modular({"a": 1, "b": 0})])
    assert (total("a"), total.monotone, total.submodular) == (5, True, True)
    with pytest.raises(TypeError):
        1 + COVER


def test_continuous_greedy_escapes_the_trap_that_halves_greedy():
    f = SetCover(np.kron(np.eye(20), [[1, 0, 1], [0, 1, 0], [1, 0, 0]]), np.tile([1, 1, 0.01], 20))
    limits = {"groups": np.arange(60) // 3 * 2 + np.tile([0, 0, 1], 20), "quotas": 1}
    assert maximize(f, **limits).value == pytest.approx(20.2)
    assert maximize(f, **limits, method="continuous").value > 30


def test_continuous_greedy_keeps_lower_limits_and_refuses_what_it_cannot_prove():
    f = submod.FacilityLocation(np.random.default_rng(0).random((12, 9)))
    limits = {"groups": np.arange(12) % 3, "quotas": {0: (2, 3), 1: 1, 2: 2}}
    for seed in range(5):
        items = maximize(
            f, 4, **limits, existing=[1], barred=[0], method="continuous", seed=seed
        ).items
        assert sorted(np.array(items) % 3)[:2] == [0, 0]
        assert ({1, 4, 7, 10, 0} & set(items), len(items)) == ({1}, 4)
    with pytest.raises(InputError, match="do not overlap"):
        maximize(f, budget=3, costs=np.arange(12), method="continuous")
    with pytest.raises(InputError, match="monotone"):
        maximize(f - Modular(np.ones(12)), 2, method="continuous")


def test_distorted_greedy_passes_over_an_item_that_barely_pays_for_much():
    f = submod.Penalized(SetCover(np.r_[np.ones((1, 10)), np.eye(10)]), [8.9] + [0.1] * 10)
    assert maximize(f).value == pytest.approx(1.1)
    result = maximize(f, method="distorted")
    assert result.value == pytest.approx(9)
    assert 0.7 < result.guarantee <= 1
    with pytest.raises(InputError, match="Penalized"):
        maximize(GraphCut(1 - np.eye(3)), method="distorted")


def test_sampling_greedy_passes_over_an_item_that_spoils_the_rest():
    star = np.zeros((22, 22))
    star[0, 21], star[1:21, 0] = 1.1, 1
    f, limits = GraphCut(star), {"groups": [0] * 22, "quotas": 20}
    assert maximize(f, **limits).value == 1.1
    results = [maximize(f, **limits, method="sampling", seed=seed) for seed in range(20)]
    assert np.mean([result.value for result in results]) > results[0].guarantee * 20 == 5
    assert maximize(f - Modular(np.ones(22)), 3, method="sampling").guarantee is None
    assert maximize(f, 3, existing=[0], method="sampling").guarantee is None


def test_the_worst_scenario_is_not_traded_for_the_mean():
    scenarios = [Modular({"a": 9, "b": 8, "c": 0}), Modular({"c": 3, "b": 0, "a": 0})]
    best = maximize_worst(scenarios, k=2)
    assert (set(best.items), best.value) == ({"a", "c"}, 3)
    assert best.bound == pytest.approx(3)
    assert maximize_worst(scenarios, budget=2, costs={"a": 5, "b": 1, "c": 1}).value == 3
    assert set(maximize_worst(scenarios, 2, existing=["b"]).items) == {"b", "c"}
    for bad in ([], [Modular([-1])], COVER):
        with pytest.raises(InputError, match="functions"):
            maximize_worst(bad, 1)


def test_a_verdict_that_fails_by_rounding_names_a_tolerance():
    mass = np.random.default_rng(0).random(6)
    noisy = SetFunction(lambda items: float(np.float32(mass[list(items)].sum())) / 3, 6)
    verdict = submod.check_submodular(noisy)
    assert not verdict
    assert "rounding" in repr(verdict)
    assert f"tolerance={verdict.passes_with:g}" in repr(verdict)
    assert submod.check_submodular(noisy, tolerance=verdict.passes_with)
    assert (
        submod.check_submodular(SetFunction(lambda items: len(items) ** 2, 3)).passes_with is None
    )


def test_a_determinant_without_a_ridge_needs_a_definite_kernel(monkeypatch):
    K = np.array([[4e-20, 1e-10], [1e-10, 1]])
    assert submod.LogDeterminant(K, ridge=0)([0, 1]) == pytest.approx(math.log(3e-20))
    root = np.random.default_rng(0).normal(size=(5, 4))
    for singular in (root @ root.T, np.diag([1, 0])):
        with pytest.raises(InputError, match="singular"):
            submod.LogDeterminant(singular, ridge=0)
    monkeypatch.setattr("submod.functions.pairwise.FULLY_CHECKED_UP_TO", 0)
    with pytest.raises(InputError, match="singular"):
        submod.LogDeterminant(np.ones((3, 3)), ridge=0)([0, 1])


def test_measures_take_labels_sample_large_cases_and_refuse_the_rest():
    assert submod.lovasz_extension(COVER, {"b": 1, "a": 0.5}) == 2.5
    many = SetCover(np.ones((30, 1)))
    assert submod.multilinear_extension(many, 0.02) == pytest.approx(1 - 0.98**30, abs=0.03)
    assert submod.submodularity_ratio(many, 2, within=[0, 1]) == 1
    for call, message in [
        (lambda: submod.multilinear_extension(COVER, [0, 2]), "probabilities"),
        (lambda: submod.submodularity_ratio(many), "smaller k"),
        (lambda: submod.submodularity_ratio(Modular([-1])), "monotone"),
        (lambda: submod.curvature(SetFunction(len, 2)), "known to be"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
