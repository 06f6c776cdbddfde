import math
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dpm
from bridge.methods.greedy import (
    Clustering,
    DiscountState,
    Expansion,
    Greedy,
    Influence,
    OverlapDiscount,
)
from bridge.methods.greedy.clustering import WindowClusters
from bridge.methods.greedy.options import Combine, Decay, Ratio
from tests.bridge.methods.naive_greedy import NaiveGreedy
from tests.dpm.random_models import noise, star_model

one_of = st.sampled_from
influences = st.none() | st.builds(
    Influence,
    one_of([0, 1, 2.5, (1, 3), (4, 0)]),
    one_of(get_args(Decay)),
    one_of([-0.3, 0, 1]),
    one_of([0, 0.4, math.inf]),
)
overlaps = st.none() | st.builds(
    OverlapDiscount,
    one_of([0.3, 0.9]),
    one_of(get_args(Ratio)),
    one_of([0, 0.41]),
    one_of(get_args(Combine)),
)
expansions = st.none() | st.builds(
    Expansion, one_of([1.7, 5]), one_of([0.41, 0.99]), one_of([1, 3]), one_of([(), ((1, 0),)])
)
methods = st.builds(Greedy, influences, influences, overlaps, expansions, cost=one_of([0, 0.1]))


@cache
def scene_of(seed=0, max_displacement=4):
    """The 40 best hypotheses, well clear of the threshold so that their parts have to move."""
    model = star_model(seed, max_displacement=max_displacement, threshold=-0.5)
    (scene,) = dpm.Scanner(model, threads=1).scan(noise(90, 110, seed), keep_responses=True)
    return replace(scene, candidates=scene.candidates[:40])


@given(methods, st.integers(0, 3), one_of([None, 1, 4]))
def test_lazy_discounts_equal_recomputing_every_map(method, seed, max_displacement):
    scene = scene_of(seed, max_displacement)
    picks, boxes, gains = NaiveGreedy(scene, method).run(6)
    found = method.select(scene, 6)
    assert found.index.tolist() == picks
    assert found.gain == pytest.approx(gains, abs=1e-4)
    assert found.confidence == pytest.approx(found.gain + scene.threshold)
    np.testing.assert_array_equal(found.xyxy, scene.candidates.xyxy[boxes])


def test_the_three_stopping_rules():
    scene, method = scene_of(), Greedy(Influence(2), Influence(2), OverlapDiscount(1))
    every = method.select(scene, None)
    assert 3 < len(every) < len(scene.candidates)
    assert every.confidence.min() > scene.threshold
    assert len(method.select(scene, 2)) == 2
    assert len(replace(method, cost=every.gain[3]).select(scene, None)) == 3


def test_parts_are_backtracked_on_the_discounted_maps():
    scene = scene_of()
    found = Greedy(None, Influence(0, shift=5), None, None).select(scene, 12)
    first_placed = scene.candidates.votes.xyxy[found.index]
    np.testing.assert_allclose(found.parts[0], first_placed[0])
    np.testing.assert_allclose(found.parts[:, 0], first_placed[:, 0])
    assert not np.allclose(found.parts, first_placed)
    assert len(np.unique(found.parts[:, 1:].reshape(-1, 4), axis=0)) == 24


def test_selecting_leaves_the_scene_as_it_was():
    scene = scene_of()
    assert Greedy().select(scene, 8).gain.tolist() == Greedy().select(scene, 8).gain.tolist()


def test_stencils():
    assert Influence(1).stencil().tolist() == [[0, 1, 0], [1, 1, 1], [0, 1, 0]]
    assert Influence((2, 0), "linear").stencil().tolist() == [[0, 0.5, 1, 0.5, 0]]
    assert Influence((0, 2), "quadratic").stencil().T.tolist() == [[0, 0.75, 1, 0.75, 0]]


def test_taller_components_encompass_by_default():
    assert Expansion().encompasses(star_model()).tolist() == [[True, False], [True, True]]


def test_clusters_are_narrow_and_keep_roots_from_parts():
    found = scene_of().candidates
    boxes, clusters = found.votes.xyxy.reshape(-1, 4), WindowClusters(found, 24)
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    sizes = []
    for vote in range(len(boxes)):
        members = clusters.members(vote)
        sizes.append(len(members))
        assert ((members % 3 == 0) == (vote % 3 == 0)).all()
        assert (boxes[members] == boxes[vote]).all(axis=1).any()
        assert np.hypot(*(centres[members] - centres[vote]).T).max() <= 24 + 6 * math.sqrt(2)
    assert max(sizes) > 3


def test_clustering_discounts_each_window_of_the_cluster_once():
    scene = scene_of()
    amount = 0.25
    plain = Greedy(
        Influence(0, shift=amount - scene.candidates.votes.response[0, 0]), None, None, None
    )
    states = [DiscountState(scene, m) for m in (plain, replace(plain, clustering=Clustering(999)))]
    for state in states:
        state.add(0)
    expected = [max(states[0].gain(i) - amount, 0) for i in range(1, 40)]
    assert [states[1].gain(i) for i in range(1, 40)] == pytest.approx(expected, abs=1e-5)
    assert max(expected) > 0


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Influence(-1), "radius"),
        (lambda: Influence((1, 2, 3)), "radius"),
        (lambda: Influence(2, decay="cubic"), "flat, linear, quadratic"),
        (lambda: OverlapDiscount(over="iou"), "union"),
        (lambda: OverlapDiscount(math.nan), "strength"),
        (lambda: Expansion(0.5), "max_area"),
        (lambda: Expansion(super_components=(0, 1)), "pairs"),
        (lambda: Greedy(roots=3), "Influence"),
        (lambda: Greedy(None, None, clustering=Clustering()), "turn one on"),
        (lambda: Greedy(expansion=Expansion(2, 1, 1, ((0, 2),))).select(scene_of(), 1), "0 to 1"),
        (lambda: Greedy().select(replace(scene_of(), responses=None), 1), "keep_responses"),
    ],
)
def test_bad_options_are_named(make, message):
    with pytest.raises(dpm.InputError, match=message):
        make()


def test_candidates_from_other_maps_are_refused():
    (small,) = dpm.Scanner(star_model(interval=1)).scan(noise(50, 50), keep_responses=True)
    with pytest.raises(dpm.InputError, match="do not come from"):
        Greedy().select(replace(scene_of(), responses=small.responses), 3)
