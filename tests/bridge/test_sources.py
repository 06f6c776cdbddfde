"""A source that is no part model reaches every method that needs no parts."""

from dataclasses import dataclass

import numpy as np
import pytest

import bridge
import dpm
from tests.bridge.cli.rings import ring_model, ring_photo
from tests.bridge.methods.test_suppress import piles

BLANK = np.zeros((400, 3600, 3), np.uint8)


def raw_source():
    _, boxes, logits = piles()
    raw = dpm.Detections(boxes, logits, np.repeat(["cat", "dog"], 240))
    return raw, dpm.RawBoxes(lambda image: raw, ["cat", "dog"])


def test_suppress_is_the_default_method_on_raw_boxes():
    raw, source = raw_source()
    found, kept = (
        bridge.Detector(source).detect(BLANK),
        bridge.suppress(raw.xyxy, raw.confidence, raw.label),
    )
    np.testing.assert_array_equal(found.xyxy, kept.xyxy)
    np.testing.assert_array_equal(found.label, kept.label)


@pytest.mark.parametrize("method", ["nms", "soft-nms", "window", "pixel"])
def test_other_methods_take_raw_boxes(method):
    raw, source = raw_source()
    found = bridge.Detector(source, method, max_detections=2).detect(BLANK)
    assert sorted(found.label) == ["cat", "cat", "dog", "dog"]
    assert set(found.score) <= set(raw.confidence)


def test_what_a_source_lacks_is_named():
    _, source = raw_source()
    with pytest.raises(dpm.InputError, match="needs a part model"):
        bridge.Detector(source, "greedy").detect(BLANK)
    with pytest.raises(dpm.InputError, match="min_size does not apply to RawBoxes"):
        bridge.Detector(source, min_size=30)


def test_models_and_sources_mix():
    detector = bridge.Detector([raw_source()[1], ring_model()])
    assert detector.labels == ("cat", "dog", "ring")
    assert set(detector.detect(ring_photo(0)).label) == {"cat", "dog", "ring"}


class Voted(dpm.Candidates):
    def vote_matrix(self):
        """The second candidate has the first one's voters; the third has one of its own."""
        voters = np.array([[0.0, 0, 1, 1]] * 3)
        indptr, voter = np.array([0, 2, 4, 6]), np.array([0, 1, 0, 1, 1, 2])
        return dpm.VoteMatrix(indptr, voter, np.array([3.0, 3, 2, 3, 1, 2]), voters, cost=1.5)


class Voting(dpm.Source):
    labels = ("thing",)

    def scan(self, image, *, keep_responses=False):
        boxes = np.array([[0.0, 0, 9, 9], [50, 0, 59, 9], [0, 0, 9, 10]])
        found = Voted(label="thing", image_size=(60, 10), xyxy=boxes, score=np.array([6.0, 5, 3]))
        return [dpm.Scene(found, 0)]


def test_a_sources_own_votes_decide_whatever_the_overlaps():
    found = bridge.Detector(Voting()).detect(BLANK)
    assert (found.index.tolist(), found.confidence.tolist()) == ([0, 2], [6, 2])
    assert bridge.Detector(Voting(), bridge.Coverage(0.5)).detect(BLANK).index.tolist() == [0]


@dataclass(frozen=True)
class Wrapped(bridge.Method):
    def select(self, scene, limit):
        return bridge.Coverage().select(scene, limit)

    def gives_probabilities(self, scene):
        return True


def test_a_method_that_says_so_has_its_probabilities_used():
    detector = bridge.Detector(ring_model(), Wrapped())
    with detector.review(ring_photo(0), "list") as review:
        assert review.ask().probability == detector.detect(ring_photo(0)).confidence[0]
