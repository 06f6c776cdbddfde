"""Claims about a detector's own response maps, true and false."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpm
import submod
from bridge.graphs import Merged, VotingWindows, Weighting
from bridge.methods.greedy import DiscountState, Greedy, Influence, OverlapDiscount
from dpm.model.structure import Component, Deformation, Model, Part
from dpm.scoring.responses import distance_transform
from submod import strategies as some

SQUARE = Deformation(1, 0, 1, 0)
DEFORMATIONS = st.builds(Deformation, *[st.integers(1, 3), st.integers(-2, 2)] * 2)


@pytest.fixture(scope="module")
def scene():
    """What a random model of one root and one part finds in noise."""
    rng = np.random.default_rng(0)
    parts = (Part(0), Part(1, (1, 1), finer=True, deformation=Deformation(0.05, 0, 0.05, 0)))
    model = Model(
        label="thing",
        filters=tuple(rng.normal(0.02, 0.1, (2, 3, 3, 32))),
        components=(Component(parts, (0.5, 0.5, 0.5), size=(3, 3)),),
        threshold=0,
        padding=(1, 1),
        interval=2,
    )
    (found,) = dpm.Scanner(model).scan(rng.integers(256, size=(64, 64, 3), dtype=np.uint8))
    assert len(found.candidates) > 10
    return found


def flat_scene(*scores):
    """For each score, a component of one cell that has this score everywhere."""
    model = Model(
        label="thing",
        filters=(np.zeros((1, 1, 32)),),
        components=tuple(Component((Part(0),), (score,) * 3, size=(1, 1)) for score in scores),
        threshold=0,
        padding=(0, 0),
        interval=1,
        components_compete=False,
    )
    return dpm.Scanner(model).scan(np.zeros((64, 64, 3), np.uint8), keep_responses=True)[0]


def discounted_total(scene, method, places):
    """What the greedy detector gains from picks given as (component, column), in this order."""
    found, state, total = scene.candidates, DiscountState(scene, method), 0
    in_row = (found.level == found.level.min()) & (found.cell[:, 0] == 2)
    for component, column in places:
        (pick,) = np.flatnonzero(
            in_row & (found.component == component) & (found.cell[:, 1] == column)
        )
        total += state.gain(pick)
        state.add(pick)
    return total


def test_3_8_a_part_would_count_once_for_every_element_in_its_reach():
    responses = [[1, 4, 2]]
    score = distance_transform(responses, SQUARE)[0, 0]
    assert (score, submod.FacilityLocation(np.full((1, 3), score))([0])) == (3, 9)


def test_3_9_backtracked_votes_add_up_to_the_score(scene):
    found = scene.candidates
    assert found.votes.score.sum(axis=1) + found.bias == pytest.approx(found.score, abs=1e-5)


def test_3_4_1_a_radius_makes_the_total_depend_on_the_order():
    scene, method = flat_scene(1), Greedy(Influence(radius=1, shift=1), None, None, None)
    left, middle, right = (0, 1), (0, 2), (0, 3)
    assert discounted_total(scene, method, [middle, left, right]) == 1
    assert discounted_total(scene, method, [left, right, middle]) == 2


def test_3_4_2_the_overlap_discount_is_not_a_marginal_gain():
    scene, method = flat_scene(1, 2), Greedy(None, None, OverlapDiscount(strength=1 / 2), None)
    weak, strong = (0, 2), (1, 2)
    assert discounted_total(scene, method, [weak, strong]) == 5 / 2
    assert discounted_total(scene, method, [strong, weak]) == 2


@pytest.mark.parametrize("bias", ["root", "equal", "proportional"])
def test_4_2_2_every_bias_allocation_spreads_the_shifted_score(scene, bias):
    windows = VotingWindows.from_scene(scene, Merged(bias), Weighting(shift=2))
    assert np.bincount(windows.owner, windows.weight) == pytest.approx(scene.candidates.score + 2)


def test_4_22_the_deformation_coefficient_exceeds_one():
    responses = np.array([[1, 4]])
    assert distance_transform(responses, SQUARE)[0, 0] / responses[0, 0] == 3
    # Dividing by the response where the part lands helps only while no cost is negative.
    assert distance_transform(responses, SQUARE)[0, 0] / responses[0, 1] == 3 / 4
    assert distance_transform(responses, SQUARE._replace(bx=2))[0, 0] / responses[0, 1] == 5 / 4


@given(some.matrices(), DEFORMATIONS)
def test_4_22_a_transformed_response_is_never_below_the_response(responses, deformation):
    assert (distance_transform(responses, deformation) >= responses).all()


@given(some.matrices(), DEFORMATIONS, st.integers(-8, 8))
def test_6_1_3_a_shift_passes_through_the_distance_transform(responses, deformation, shift):
    np.testing.assert_array_equal(
        distance_transform(responses + shift, deformation),
        distance_transform(responses, deformation) + shift,
    )
