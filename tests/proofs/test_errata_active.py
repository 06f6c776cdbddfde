"""A counterexample to each claim of chapter 5 that fails, or lacks a condition."""

import numpy as np
import pytest

import submod
from submod import ActiveCoverage, AdaptiveGreedy


def test_5_9_a_no_subtracts_from_the_residual_and_does_not_scale_it():
    f = ActiveCoverage([[1], [4]], objective="5.10", candidates="ab")
    before, after = f.total - f({"a": True}), f.total - f({"a": True, "b": False})
    assert (before, after) == (3, 1)
    assert after != f.zeta * before


def test_5_12_is_not_submodular():
    options = {"sigma": [1 / 2, 1, 1], "candidates": "abc"}
    f = ActiveCoverage([[2], [1], [2]], objective="5.12", **options)
    early, late = {"a": True}, {"a": True, "c": False}
    assert (*f.gains("b", early).values(), f.expected_gain("b", early)) == (1 / 2, 1 / 4, 3 / 8)
    assert (*f.gains("b", late).values(), f.expected_gain("b", late)) == (1, 1 / 4, 5 / 8)
    assert not submod.check_adaptive_submodular(f)
    assert not AdaptiveGreedy(f).lazy
    assert submod.check_adaptive_submodular(ActiveCoverage([[2], [1], [2]], **options))


def test_5_13_is_not_monotone_in_expectation():
    f = ActiveCoverage([[1], [1]], [0, 0], objective="5.13", candidates="ab")
    assert f.expected_gain("b", {"a": True}) == -1 / 2
    assert not submod.check_adaptive_monotone(f)
    assert not AdaptiveGreedy(f).lazy


def test_5_13_is_not_mended_by_adding_the_discounted_weight():
    f = ActiveCoverage([[1], [1], [1]], [0, 0, 1], objective="5.13+", candidates="abc")
    assert f.expected_gain("b", {"a": True}) == -1 / 4
    assert f.expected_gain("b", {"a": True, "c": False}) == 0
    assert not submod.check_adaptive_monotone(f)
    assert not submod.check_adaptive_submodular(f)
    assert not AdaptiveGreedy(f).lazy


def test_5_14_the_quota_depends_on_labels_not_yet_seen():
    f = ActiveCoverage([[6, 0], [0, 1]], candidates="ab")
    quotas = [9 / 10 * f({"a": True, "b": label}) for label in (False, True)]
    assert quotas == pytest.approx([117 / 20, 63 / 10])
    assert quotas[0] < f({"a": True}) < quotas[1]


@pytest.mark.parametrize(("own", "value"), [(False, 7 / 2), (True, 7)])
def test_5_14_a_fixed_quota_can_be_out_of_reach_without_own(own, value):
    f = ActiveCoverage([[6, 0], [0, 1]], own=own)
    policy = AdaptiveGreedy(f, quota=9 / 10 * f.total)
    policy.run(lambda item: False)
    assert (policy.value, policy.quota_reached) == (value, own)


def test_5_15_dependent_labels_break_adaptive_submodularity():
    def both_alike(answers):
        return float(next(iter(answers.values()), 1 / 2))

    f = ActiveCoverage(np.eye(2), objective="5.10", candidates="ab")
    found = submod.check_adaptive_submodular(f, posterior=both_alike).counterexample
    assert found == submod.Counterexample("b", {}, 3 / 4, {"a": True}, 1)
