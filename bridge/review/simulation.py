"""Reviews answered from a dataset's annotations, to compare policies."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dpm
from bridge.methods import Method, as_method
from bridge.pipeline import Pipeline
from bridge.review.photos import PhotoList
from bridge.review.policies.base import Policy, Ranked, ScoredImage, Shortlist
from bridge.review.proposer import Proposer, best_picks
from bridge.review.session import Review
from dpm.boxes import Floats, iou
from dpm.parallel import Progress

Plan = tuple[Method, Policy]


@dataclass(frozen=True, eq=False)
class SimulatedReview:
    """`found[i]` of the dataset's `objects` were confirmed by the first `i` questions."""

    found: NDArray[np.intp]
    objects: int

    def questions_for(self, share: float) -> int | None:
        """How many questions it took to confirm this share of the objects; None if never."""
        questions = int(self.found.searchsorted(share * self.objects - 1e-9))
        return questions if questions < len(self.found) else None


class Oracle:
    """Says yes to a box whose IoU with an object not yet found is at least 0.5.

    Difficult objects get a yes too, as they would from a person, but are not counted in `found`.
    """

    def __init__(self, images: Iterable[dpm.AnnotatedImage]) -> None:
        self._images = list(images)
        self._open = [~image.crowd for image in self._images]
        self.objects = sum(int(image.required.sum()) for image in self._images)
        self.found = 0

    def would_accept(self, index: int, boxes: Floats) -> NDArray[np.bool_]:
        """The answer that each of these boxes of an image would get now."""
        return self._overlaps(index, boxes).max(axis=1, initial=0) >= 0.5

    def answer(self, index: int, xyxy: Floats) -> bool:
        """Answer, and mark the object as found."""
        if accepted := bool(self.would_accept(index, xyxy[None])[0]):
            found = self._overlaps(index, xyxy[None]).argmax()
            self._open[index][found] = False
            self.found += bool(self._images[index].required[found])
        return accepted

    def _overlaps(self, index: int, boxes: Floats) -> Floats:
        return iou(boxes, self._images[index].xyxy) * self._open[index]

    def run(self, review: Review) -> SimulatedReview:
        """Answer until the review ends, or nothing is left to find."""
        found = [0]
        while self.found < self.objects and (proposal := review.ask()) is not None:
            review.tell(proposal, self.answer(proposal.index, proposal.xyxy))
            found.append(self.found)
        return SimulatedReview(np.array(found), self.objects)


def shortlists(detector: Pipeline, image: Any, plans: Sequence[Plan]) -> list[Shortlist]:
    """A shortlist of one class for each plan, from one scoring pass on one thread."""
    if len(detector.labels) != 1:
        raise dpm.InputError("a simulation is about one class; give one model")
    pixels = dpm.load_image(image)
    keep = any(part.needs_responses for plan in plans for part in plan)
    (scene,) = detector.with_threads(1).score(image, keep_responses=keep, pixels=pixels)
    picks = {method: best_picks(detector, scene, method) for method in dict(plans)}
    return [policy.shortlist(ScoredImage(pixels, scene, picks[m])) for m, policy in plans]


def review_shortlists(
    images: Sequence[Any],
    shortlist_of: Callable[[Any], Shortlist],
    policy: Policy,
    label: str,
    **options: Any,
) -> Review:
    """A review of anything that `shortlist_of` scores. The `options` are those of `Review`."""

    class Prepared(Proposer):
        def __call__(self, index: int, *_: Any) -> dict[str, Shortlist]:
            return {label: shortlist_of(images[index])}

    return Review(Prepared(PhotoList(images), policy), [label], **options)


def simulate(
    detector: Pipeline,
    dataset: dpm.Dataset,
    policies: Mapping[str, Policy],
    progress: Progress = lambda items, *_: items,
    **limits: Any,
) -> dict[str, SimulatedReview]:
    """Review the dataset once with each policy. Its images are scored only once.

    A last run, "nms list", goes down the list of the model's own NMS. The `limits` are `budget`,
    `quota` and `lazy`, as for `Detector.review`.
    """
    label = dataset.find_label(detector.labels[0])
    truth = [image.only(label) for image in dataset]
    plans = {name: (detector.method, policy) for name, policy in policies.items()}
    plans["nms list"] = as_method("nms"), Ranked()
    listed = dpm.parallel_map(
        lambda image: shortlists(detector, image.path, list(plans.values())),
        truth,
        workers=detector.threads,
    )
    table: list[list[Shortlist]] = list(progress(listed, len(truth), "Scoring"))
    runs = {}
    for column, (name, (_, policy)) in enumerate(plans.items()):
        with review_shortlists(table, itemgetter(column), policy, label, **limits) as review:
            runs[name] = Oracle(truth).run(review)
    return runs
