"""Labels, prices and sizes keep their meaning on the way in."""

import contextlib
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import submod
from submod import FacilityLocation, InputError, SaturatedCover, SetCover, cover, maximize
from tests.submod.definitions import seeds

LABELS = st.sampled_from([list("abcde"), [0, 1, 2, 3, 4], [(1, n) for n in range(5)]])
MAKERS = [
    lambda W, row, column: FacilityLocation(W, weights=column, background=column / 2),
    lambda W, row, column: SetCover(W > 0.5, column),
    lambda W, row, column: submod.ProbabilisticCover(W, column),
    lambda W, row, column: SaturatedCover(W, column),
    lambda W, row, column: submod.ConcaveFeatures(W, weights=column),
    lambda W, row, column: submod.EdgeCoverage(W, row, weights=column),
    lambda W, row, column: submod.EdgeCoverage.counting(W * (W > 0.5), weights=column),
    lambda W, row, column: submod.Penalized(submod.GraphCut(W), row),
    lambda W, row, column: FacilityLocation(W) + submod.Modular(row),
]


def shuffled(values, labels, random):
    if values.ndim == 1:
        return pd.Series(values, labels).sample(frac=1, random_state=random)
    frame = pd.DataFrame(values, labels, labels).sample(frac=1, random_state=random)
    return frame.sample(frac=1, axis=1, random_state=random)


@pytest.mark.parametrize("make", MAKERS)
@settings(max_examples=6)
@given(seeds, LABELS)
def test_pandas_objects_are_matched_by_label_in_any_order(make, seed, labels):
    random = np.random.default_rng(seed)
    plain = [random.random((5, 5)), *random.random((3, 5)), random.integers(0, 2, 5)]
    results = [
        maximize(
            make(W, row, column), budget=1.5, costs=costs, groups=groups, quotas=2, method="naive"
        )
        for W, row, column, costs, groups in (plain, [shuffled(a, labels, random) for a in plain])
    ]
    assert results[1].value == pytest.approx(results[0].value)
    positions = [labels.index(item) for item in results[1].items]
    assert make(*plain[:3])(positions) == pytest.approx(results[1].value)
    assert plain[3][positions].sum() <= 1.5


@settings(max_examples=10)
@given(seeds, LABELS)
def test_adaptive_functions_match_by_label_too(seed, labels):
    random = np.random.default_rng(seed)
    plain = [*random.random((2, 5, 5)), *random.random((2, 5)), random.integers(0, 3, (5, 5))]

    def gains(yes, no, chance, weights, clusters, names):
        return [
            f.expected_gain(names[0], {names[1]: False})
            for f in (
                submod.StochasticCoverage({True: yes, False: no}, chance, weights=weights),
                submod.ActiveCoverage(yes, clusters, probabilities=chance, weights=weights),
            )
        ]

    labelled = [shuffled(values, labels, random) for values in plain]
    assert gains(*labelled, labels) == pytest.approx(gains(*plain, range(5)))


def test_a_table_of_probabilities_is_matched_by_both_axes():
    prior = pd.DataFrame({"low": [0.9, 0.25], "high": [0.1, 0.75]}, index=["b", "a"])
    f = submod.AdaptiveSetFunction(len, "ab", prior, ["high", "low"])
    assert f.probabilities.tolist() == [[0.75, 0.25], [0.1, 0.9]]


def test_labels_that_cannot_be_matched_are_refused():
    frame = pd.DataFrame(np.eye(2), ["a", "b"], ["x", "y"])
    for call, message in [
        (lambda: SetCover(frame, pd.Series([1, 2])), "no entry for 'x'"),
        (lambda: SetCover(frame, pd.Series([1, 2, 3], list("xyx"))), "'x' twice"),
        (lambda: SetCover(pd.concat([frame, frame])), "index of A holds 'a' twice"),
        (lambda: SetCover(frame.where(frame > 0)), r"A\['a', 'y'\] is nan"),
        (lambda: submod.GraphCut(frame.set_axis(["a", "c"], axis=1)), "a row and a column"),
        (lambda: SetCover(frame.reset_index(drop=True))(pd.Series([True, False])), "mask"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_given_labels_reorder_or_rename_a_frame():
    frame = pd.DataFrame([[1], [2]], ["a", "b"])
    assert FacilityLocation(frame, candidates="ba")(["a"]) == 1
    assert FacilityLocation(frame, candidates="pq")(["q"]) == 2


@pytest.mark.parametrize("kind", [float, np.float32, Decimal])
@pytest.mark.parametrize("method", ["lazy", "exact"])
@settings(max_examples=10)
@given(st.lists(st.integers(1, 9999), min_size=1, max_size=30))
def test_cents_fit_the_budget_that_they_add_up_to_and_no_less(kind, method, cents):
    f, costs = submod.Modular([1] * len(cents)), [kind(f"{cent / 100:.2f}") for cent in cents]
    for short in (0, 1):
        budget = kind(f"{(sum(cents) - short) / 100:.2f}")
        result = maximize(f, budget=budget, costs=costs, method=method)
        assert len(result.items) == len(cents) - short
        assert result.cost <= (sum(cents) - short) / 100


@pytest.mark.parametrize("kind", [np.uint8, np.int8, np.int32, np.int64, np.float32])
def test_repeated_entries_do_not_wrap(kind):
    top = (np.finfo if kind is np.float32 else np.iinfo)(kind).max
    data = np.array([top, top], kind)
    for twice in (
        sparse.coo_array((data, ([0, 0], [0, 0]))),
        sparse.csr_array((data, [0, 0], [0, 2])),
        sparse.csc_array((data, [0, 0], [0, 2])),
    ):
        assert FacilityLocation(twice)([0]) == 2 * float(top)


@pytest.mark.parametrize(
    "make",
    [
        lambda: FacilityLocation([[1e200]], weights=1e200),
        lambda: FacilityLocation([[1]], weights=1e200, background=1e200),
        lambda: FacilityLocation(np.eye(2) * 1e154, weights=1e154),
        lambda: SaturatedCover([[1e200]], 1e200, weights=1e200),
        lambda: submod.Modular([1e308, 1e308]),
        lambda: 1e200 * submod.Modular([1e200]),
    ],
)
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_overflow_is_an_error(make):
    for use in (maximize, cover, lambda f: f(f.ground)):
        with pytest.raises(InputError, match="overflow"):
            use(make())


@pytest.mark.parametrize("store", [np.array, np.asfortranarray, sparse.csr_array])
@pytest.mark.parametrize("function", [FacilityLocation, submod.ConcaveFeatures, submod.GraphCut])
def test_one_changed_entry_gives_the_old_answer_or_an_error(store, function):
    W = store(np.random.default_rng(0).random((200, 200)))
    f = function(W)
    before = maximize(f, k=3)
    W[min(set(range(4)) - set(before.items)), 7] *= 0.5
    with contextlib.suppress(InputError):
        assert maximize(f, k=3).items == before.items
    W[before.items[0], 7] += 0.5
    for use in (lambda: maximize(f, k=3), lambda: f(before.items), before.upper_bound):
        with pytest.raises(InputError, match="has changed"):
            use()


def test_entries_that_change_places_are_noticed_behind_a_sketch():
    W = np.random.default_rng(0).integers(1, 100, (1000, 1000)).astype(float)
    W[0], W[1, :] = 200, 1
    W[1, 5] = 300
    f = FacilityLocation(W)
    W[1, [5, 6]] = 1, 300
    with pytest.raises(InputError, match="has changed"):
        f([0, 1])


@pytest.mark.parametrize(
    ("f", "uncovered", "share"),
    [
        (SaturatedCover([[1, 1], [1, 0]], caps=2), [1], 3 / 4),
        (2 * SaturatedCover([[1, 1, 0]], caps=[1, 3, 0], weights=[2, 1, 5]), [1], 3 / 5),
        (SetCover([[1, 0]], [1, 9]), [1], 0.1),
        (submod.Conditioned(SetCover([[1, 0, 0, 0], [0, 1, 0, 0]]), [0]), [2, 3], 0.5),
        (FacilityLocation([[7, 0]], weights=[3, 1]), [1], 0.75),
        (submod.ProbabilisticCover([[0.5, 0]]), [1], 0.25),
    ],
)
def test_a_cover_says_what_cannot_be_had_and_what_it_reached(f, uncovered, share):
    with pytest.warns(submod.ResultWarning, match=f"{100 * share:g}% of the whole demand"):
        result = cover(f)
    assert (result.uncovered, result.uncoverable) == (uncovered, len(uncovered))
    assert result.share == share


def test_the_share_counts_columns_that_are_not_stored():
    A = sparse.csr_array(([1], ([0], [5])), shape=(1, 10**6))
    for f in (SetCover(A, 2), SetCover(A, np.ones(10**6)), SaturatedCover(A, 1)):
        assert maximize(f).share == 1e-6


def test_new_names_in_a_series_are_matched_by_its_index():
    frame = pd.DataFrame([[1], [2]], ["a", "b"])
    assert FacilityLocation(frame, candidates=pd.Series({"b": "B", "a": "A"}))(["A"]) == 1
    assert FacilityLocation(pd.DataFrame([[1], [2]]), candidates=pd.Series([1, 0]))([1]) == 1


def test_a_plain_term_follows_the_rows_of_a_frame():
    labelled, plain = FacilityLocation(pd.DataFrame([[1], [2]], ["b", "a"])), submod.Modular([7, 3])
    for total in (labelled + plain, plain + labelled):
        result = maximize(total, 1, time_limit=60)
        assert (result.items, result.value, result.optimal) == (["b"], 8, True)


def test_a_square_frame_may_label_one_axis():
    assert submod.GraphCut(pd.DataFrame([[0, 5], [1, 0]], index=[1, 2]))([1]) == 5


def test_frames_that_can_be_read_in_two_ways_or_none_are_refused():
    frame = pd.DataFrame([[1, 0], [0, 2]], ["a", "b"], ["x", "y"])
    for call, message in [
        (lambda: SetCover(frame.set_axis([1, 0])) + submod.Modular([1, 2]), "by its index"),
        (lambda: SetCover(frame.reset_index(drop=True), candidates=[1, 0]), "reorder .* rename"),
        (lambda: SetCover(frame, candidates=["b", "A"]), "share labels"),
        (lambda: SetCover(frame.reset_index()), "column 'index'.*set_index"),
        (lambda: SetCover(frame.astype("Int64").mask(frame == 0)), r"A\['a', 'y'\] is nan"),
        (lambda: SetCover.from_sets(frame), "data frame"),
        (lambda: SetCover.from_sets([[1]], pd.Series([1, 2], [1, 1])), "1 twice"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_text_that_is_a_label_is_not_its_letters():
    assert submod.Modular({"1": 1, "2": 2, "12": 9})("12") == 9


def test_answers_may_be_a_series():
    assert submod.StochasticCoverage([[1, 1], [0, 1]])(pd.Series({1: True, 0: False})) == 1


def test_the_order_within_a_set_changes_nothing():
    assert maximize(SetCover.from_sets([set("hgfedcba")]), 0).uncovered == list("abcdefgh")


def test_one_odd_float32_price_leaves_the_others_in_cents():
    costs = np.float32([1.1, 2.2, 28 / 3])
    assert maximize(submod.Modular([1, 1, 1]), budget=3.3, costs=costs).items == [0, 1]


@pytest.mark.parametrize(("budget", "unit"), [(10**15, 1), (2e12, 0.01)])
@pytest.mark.parametrize("method", ["lazy", "exact"])
def test_a_huge_budget_is_not_overspent_by_one_unit(budget, unit, method):
    costs = [budget + unit, budget / 2, budget / 2 + unit]
    result = maximize(submod.Modular([9, 2, 1]), budget=budget, costs=costs, method=method)
    assert result.items == [1]


def test_a_cover_says_that_a_cap_is_out_of_reach():
    with pytest.warns(submod.ResultWarning, match="reach 2, short of the cap of 5"):
        cover(submod.Truncated(SetCover(np.eye(2)), 5))


@pytest.mark.parametrize("index", [["b", "a", "c"], ["a", "b", "c"], [10, 20, 30], [7, 5, 6]])
def test_a_labelled_series_is_not_matched_to_a_plain_array_by_position(index):
    A, values = np.eye(3), pd.Series([1.0, 2, 3], index)
    for call in [
        lambda v: maximize(SetCover(A, v), 1),
        lambda v: maximize(SetCover(A), budget=1, costs=v),
        lambda v: maximize(SetCover(A), groups=v, quotas=1),
        lambda v: submod.p_median(A, 1, weights=v),
        lambda v: submod.SubsetSelector(1).fit(A, sample_weight=v),
        lambda v: submod.SubsetSelector(1).fit(A, chosen=v > 2),
    ]:
        with pytest.raises(InputError, match=r"has labels, such as .*to_numpy"):
            call(values)
        call(values.to_numpy())
    assert maximize(SetCover(A, values.set_axis([1, 2, 3])), 1).items == [2]


def test_scores_whose_labels_may_number_the_embeddings_are_refused():
    with pytest.raises(InputError, match="by position or by its index"):
        submod.rerank(pd.Series([0.1, 0.9, 0.5]).sort_values(), np.eye(3), 2)
