"""Adaptive submodularity (5.3), and greedy against the best of all policies."""

import math
from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import AdaptiveGreedy
from submod import strategies as some
from tests.proofs.definitions import answer_states

FUNCTIONS = st.one_of(
    some.active_coverages("5.10"), some.active_coverages("5.12R"), some.stochastic_coverages()
)


def expectation(policy, measure):
    """The mean of `measure(policy)` at the end of a run, over every course that it can take."""
    if (item := policy.ask()) is None:
        return measure(policy)
    mean = 0
    for outcome, chance in zip((True, False), policy.function.probabilities[item], strict=True):
        policy.tell(item, outcome)
        mean += chance * expectation(policy, measure)
        policy.undo()
    return mean


def optimum(f, choose, ending):
    """The best mean of any policy. `ending(answers)` is a run's result, or None if it goes on."""

    @cache
    def best(pairs):
        answers = dict(pairs)
        if (result := ending(answers)) is not None:
            return result
        return choose(
            f.probabilities[item] @ [best(pairs | {(item, outcome)}) for outcome in (True, False)]
            for item in f.ground
            if item not in answers
        )

    return best(frozenset())


@given(some.active_coverages("5.10", probabilities=0.5), st.data())
def test_equation_5_15_the_expected_gain_averages_over_all_realizations(f, data):
    seen = data.draw(some.answers(f.ground[1:]))
    worlds = [y for y in answer_states(f.size) if len(y) == f.size and seen.items() <= y.items()]
    gains = [f({**seen, 0: world[0]}) - f(seen) for world in worlds]
    assert f.expected_gain(0, seen) == pytest.approx(sum(gains) / len(gains))


@given(FUNCTIONS)
def test_5_3_independent_labels_make_the_objective_adaptive_submodular(f):
    assert submod.check_adaptive_monotone(f)
    assert submod.check_adaptive_submodular(f)


@given(FUNCTIONS, some.vectors(4, st.booleans()))
def test_5_3_accelerated_greedy_asks_the_same_questions(f, truth):
    lazy, plain = (AdaptiveGreedy(f, lazy=lazy).run(truth.__getitem__) for lazy in (True, False))
    assert list(lazy) == list(plain)


@given(FUNCTIONS, st.integers(1, 3))
def test_5_3_greedy_gets_one_minus_one_over_e_of_the_best_policy(f, k):
    best = optimum(f, max, lambda y: f(y) if len(y) == min(k, f.size) else None)
    greedy = expectation(AdaptiveGreedy(f, k), lambda policy: policy.value)
    assert (1 - 1 / math.e) * best <= greedy <= best + 1e-9


@given(some.active_coverages(own=True), st.sampled_from([1, 0.875, 0.5]))
def test_equation_5_14_greedy_reaches_the_quota_within_a_logarithm_of_the_best(f, eta):
    quota = eta * f.total
    shortfalls = [quota - f(y) for y in answer_states(f.size) if f(y) < quota]
    factor = 1 + math.log(quota / min(shortfalls)) if shortfalls else 1
    best = optimum(f, min, lambda y: len(y) if f(y) >= quota else None)
    policy = AdaptiveGreedy(f, quota=quota)
    assert expectation(policy, lambda policy: policy.quota_reached) == pytest.approx(1)
    assert best - 1e-9 <= expectation(policy, lambda policy: policy.cost) <= factor * best + 1e-9
