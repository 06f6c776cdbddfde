"""From the images that a user gives to the shortlists that a policy reads."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

import dpm
from bridge.methods import Method
from bridge.pipeline import Pipeline
from bridge.review.log import located
from bridge.review.policies import DEFAULT_POLICY, as_policy
from bridge.review.policies.base import Policy, ScoredImage, Shortlist
from bridge.review.session import Review
from dpm.boxes import area
from dpm.parallel import available_cores, threads_per_image

MAX_IMAGES = 50_000

# Unless the detector has a limit of its own, an image offers its best picks, and more if likely.
_PICKS, _MOST_PICKS, _LIKELY = 16, 200, 0.02


def start_review(
    detector: Pipeline, images: Any, policy: str | Policy | None, **limits: Any
) -> Review:
    """See `Detector.review`."""
    listed, chosen = list_images(images), as_policy(DEFAULT_POLICY if policy is None else policy)
    scorer = ImageScorer(detector, len(listed))

    def shortlist_of(image: Any) -> Shortlist:
        return scorer.shortlists(image, [(detector.method, chosen)])[0]

    return Review(listed, shortlist_of, chosen, scorer.label, workers=scorer.workers, **limits)


def list_images(images: Any) -> list[Any]:
    """One image or many as a list. Folders are replaced by their images; a file is listed once."""
    one = isinstance(images, str | os.PathLike | Image.Image) or (
        isinstance(images, np.ndarray) and images.ndim in (2, 3)
    )
    if not one and not isinstance(images, Iterable):
        raise dpm.InputError(f"expected images, paths or a folder, not {type(images).__name__}")
    listed: dict[object, Any] = {}
    for image in [images] if one else images:
        if not isinstance(image, str | os.PathLike):
            listed[len(listed)] = image
        elif not Path(image).exists():
            raise dpm.InputError(f"{image}: no such file or folder")
        else:
            for member in dpm.find_images(image) if Path(image).is_dir() else [image]:
                listed.setdefault(located(member), member)
        if len(listed) > MAX_IMAGES:
            raise dpm.InputError(f"a review takes at most {MAX_IMAGES:,} images; split the folder")
    return list(listed.values())


class ImageScorer:
    """Scores images with a detector's settings, sharing the cores among `images` of them."""

    def __init__(self, detector: Pipeline, images: int) -> None:
        if len(detector.labels) != 1:
            raise dpm.InputError("a review asks about one class; give the detector one model")
        self.label, self.workers = detector.labels[0], detector.threads or available_cores()
        self._detector = detector.with_threads(threads_per_image(images, self.workers, None))

    def shortlists(self, image: Any, plans: Sequence[tuple[Method, Policy]]) -> list[Shortlist]:
        """A shortlist for each pair of a selection method and a policy, from one scoring pass."""
        pixels = dpm.load_image(image)
        keep = any(part.needs_responses for plan in plans for part in plan)
        (scene,) = self._detector.score(image, keep_responses=keep, pixels=pixels)
        methods = {method for method, _ in plans}
        scored = {method: self._scored(pixels, scene, method) for method in methods}
        return [policy.shortlist(scored[method]) for method, policy in plans]

    def _scored(self, pixels: Any, scene: dpm.Scene, method: Method) -> ScoredImage:
        most, least = self._detector.max_detections, self._detector.min_confidence
        picks = method.select(scene, most).ranked()
        picks = picks[area(picks.xyxy) > 0]
        if least is not None:
            picks = picks[picks.confidence >= least]
        chance = method.probabilities(scene, picks)
        if most is None:
            most = min(max(_PICKS, int((chance >= _LIKELY).sum())), _MOST_PICKS)
        return ScoredImage(pixels, scene, picks[:most], chance[:most])
