import _thread
import itertools
import pickle
import threading

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import submod
from submod import InputError, maximize
from tests.submod.definitions import random_matrix, seeds


@pytest.fixture(scope="module", autouse=True)
def sketches_of_small_matrices():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("submod.sketch.coding.LEAST_ENTRIES", 0)
        yield


def textbook_greedy(W, k):
    best, picks = np.zeros(W.shape[1]), []
    for _ in range(k):
        gains = np.maximum(W - best, 0).sum(axis=1)
        gains[picks] = -1
        picks.append(int(gains.argmax()))
        best = np.maximum(best, W[picks[-1]])
    return picks


@settings(max_examples=12)
@given(seeds, st.sampled_from([np.float32, np.float64]), st.sampled_from("CF"))
def test_lazy_greedy_is_textbook_greedy_with_ties_to_the_lowest_index(seed, dtype, order):
    W = np.round(random_matrix(np.random.default_rng(seed), 150, 1100) * 256)
    result = maximize(submod.FacilityLocation(np.asarray(W, dtype, order=order)), k=60)
    assert result.items == textbook_greedy(W, 60)


@pytest.mark.parametrize("function", [submod.FacilityLocation, submod.ConcaveFeatures])
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_dense_and_sparse_gains_have_the_same_bits(function, dtype):
    W = np.random.default_rng(0).normal(size=(300, 1100)).clip(0).astype(dtype)
    dense, thin = (maximize(function(X), k=100) for X in (W, sparse.csr_array(W)))
    assert dense.gains.tolist() == thin.gains.tolist()


@pytest.mark.parametrize("background", [0.25, 0.1])  # float32 holds only the first exactly.
def test_a_background_on_a_float32_matrix_is_not_rounded(background):
    W = np.random.default_rng(0).random((100, 600), dtype=np.float32)
    functions = (
        submod.FacilityLocation(X, background=background) for X in (W, sparse.csr_array(W))
    )
    dense, thin = (maximize(f, k=60) for f in functions)
    assert dense.gains.tolist() == thin.gains.tolist()


class Counter(submod.State):
    def __init__(self, W, sweep_after):
        super().__init__(len(W))
        self.W, self.best, self.sweep_after, self.sweeps = W, np.zeros(W.shape[1]), sweep_after, 0

    def gain(self, index):
        return np.maximum(self.W[index] - self.best, 0).sum()

    def add(self, index):
        self.best = np.maximum(self.best, self.W[index])

    def sweep(self):
        self.sweeps += 1
        return np.maximum(self.W - self.best, 0).sum(axis=1)


class Incremental(submod.Function):
    monotone = submodular = True

    def __init__(self, W, sweep_after=0):
        super().__init__(len(W))
        self.W, self.sweep_after, self.states = W, sweep_after, []

    def start(self):
        self.states.append(Counter(self.W, self.sweep_after))
        return self.states[-1]


W = np.random.default_rng(3).integers(0, 1000, (30, 20)).astype(float)


@pytest.mark.parametrize("sweep_after", [0, 3])
@pytest.mark.parametrize(
    "options",
    [
        {"k": 5},
        {"budget": 9, "costs": np.arange(30) % 4 + 1},
        {"k": 5, "improve": True},
        {"method": "double"},
        *({"k": 5, "method": method} for method in ("naive", "stochastic", "random", "sieve")),
    ],
)
def test_a_python_subclass_and_a_callable_work_with_every_algorithm(options, sweep_after):
    compiled = submod.FacilityLocation(W)
    wrapped = submod.SetFunction(compiled, 30, monotone=True, submodular=True)
    expected = maximize(compiled, **options).items
    assert maximize(Incremental(W, sweep_after), **options).items == expected
    assert maximize(wrapped, **options).items == expected


def test_lazy_greedy_falls_back_on_a_sweep_only_when_asked():
    never, sometimes = Incremental(W), Incremental(W, 3)
    maximize(never, k=5), maximize(sometimes, k=5)
    assert never.states[0].sweeps == 1 < sometimes.states[0].sweeps


def test_random_greedy_draws_from_the_k_best():
    f = submod.Modular([5, 1, 4, 0, 3, 2])
    firsts = {maximize(f, k=3, method="random", seed=seed).items[0] for seed in range(30)}
    assert firsts == {0, 2, 4}


def pair_bonus(items):
    return 3 * ("a" in items) + 2 * ("b" in items) + 10 * ({"a", "c"} <= items)


def test_nothing_is_assumed_of_an_undeclared_function():
    f = submod.SetFunction(pair_bonus, "abc")
    result = maximize(f, k=2)
    assert (result.items, result.guarantee) == (["a", "c"], None)
    with pytest.raises(InputError, match="known to be submodular"):
        maximize(f, k=2, method="lazy")
    with pytest.raises(InputError, match=r"no bound.*'[ac]' gains"):
        result.upper_bound()
    assert maximize(submod.SetFunction(len, 10), k=2).upper_bound() == 2
    with pytest.warns(submod.ResultWarning, match="only if the function is submodular"):
        maximize(submod.SetFunction(len, 11), k=2).upper_bound()
    assert submod.cover(submod.SetFunction(lambda S: len(S) == 2, "ab")).items == ["a", "b"]
    with pytest.warns(submod.ResultWarning, match="not monotone"):
        submod.cover(submod.SetFunction(lambda S: len(S) % 2, "ab"))


def test_a_false_declaration_is_caught_when_it_shows():
    with pytest.raises(InputError, match="grew from 1"):
        maximize(submod.SetFunction(lambda S: len(S) ** 2, 4, submodular=True), k=3)


@pytest.mark.parametrize("answer", [np.nan, np.inf, None, "1"])
def test_a_callable_must_give_a_number(answer):
    with pytest.raises(InputError, match=r"not a finite number, for \{'b'\}"):
        maximize(submod.SetFunction(lambda S: answer if "b" in S else 0, "ab"), k=1)


def test_a_callable_may_keep_the_sets_it_is_given():
    seen = {}
    maximize(submod.SetFunction(lambda S: seen.setdefault(S, len(S)), 5), k=3)
    assert all(len(items) == size and items in seen for items, size in seen.items())
    assert len(seen) == 1 + 5 + 4 + 3


def test_a_loss_is_never_picked_and_min_gain_stops_early():
    f = submod.Modular([3, 0, -1, 1])
    assert maximize(f, k=4).items == [0, 3, 1]
    assert maximize(f, k=4, min_gain=0).items == maximize(f).items == [0, 3]
    assert maximize(f, k=4, min_gain=1).items == [0]
    assert maximize(f, budget=9, costs=[6, 1, 1, 1], min_gain=1).items == [0]


def test_picks_come_one_at_a_time():
    f = submod.FacilityLocation(W)
    first, result = list(itertools.islice(submod.picks(f), 3)), maximize(f, k=3)
    assert [(pick.item, pick.gain) for pick in first] == list(
        zip(result.items, result.gains, strict=True)
    )
    assert first[-1].value == result.value


def test_a_result_can_be_pickled_with_its_bound():
    result = maximize(submod.FacilityLocation(W), k=3)
    assert pickle.loads(pickle.dumps(result)).upper_bound() == result.upper_bound()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k": -1}, "k must be"),
        ({"k": 1.5}, "k must be"),
        ({"budget": np.nan}, "budget must be"),
        ({"k": 1, "costs": [1, 1]}, "need a budget"),
        ({"budget": 1, "costs": [1]}, "must hold 2"),
        ({"budget": 1, "costs": "price"}, "no graph"),
        ({"groups": [0, 1]}, "go together"),
        ({"groups": ["a", "b"], "quotas": {"a": 1}}, "no entry for 'b'"),
        ({"k": 1, "method": "lasy"}, "must be one of"),
        ({"k": 1, "method": "double"}, "does not take k"),
        ({"budget": 1, "method": "sieve"}, "does not take budget"),
        ({"k": 1, "seed": 1}, "does not take seed"),
        ({"time_limit": -1}, "time_limit must be"),
        ({"time_limit": 1, "min_gain": 1}, "does not go with"),
        ({"constraints": len}, "in Independent"),
    ],
)
def test_an_argument_that_cannot_be_honoured_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        maximize(submod.ConcaveFeatures(np.eye(2)), **options)


def test_progress_is_shown_on_request_and_not_otherwise(capsys):
    maximize(submod.FacilityLocation(W), k=5)
    assert capsys.readouterr().err == ""
    maximize(submod.FacilityLocation(W), k=5, progress=True)
    assert "5/5" in capsys.readouterr().err


def test_ctrl_c_stops_a_pick_that_would_take_minutes():
    f = submod.EdgeCoverage(np.ones((400_000, 1)), sigma=0.5)
    threading.Timer(0.1, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        maximize(f, k=1)


def test_a_state_of_the_wrong_size_is_refused():
    f = Incremental(W)
    f.W = W[:5]
    with pytest.raises(InputError, match=r"__init__\(30\)"):
        maximize(f, k=1)


def test_a_state_that_is_handed_out_twice_is_refused():
    f, state = Incremental(W), Counter(W, 0)
    f.start = lambda: state
    with pytest.raises(InputError, match="new State each time"):
        submod.cover(f)


@pytest.mark.parametrize("options", [{"improve": True}, {"method": "exact"}])
def test_a_better_answer_comes_with_falling_gains(options):
    f = submod.SetCover.from_sets([{0, 1, 2}, {3, 4, 5, 6}, {1, 2, 3, 4, 5}])
    assert maximize(f, k=2).value == 6
    assert maximize(f, k=2, **options).gains.tolist() == [4, 3]
