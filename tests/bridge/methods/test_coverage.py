import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings

import bridge
import dpm
import submod
from bridge.methods.coverage import CalibratedCoverage, RankCoverage
from bridge.methods.coverage._context import describe_context
from bridge.methods.coverage.evidence import CONTEXT, LOOSE, Voting, gather
from bridge.methods.coverage.voters import Voters
from dpm.boxes import area, intersection, iou
from tests.bridge.cli.rings import ring_box, ring_model, ring_photo
from tests.dpm.random_models import models, noise, star_model


@pytest.fixture(scope="module")
def scene():
    return dpm.Scanner(star_model(threshold=0.3)).scan(noise(100, 130))[0]


def defined_votes(scene, graph):
    """The graph's matrix, from the formula in the manual."""
    boxes = scene.candidates.xyxy
    weights = (0.03 * np.logaddexp(0, (scene.candidates.score - scene.threshold) / 0.03)) ** 1.5
    overlap = iou(boxes, boxes)
    mixed = 0.7 * overlap + 0.3 * intersection(boxes, boxes) / np.maximum(area(boxes), 1e-9)
    kernel = np.clip((mixed - 0.1) / 0.65, 0, 1) * (overlap > LOOSE.kernel.min_iou)
    return (np.minimum.outer(weights, weights) * kernel)[graph.hypotheses]


def test_picks_gains_and_boxes_follow_their_definitions(scene):
    found = scene.candidates
    graph = Voting(scene.threshold).graph(Voters.of(found))
    votes, evidence = defined_votes(scene, graph), gather(found, Voting(scene.threshold))
    assert 10 < len(evidence.index) < len(votes) < len(found)
    level = np.zeros(len(found))
    for at, index in enumerate(evidence.index):
        added = np.maximum(votes - level, 0)
        row = added.sum(axis=1).argmax()
        assert index == graph.hypotheses[row]
        assert evidence.gain[at] == pytest.approx(added[row].sum())
        core = added[row] * (iou(found.xyxy[[index]], found.xyxy)[0] > 0.4)
        assert evidence.xyxy[at] == pytest.approx(core @ found.xyxy / core.sum(), abs=1e-4)
        parts = np.zeros(len(found.model.filters))
        np.add.at(parts, found.votes.filter, found.votes.score * core[:, None] / core.sum())
        assert evidence.features[at, -3 * len(parts) :: 3] == pytest.approx(parts, abs=1e-5)
        level += added[row]


def test_overlaps_with_earlier_picks_match_the_dense_matrices(scene):
    evidence = gather(scene.candidates, Voting(scene.threshold))
    boxes = evidence.xyxy
    shared, own = np.tril(intersection(boxes, boxes), -1), area(boxes)[:, None]
    expected = np.max([np.tril(iou(boxes, boxes), -1), shared / own.T, shared / own], axis=2)
    names = tuple(f"support.earlier_{name}" for name in ("iou", "inside", "around"))
    np.testing.assert_allclose(evidence.columns(names).T, expected, rtol=1e-6)


def test_context_tells_peers_from_repeats_and_rivals():
    boxes = np.array([[0, 0, 40, 100], [60, 0, 100, 100], [2, 0, 42, 100], [0, 0, 40, 100.0]])
    table = describe_context(boxes, np.float32([9, 0, -9, -1]), np.array([0, 0, 0, 1]))
    _, peer, repeat, rival = (dict(zip(CONTEXT, row, strict=True)) for row in table)
    assert (peer["twin"], peer["better_iou"]) == pytest.approx((1, 0), abs=1e-3)
    assert repeat["better_iou"] == pytest.approx(38 / 42, abs=1e-3)
    assert (rival["rival_same"], rival["objects"], rival["twin"]) == pytest.approx(
        (1, 0, 0), abs=1e-3
    )


def test_the_objective_is_monotone_and_submodular(scene):
    function = Voting(scene.threshold).graph(Voters.of(scene.candidates, 40)).function
    assert submod.check_monotone(function)
    assert submod.check_submodular(function)


@settings(max_examples=25)
@given(models())
def test_any_model_gives_probabilities_and_boxes_in_the_image(model):
    (scene,) = dpm.Scanner(model, threshold=-0.5).scan(noise(40, 56))
    evidence = gather(scene.candidates, Voting(model.threshold))
    assert evidence.features.shape[1] == len(set(evidence.names))
    assert np.isfinite(evidence.features).all()
    found = bridge.Coverage().select(scene, None)
    assert ((found.confidence >= 0) & (found.confidence <= 1)).all()
    assert ((found.xyxy >= 0) & (found.xyxy <= [56, 40, 56, 40])).all()
    assert np.array_equal(found.score, scene.candidates.score[found.index])


def test_a_limit_keeps_the_most_confident(scene):
    everything = bridge.Coverage().select(scene, None)
    assert np.array_equal(bridge.Coverage().select(scene, 5).index, everything.index[:5])
    assert len(bridge.Coverage().select(scene, 0)) == 0
    assert len(bridge.Coverage().select(scene, 10**30)) >= len(everything) > 32


def test_the_default_finds_each_object_of_a_large_image_once():
    found = bridge.Detector(ring_model()).detect(np.tile(np.asarray(ring_photo(0)), (8, 6, 1)))
    rings = np.array([ring_box(0) + np.tile([176 * x, 128 * y], 2) for x, y in np.ndindex(6, 8)])
    assert len(found) == 48
    assert (iou(rings.astype(float), found.xyxy).max(axis=1) > 0.8).all()


def test_an_empty_image_gives_nothing():
    detector = bridge.Detector(ring_model(), min_confidence=-math.inf)
    assert len(detector.detect(np.zeros((90, 90, 3), np.uint8))) == 0


def test_selection_imports_neither_scipy_nor_sklearn():
    script = (
        "import sys, bridge; from tests.dpm.random_models import *;"
        "assert len(bridge.Detector(star_model(), min_confidence=0).detect(noise(90, 90)));"
        "bridge.suppress([[0, 0, 1, 1]], [1]);"
        "assert not {'scipy', 'sklearn'} & sys.modules.keys()"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


def test_the_default_names_its_algorithm(scene):
    found, default = scene.candidates, bridge.Coverage(fuse=False)
    plain = dpm.Candidates(label="a", image_size=(130, 100), xyxy=found.xyxy, score=found.score)
    assert isinstance(default.algorithm(found), CalibratedCoverage)
    assert isinstance(default.algorithm(plain), RankCoverage)
    assert default.select(dpm.Scene(plain, 0), 1).confidence == found.score[0]
