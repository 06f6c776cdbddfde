"""From an image to the boxes that are worth a question."""

from collections.abc import Sequence
from typing import Any

import dpm
from bridge.methods import Method
from bridge.pipeline import Pipeline
from bridge.review.policies.base import Policy, ScoredImage, Shortlist
from dpm.boxes import Floats, area
from dpm.parallel import available_cores, threads_per_image

# Unless the detector has a limit of its own, an image offers its best picks, and more if likely.
_PICKS, _MOST_PICKS, _LIKELY = 16, 200, 0.02


def best_picks(
    detector: Pipeline, scene: dpm.Scene, method: Method
) -> tuple[dpm.Detections, Floats]:
    """A scene's detections, down to well below the usual threshold, and the chance of each."""
    most, least = detector.max_detections, detector.min_confidence
    picks = method.select(scene, most).ranked()
    picks = picks[area(picks.xyxy) > 0]
    if least is not None:
        picks = picks[picks.confidence >= least]
    chance = method.probabilities(scene, picks)
    if most is None:
        most = min(max(_PICKS, int((chance >= _LIKELY).sum())), _MOST_PICKS)
    return picks[:most], chance[:most]


class ImageScorer:
    """Scores images for a policy, sharing the cores among `images` of them."""

    def __init__(self, detector: Pipeline, images: int) -> None:
        if len(detector.labels) != 1:
            raise dpm.InputError("a policy asks about one class; give one model, or no policy")
        self.label, self.workers = detector.labels[0], detector.threads or available_cores()
        self._detector = detector.with_threads(threads_per_image(images, self.workers, None))

    def shortlists(
        self, image: Any, plans: Sequence[tuple[Method, Policy]], pixels: Any = None
    ) -> list[Shortlist]:
        """A shortlist for each pair of a selection method and a policy, from one scoring pass."""
        pixels = dpm.load_image(image) if pixels is None else pixels
        keep = any(part.needs_responses for plan in plans for part in plan)
        (scene,) = self._detector.score(image, keep_responses=keep, pixels=pixels)
        picks = {each: best_picks(self._detector, scene, each) for each in dict(plans)}
        return [policy.shortlist(ScoredImage(pixels, scene, *picks[m])) for m, policy in plans]
