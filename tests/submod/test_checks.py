import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from submod import (
    AdaptiveSetFunction,
    FacilityLocation,
    InputError,
    SetFunction,
    check_adaptive_monotone,
    check_adaptive_submodular,
    check_monotone,
    check_submodular,
)
from submod import strategies as some
from tests.proofs.definitions import answer_states, subsets

TABLE_VALUES = st.sampled_from([0, 0, 0, 0, 1, -1])


@given(noise=some.vectors(16, TABLE_VALUES), base=some.facility_locations(4))
def test_set_checks_agree_with_the_definitions_and_find_a_smallest_case(noise, base):
    table = {frozenset(s): base(s) + n for s, n in zip(subsets(range(4)), noise, strict=True)}
    f = SetFunction(table.get, 4)
    gains = {(e, s): table[s | {e}] - table[s] for s in table for e in range(4) if e not in s}

    negative = [len(s) for (_, s), gain in gains.items() if gain < 0]
    found = check_monotone(f).counterexample
    assert (found and len(found.given)) == min(negative, default=None)
    assert not found or found.gain == gains[found.item, found.given] < 0

    grown = [
        len(b) for e, a in gains for b in table if a < b and gains.get((e, b), -99) > gains[e, a]
    ]
    found = check_submodular(f).counterexample
    assert (found and len(found.later)) == min(grown, default=None)
    if found:
        assert found.given < found.later
        assert found.gain == gains[found.item, found.given]
        assert found.gain < found.later_gain == gains[found.item, found.later]


@given(
    noise=some.vectors(27, st.sampled_from([0] * 12 + [1, -1])),
    base=some.stochastic_coverages(3),
    pointwise=st.booleans(),
)
def test_adaptive_checks_agree_with_the_definitions(noise, base, pointwise):
    table = {
        frozenset(y.items()): base(y) + n for y, n in zip(answer_states(3), noise, strict=True)
    }
    f = AdaptiveSetFunction(lambda y: table[frozenset(y.items())], 3, base.probabilities)
    gains = {}
    for y, e in itertools.product(answer_states(3), range(3)):
        possible = all(f.probabilities[item, 1 - outcome] for item, outcome in y.items())
        if e not in y and (possible or pointwise):
            each = np.array([f({**y, e: outcome}) - f(y) for outcome in (True, False)])
            gains[e, frozenset(y.items())] = each if pointwise else each @ f.probabilities[e]
    monotone = all(np.all(gain >= 0) for gain in gains.values())
    submodular = all(
        np.all(gains[e, a] >= gains[e, b]) for e, a in gains for x, b in gains if x == e and a < b
    )
    assert bool(check_adaptive_monotone(f, pointwise=pointwise)) == monotone
    assert bool(check_adaptive_submodular(f, pointwise=pointwise)) == submodular


@pytest.mark.parametrize("size", [6, 40])
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(
    ("scale", "shift"), [(1e-30, 0), (1e-7, 0), (1, 0), (1, 1e8), (1e12, 0), (1e30, 0)]
)
def test_rounding_is_no_violation(size, dtype, scale, shift):
    rng = np.random.default_rng(size)
    votes = (rng.random((size, 50)) * scale + shift).astype(dtype)
    mass = (10 ** rng.uniform(-6, 6, size) * scale).astype(dtype)
    for f in [
        FacilityLocation(votes),
        SetFunction(lambda items: votes[list(items)].max(axis=0, initial=0).sum(), size),
        SetFunction(lambda items: dtype(shift) + mass[list(items)].sum(), size),
        SetFunction(lambda items: mass.sum() - np.delete(mass, list(items)).sum(), size),
    ]:
        assert check_monotone(f, samples=600)
        assert check_submodular(f, samples=600)


@pytest.mark.parametrize(
    ("scale", "offset"), [(1e-300, 0), (1e-7, 0), (1, 1e7), (1, 1e8), (1, 1e15), (1e300, 0)]
)
def test_violations_are_found_at_any_scale(scale, offset):
    assert not check_submodular(SetFunction(lambda s: offset + scale * 2 * len(s) ** 2, 4))
    assert not check_monotone(SetFunction(lambda s: offset - scale * 4 * len(s), 4))


def test_a_small_violation_is_not_hidden_by_a_large_item():
    f = SetFunction(lambda s: 1e12 * (0 in s) + 1e-9 * ({1, 2} <= s) - 1e-9 * (3 in s), 4)
    assert check_submodular(f).counterexample.later_gain == 1e-9
    assert check_monotone(f).counterexample.item == 3


def test_a_slight_violation_counts_unless_tolerated():
    f = SetFunction(lambda items: len(items) ** (1 + 1e-9), 4)
    assert not check_submodular(f)
    assert check_submodular(f, tolerance=1e-6)


@pytest.mark.parametrize("size", [30, 1000])
def test_a_sampled_counterexample_is_shrunk(size):
    needed = {3, 11, 17, 29}
    found = check_monotone(SetFunction(lambda items: -float(needed <= items), min(size, 100)))
    assert found.counterexample.given | {found.counterexample.item} == needed
    verdict = check_submodular(SetFunction(lambda items: max(len(items), 20), size))
    assert (verdict.exhaustive, len(verdict.counterexample.later)) == (False, 20)


def test_a_violation_at_the_full_set_is_found():
    assert not check_monotone(SetFunction(lambda items: len(items) % 60, 60))
    assert not check_submodular(SetFunction(lambda items: len(items) == 60, 60))


def test_every_set_is_valued_once_and_a_late_violation_is_found():
    seen = []

    def value(items):
        seen.append(items)
        return len(items) + (items == {5, 6, 7, 8, 9, 10})

    found = check_submodular(SetFunction(value, 11)).counterexample
    assert found.later | {found.item} == {5, 6, 7, 8, 9, 10}
    assert len(set(seen)) == len(list(filter(None, seen))) + 1


def test_a_sampled_adaptive_counterexample():
    f = AdaptiveSetFunction(lambda answers: max(sum(answers.values()), 5), 40)
    found = check_adaptive_submodular(f).counterexample
    assert (list(found.later.values()), found.gain, found.later_gain) == ([True] * 5, 0, 0.5)
    assert check_adaptive_monotone(f, samples=500)


def test_verdicts_read_plainly():
    square = SetFunction(lambda items: len(items) ** 2, "ab", submodular=True)
    assert repr(check_monotone(square)) == "<monotone in every case>"
    assert (
        str(check_submodular(square).counterexample)
        == "'b' gains 1.0 after {}, but 3.0 after {'a'}"
    )
    assert "a sample of" in repr(check_monotone(SetFunction(len, 50), samples=100))
    losing = AdaptiveSetFunction(lambda y: sum(3 if yes else -1 for yes in y.values()), "a")
    assert check_adaptive_monotone(losing)
    assert repr(check_adaptive_monotone(losing, pointwise=True)) == (
        "<not pointwise monotone: 'a' as False gains -1.0 after {}>"
    )


@pytest.mark.parametrize("size", [0, 1, 2])
@pytest.mark.parametrize("samples", [1, 100])
def test_tiny_functions(size, samples):
    assert check_monotone(SetFunction(len, size), samples=samples)
    assert check_submodular(SetFunction(len, size), samples=samples)


def test_bad_arguments():
    f, adaptive = SetFunction(len, 2), AdaptiveSetFunction(len, 2)
    for call, message in [
        (lambda: check_monotone(len), "SetFunction"),
        (lambda: check_adaptive_monotone(f), "expected an adaptive function"),
        (lambda: check_monotone(f, samples=0), "samples"),
        (lambda: check_monotone(f, tolerance=-1), "tolerance"),
        (lambda: check_adaptive_monotone(adaptive, posterior=0.5), "posterior"),
        (lambda: check_submodular(SetFunction(lambda s: math.nan if s else 0, 2)), "finite"),
    ]:
        with pytest.raises(InputError, match=message):
            call()
