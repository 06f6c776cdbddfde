"""Reviews answered from a dataset's annotations, to compare policies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dpm
from bridge.methods import as_method
from bridge.pipeline import Pipeline
from bridge.review.policies import Policy, Ranked
from bridge.review.policies.base import Shortlist
from bridge.review.questions.scoring import ImageScorer
from bridge.review.session import Review
from bridge.review.start import review_shortlists
from dpm.boxes import Floats, iou
from dpm.evaluation import plot_curves
from dpm.io import StrPath
from dpm.parallel import Progress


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


def simulate(
    detector: Pipeline,
    dataset: dpm.Dataset,
    policies: Mapping[str, Policy],
    *,
    nms_row: str | None = None,
    progress: Progress = lambda items, *_: items,
    **limits: Any,
) -> dict[str, SimulatedReview]:
    """Review the dataset once with each policy. Its images are scored only once.

    Args:
        nms_row: under this name, add a run down the list of the model's own NMS.
        limits: `budget`, `quota` and `lazy`, as for `Detector.review`.
    """
    scorer = ImageScorer(detector, len(dataset))
    label = dataset.find_label(scorer.label)
    truth = [image.only(label) for image in dataset]
    plans = {name: (detector.method, policy) for name, policy in policies.items()}
    if nms_row:
        plans[nms_row] = as_method("nms"), Ranked()
    listed = dpm.parallel_map(
        lambda image: scorer.shortlists(image.path, list(plans.values())),
        truth,
        workers=scorer.workers,
    )
    shortlists: list[list[Shortlist]] = list(progress(listed, len(truth), "Scoring"))
    runs = {}
    for column, (name, (_, policy)) in enumerate(plans.items()):
        own = [row[column] for row in shortlists]
        with review_shortlists(
            own, lambda shortlist: shortlist, policy, scorer.label, workers=1, **limits
        ) as review:
            runs[name] = Oracle(truth).run(review)
    return runs


def plot_runs(runs: Mapping[str, SimulatedReview], path: StrPath) -> None:
    """Write a PNG, SVG or PDF file of objects found against questions asked."""
    objects = max(run.objects for run in runs.values())
    curves = {name: (np.arange(len(run.found)), run.found) for name, run in runs.items()}
    plot_curves(curves, path, xlabel="Questions asked", ylabel=f"Objects found, of {objects}")
