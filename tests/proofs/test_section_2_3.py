"""The definitions of section 2.3, and the operations that preserve submodularity."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import submod
from submod import strategies as some
from tests.proofs.claims import assert_monotone_submodular, assert_same_values
from tests.proofs.definitions import subsets

SIGNED = st.integers(-4, 4)
SETS = [frozenset(items) for items in subsets(range(3))]


@st.composite
def any_functions(draw):
    """Arbitrary functions of three items, of which many are submodular and many monotone."""
    base, price = draw(some.facility_locations(3)), draw(st.integers(0, 1))
    noise = draw(some.vectors(len(SETS), st.sampled_from([0, 0, 0, 0, 1, -1])))
    table = {A: base(A) - price * len(A) + bump for A, bump in zip(SETS, noise, strict=True)}
    return submod.SetFunction(table.get, 3)


@st.composite
def submodular_functions(draw):
    """Submodular functions of four items that need not be monotone."""
    return submod.Penalized(draw(some.facility_locations(4)), draw(some.vectors(4)))


@given(some.facility_locations(5), some.subsets(5), st.integers(0, 4))
def test_definition_2_1_a_gain_is_a_difference_of_values(f, picked, item):
    assert f.gain(item, picked) == f({*picked, item}) - f(picked)


@given(any_functions())
def test_definition_2_2_both_forms_of_submodularity_agree(f):
    lattice = all(f(A | B) + f(A & B) <= f(A) + f(B) for A in SETS for B in SETS)
    assert bool(submod.check_submodular(f)) == lattice


@given(any_functions())
def test_definition_2_3_both_forms_of_monotonicity_agree(f):
    ordered = all(f(A) <= f(B) for A in SETS for B in SETS if A <= B)
    assert bool(submod.check_monotone(f)) == ordered


@given(some.vectors(5, SIGNED), some.subsets(5), some.subsets(5))
def test_definition_2_4_modular_functions_meet_it_with_equality(values, first, second):
    f, A, B = submod.Modular(values), set(first), set(second)
    assert f(A | B) + f(A & B) == f(A) + f(B)


@given(submodular_functions(), submodular_functions(), some.weights(), some.weights())
def test_2_3_non_negative_combinations_are_submodular(f, g, alpha, beta):
    combined = submod.Sum([f, g], [alpha, beta])
    assert_same_values(combined, lambda A: alpha * f(A) + beta * g(A))
    assert submod.check_submodular(combined)


@given(some.matrices(elements=1), st.sampled_from(["sqrt", "log", 0.25, 1.0]))
def test_2_3_a_rising_concave_function_of_a_modular_one_is_monotone_submodular(values, concave):
    f = submod.ConcaveFeatures(values, concave=concave)
    curve = {"sqrt": np.sqrt, "log": np.log1p}.get(concave, lambda total: total**concave)
    assert_same_values(f, lambda A: curve(values[A].sum()))
    assert_monotone_submodular(f)


@given(submodular_functions(), some.subsets(4))
def test_2_3_restriction_is_submodular(f, kept):
    restricted = submod.Restricted(f, kept)
    extended = submod.SetFunction(lambda A: restricted(A & set(kept)), 4)
    assert_same_values(extended, lambda A: f(set(A) & set(kept)))
    assert submod.check_submodular(restricted)
    assert submod.check_submodular(extended)


@given(some.facility_locations(), some.weights())
def test_2_3_truncation_of_a_monotone_function_is_monotone_submodular(f, cap):
    truncated = submod.Truncated(f, cap)
    assert_same_values(truncated, lambda A: min(f(A), cap))
    assert_monotone_submodular(truncated)
