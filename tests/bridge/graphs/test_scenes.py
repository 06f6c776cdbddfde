from dataclasses import replace
from typing import get_args

import numpy as np
import pytest

import dpm
import submod
from bridge.graphs import (
    Aggregated,
    Merged,
    Separate,
    VotingWindows,
    Weighting,
    pixel_graph,
    window_graph,
)
from bridge.graphs.options import Bias
from tests.dpm.random_models import noise, star_model


@pytest.fixture(scope="module")
def scene():
    (whole,) = dpm.Scanner(star_model()).scan(noise(120, 150))
    return replace(whole, candidates=whole.candidates[:25])


def with_one_candidate(scene, votes, bias):
    found = scene.candidates[:1]
    found = replace(
        found,
        votes=replace(found.votes, score=np.array([votes], float)),
        bias=np.array([bias], float),
        score=np.array([sum(votes) + bias], float),
    )
    return dpm.Scene(found, threshold=-1)


@pytest.mark.parametrize("layout", [Aggregated(), *map(Merged, get_args(Bias))])
@pytest.mark.parametrize("centring", [1, 2, 3])
def test_all_picks_together_are_worth_the_shifted_scores(scene, layout, centring):
    total = (scene.candidates.score - scene.threshold).sum()
    graph = window_graph(scene, layout, Weighting(centring=centring, size_corrected=True))
    assert graph(range(25)) == pytest.approx(total)


@pytest.mark.parametrize(
    ("bias", "weight", "direct"),
    [
        ("root", [7, 2, 3], None),
        ("equal", [3, 4, 5], None),
        ("proportional", [2, 4, 6], None),
        ("direct-root", [2, 4, 6], [7, 2, 3]),
        ("direct-equal", [2, 4, 6], [3, 4, 5]),
    ],
)
def test_bias_allocations(scene, bias, weight, direct):
    one = with_one_candidate(scene, [1, 2, 3], bias=5)
    windows = VotingWindows.from_scene(one, Merged(bias), Weighting())
    assert windows.is_part.tolist() == [False, True, True]
    assert windows.weight == pytest.approx(weight)
    assert windows.direct == pytest.approx(direct)


def test_a_negative_root_takes_weight_from_its_parts(scene):
    one = with_one_candidate(scene, [1, 2, 6], bias=-6)
    windows = VotingWindows.from_scene(one, Merged(), Weighting())
    assert windows.weight == pytest.approx([0, 1, 3])


def test_weights_and_sigma_do_not_depend_on_the_other_candidates(scene):
    weighting = Weighting(size_corrected=True)
    every = window_graph(scene, weighting=weighting).windows
    few = window_graph(
        replace(scene, candidates=scene.candidates[3:5]), weighting=weighting
    ).windows
    assert (few.weight.tolist(), few.sigma.tolist()) == (
        every.weight[3:5].tolist(),
        every.sigma[3:5].tolist(),
    )
    by_level = every.sigma[np.argsort(scene.candidates.level)]
    assert 0 < by_level[-1] < by_level[0] <= 1


def test_the_shift_is_an_option(scene):
    shift = -scene.candidates.score[10]
    weight = window_graph(scene, weighting=Weighting(shift)).windows.weight
    assert weight[:10] == pytest.approx(scene.candidates.score[:10] + shift)
    assert not weight[10:].any()


@pytest.mark.parametrize("build", [window_graph, pixel_graph])
def test_merged_graphs_equal_their_explicit_forms(scene, build):
    graph = build(scene, Merged("equal"), Weighting(centring=3, size_corrected=True))
    ours, theirs = submod.maximize(graph, 8), submod.maximize(graph.explicit(), 8)
    assert ours.items == theirs.items
    assert ours.gains == pytest.approx(theirs.gains)


def test_separate_gains_are_the_windows_gains_times_their_coefficients(scene):
    function = window_graph(scene, Separate("proportional"))
    own = function.windows.owner == 4
    expected = [function.graph.gain(w) for w in function.distinct[own]] @ function.coefficients[own]
    assert function.gain(4) == function.start().sweep()[4] == pytest.approx(expected)
    assert 0 < function.coefficients.min() < function.coefficients.max() <= 1
    assert function.graph.size < len(function.windows.xyxy)


def test_bad_options_are_named(scene):
    with pytest.raises(dpm.InputError, match="direct votes"):
        pixel_graph(scene, Merged("direct-root"))
    with pytest.raises(dpm.InputError, match="Aggregated or Merged or Separate"):
        window_graph(scene, "merged")
    with pytest.raises(dpm.InputError, match="Scene"):
        window_graph(scene.candidates)
    with pytest.raises(dpm.InputError, match="root, equal"):
        Merged("parts")
    with pytest.raises(dpm.InputError, match="centring"):
        Weighting(centring=0)
