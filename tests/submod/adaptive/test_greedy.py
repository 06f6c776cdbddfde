import copy
import math

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import (
    ActiveCoverage,
    AdaptiveGreedy,
    AdaptiveSetFunction,
    InputError,
    StochasticCoverage,
)
from submod import strategies as some

FUNCTIONS = st.one_of(
    some.stochastic_coverages((1, 6)),
    some.active_coverages(candidates=(1, 6)),
    some.active_coverages("5.10", (1, 6), own=True),
    some.active_coverages("5.12", (1, 6)),
    some.active_coverages("5.13+", (1, 6)),
)


def sensors(**options):
    return AdaptiveGreedy(StochasticCoverage(np.diag([4, 3, 2, 1]), candidates="abcd"), **options)


def random_function(seed, **options):
    rng = np.random.default_rng(seed)
    votes = sp.random_array((150, 200), density=0.04, rng=rng, format="csr")
    if seed % 2:
        votes.data = np.ceil(votes.data * 2) / 10
    return ActiveCoverage(votes, rng.integers(40, size=votes.shape), zeta=0.7, **options)


@given(f=FUNCTIONS, data=st.data())
def test_each_question_is_the_first_of_the_best(f, data):
    costs = data.draw(some.vectors(f.size, st.sampled_from([1.0, 2.0, 0.5, 0.0])))
    budget = data.draw(st.sampled_from([math.inf, 2, 3.5]))
    quota = data.draw(st.sampled_from([None, 4, 12]))
    policy = AdaptiveGreedy(f, budget=budget, costs=costs, quota=quota)

    def score(item):
        room = math.inf if quota is None else quota - f(policy.answers)
        gain = f.probabilities[item] @ np.minimum([*f.gains(item, policy.answers).values()], room)
        if gain <= 0 or policy.cost + costs[item] > budget:
            return 0
        return gain / costs[item] if costs[item] else math.inf

    while True:
        scores = [score(item) for item in f.ground]
        assert policy.ask() == (np.argmax(scores) if max(scores) > 0 else None)
        if policy.ask() is None:
            break
        policy.tell(policy.ask(), data.draw(st.booleans()))
        assert policy.value == f(policy.answers)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "options", [{}, {"own": True, "sigma": 0.3}, {"objective": "5.12", "sigma": 0.3}]
)
def test_lazy_and_plain_ask_the_same_through_skips_undos_and_new_probabilities(seed, options):
    f, rng = random_function(seed, **options), np.random.default_rng(seed)
    limits = {"quota": 0.97 * f.total, "costs": rng.integers(1, 3, f.size)}
    lazy, plain = policies = [AdaptiveGreedy(f, lazy=lazy, **limits) for lazy in (True, False)]
    for step in range(60):
        item = lazy.ask()
        assert item == plain.ask()
        chances, outcome = rng.random(f.size), rng.random() < 0.4
        for policy in policies:
            if step % 7 == 6 or item is None:
                policy.undo()
            elif step % 5 == 4:
                policy.skip(item)
            else:
                policy.tell(item, outcome)
            if step % 3 == 0:
                policy.set_probabilities(chances)
    assert lazy.evaluations < 0.6 * plain.evaluations


@pytest.mark.parametrize("kind", [StochasticCoverage, ActiveCoverage])
@pytest.mark.parametrize("levels", [1, 1000])
def test_laziness_changes_no_question_and_ties_cost_little(kind, levels):
    rng = np.random.default_rng(0)
    votes = sp.random_array((700, 1500), density=0.004, rng=rng, format="csr")
    votes.data = np.ceil(votes.data * levels) / 10
    limits = {"budget": 800, "costs": rng.integers(1, 3, 700)}
    lazy, plain = policies = [
        AdaptiveGreedy(kind(votes), lazy=on, **limits) for on in (True, False)
    ]
    for step in range(700):
        item = lazy.ask()
        assert item == plain.ask()
        if item is None:
            break
        for policy in policies:
            policy.tell(item, step % 3 > 0)
            if step == 30:
                policy.undo()
            if step == 60:
                policy.set_probabilities(np.linspace(0.1, 0.9, 700))
    assert step > 400
    assert lazy.evaluations < 0.1 * plain.evaluations


def test_a_raised_probability_revives_a_stale_item():
    policy = AdaptiveGreedy(StochasticCoverage(np.diag([1, 1, 9]), [1, 0.5, 0]))
    policy.tell(policy.ask(), True)
    assert policy.ask() == 1
    policy.set_probabilities({2: 0.25})
    assert (policy.ask(), policy.expected_gain(2)) == (2, 2.25)
    policy.set_probabilities(0, items=[2])
    assert policy.ask() == 1


def test_limits():
    assert list(sensors(k=2).run(bool)) == ["a", "b"]
    assert sensors(k=0).ask() is None
    assert list(sensors(k=9).run(bool)) == list("abcd")
    assert list(sensors(budget=3, costs={"a": 4, "b": 2, "c": 2, "d": 1}).run(bool)) == ["b", "d"]
    assert list(sensors(budget=0.3, costs=0.1).run(bool)) == list("abc")


def test_a_policy_goes_on_when_its_limit_is_raised():
    for limit in ("k", "budget", "quota"):
        policy = sensors(**{limit: 1})
        assert list(policy.run(bool)) == ["a"]
        setattr(policy, limit, 10)
        assert list(policy.run(bool)) == list("abcd")


def test_a_quota_is_reached_or_said_to_be_missed():
    reached, missed = sensors(quota=5), sensors(quota=5)
    assert list(reached.run(lambda item: item != "a")) == list("abc")
    assert len(missed.run(lambda item: item == "d")) == 4
    assert (reached.quota_reached, missed.quota_reached) == (True, False)


def test_skip_and_undo():
    policy = sensors()
    policy.skip("a")
    policy.tell(policy.ask(), np.True_)
    assert (policy.answers, policy.value, policy.cost, policy.ask()) == ({"b": True}, 3, 1, "c")
    assert (policy.undo(), policy.ask(), policy.value) == ("b", "b", 0)
    policy.tell("a", False)
    assert (policy.undo(), policy.ask()) == ("a", "b")
    assert (policy.undo(), policy.ask()) == ("a", "a")
    with pytest.raises(InputError, match="nothing to undo"):
        policy.undo()


def test_bad_calls_lose_nothing():
    policy = sensors()
    policy.tell("a", True)
    for call, message in [
        (lambda: policy.tell("a", False), "answered already"),
        (lambda: policy.skip("a"), "answered already"),
        (lambda: policy.tell("z", True), "not one of the function's items"),
        (lambda: policy.tell("b", "maybe"), "not one of the outcomes"),
        (lambda: policy.set_probabilities([0, 0, 0, 2]), "probabilities of 'd'"),
        (lambda: policy.set_probabilities([0, 1]), "must hold 4 numbers"),
        (lambda: sensors(budget=-1), "budget must be"),
        (lambda: sensors(costs=[1, 1, np.nan, 1]), r"costs\['c'\]"),
        (lambda: AdaptiveGreedy(submod.FacilityLocation([[1]])), "expected an adaptive function"),
        (lambda: AdaptiveGreedy(AdaptiveSetFunction(len, [None])), "None cannot be an item"),
        (lambda: AdaptiveSetFunction(lambda _: math.nan, 1), "nan, not a finite number, for {}"),
        (lambda: StochasticCoverage({0: [[1]], 1: [[1, 1]]}), "of one shape"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
    assert (policy.answers, policy.ask()) == ({"a": True}, "b")


def synergy(answers):
    return 3 * (0 in answers) + 2 * (1 in answers) + (2 in answers) * (1 + 5 * (0 in answers))


def test_laziness_is_used_only_where_it_is_sound():
    unknown = AdaptiveSetFunction(synergy, 3)
    assert list(AdaptiveGreedy(unknown).run(bool)) == [0, 2, 1]
    for f in (unknown, ActiveCoverage(np.eye(2), objective="5.12", sigma=[1, 0.5])):
        with pytest.raises(InputError, match="lazy=True needs"):
            AdaptiveGreedy(f, lazy=True)

    on_average = AdaptiveSetFunction(len, 3, adaptive_submodular=True)
    assert not AdaptiveGreedy(on_average, quota=2).lazy
    policy = AdaptiveGreedy(on_average)
    assert policy.lazy
    policy.set_probabilities(0.25)
    assert not policy.lazy

    policy = AdaptiveGreedy(AdaptiveSetFunction(len, 3, 1, adaptive_submodular=True))
    policy.tell(0, False)
    assert not policy.lazy


def test_a_false_declaration_is_reported():
    f = AdaptiveSetFunction(lambda answers: len(answers) ** 2, 3, pointwise_submodular=True)
    with pytest.raises(InputError, match=r"grew from 1\.0 to 3\.0"):
        AdaptiveGreedy(f).run(bool)


def test_a_copy_of_a_policy_goes_its_own_way():
    policy = AdaptiveGreedy(AdaptiveSetFunction(len, 4, pointwise_submodular=True))
    policy.tell(policy.ask(), True)
    policy.skip(1)
    assert copy.deepcopy(policy).run(bool) == {0: True, 2: True, 3: True}
    assert (policy.answers, policy.ask()) == ({0: True}, 2)


def test_an_interrupted_question_loses_no_item():
    interrupted = []

    def count(answers):
        if len(answers) == 2 and not interrupted:
            interrupted.append(True)
            raise KeyboardInterrupt
        return len(answers)

    policy = AdaptiveGreedy(AdaptiveSetFunction(count, 3, pointwise_submodular=True))
    with pytest.raises(KeyboardInterrupt):
        policy.run(bool)
    assert list(policy.run(bool)) == [0, 1, 2]


def test_a_subclass_with_three_outcomes():
    class BestRoll(submod.AdaptiveState):
        best = 0

        def gains(self, index):
            return [max(face * (index + 1) - self.best, 0) for face in (1, 2, 3)]

        def add(self, index, outcome):
            self.best += self.gains(index)[outcome]

    class Dice(submod.AdaptiveFunction):
        def start(self):
            return BestRoll()

    f = Dice(["small", "large"], [0.5, 0.25, 0.25], outcomes=[1, 2, 3])
    assert f.expected_gain("large") == 3.5
    assert AdaptiveGreedy(f).run({"small": 3, "large": 1}.get) == {"large": 1, "small": 3}
    assert AdaptiveGreedy(f).run({"small": 3, "large": 2}.get) == {"large": 2}


@given(reach=some.matrices(3, 8), weights=some.vectors(4), answers=some.answers(3, "xy"))
def test_stochastic_coverage_counts_the_best_vote_seen(reach, weights, answers):
    by_outcome = {"x": reach[:, :4], "y": sp.coo_array(reach[:, 4:]).tocsr()}
    seen = [reach[item].reshape(2, 4)["xy".index(outcome)] for item, outcome in answers.items()]
    expected = weights @ np.max([np.zeros(4), *seen], axis=0)
    assert StochasticCoverage(by_outcome, weights=weights)(answers) == expected


def test_stochastic_coverage_of_a_graph():
    graph = nx.path_graph("abcde")
    nx.set_node_attributes(graph, dict(zip("abcde", [1, 0.1, 0.5, 0.9, 0.2], strict=True)), "works")
    nx.set_node_attributes(graph, 2, "price")
    f = StochasticCoverage.from_networkx(graph, probabilities="works")
    policy = AdaptiveGreedy(f, budget=4, costs="price")
    assert (list(policy.run(bool)), policy.value) == (["d", "a"], 5)
