"""What a few-box model finds in a view, and the same for several views together."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np

from dpm.boxes import BoxIndex, Floats, area, clip, iou
from dpm.boxes.nms import nms
from dpm.fewshot.channels import MEASURED, ClassFeatures
from dpm.fewshot.pooling import NAMES, pooled
from dpm.fewshot.views import View
from dpm.fewshot.voting import box_voting, sampled
from dpm.model.structure import Model
from dpm.scoring.candidates import Placements
from dpm.scoring.responses import Responses, compute_responses
from dpm.sources import Candidates, Measures

# Stored calibrations know the measures by these names.
_MEASURES = (*NAMES, "cues.plain", "cues.region", "cues.colour")

# The best windows are kept: so many for each patch, and at least so many. Selection reads fewer.
_WINDOWS_A_PATCH, _LEAST_WINDOWS = 4, 20_000
_LEAST_VOTE = 0.1  # a cell of the head with a lower score does not vote
_OTHER_IOU, _AGREEING_IOU = 0.4, 0.7  # below one, two votes are for two objects; above, for one


@dataclass(frozen=True, eq=False, kw_only=True)
class Windows(Placements):
    """The root's placements. Each is moved to where its patches say, and then judged whole.

    Attributes:
        measured: how like the class each box is: its pooled scores, and its patches' similarities.
        head_votes: the boxes that the cells of the trained head vote for, if there is one.
    """

    measured: Floats
    head_votes: Candidates | None = None

    competes = True

    def measures(self) -> list[Measures]:
        return [Measures(_MEASURES, self.measured), *super().measures()]

    def second_opinion(self) -> tuple[Candidates, float] | None:
        if (votes := self.head_votes) is None:
            return None
        kept = votes[nms(votes.xyxy, votes.score, _OTHER_IOU, measure="iou")]
        return replace(kept, xyxy=_agreed(kept.xyxy, votes)), 0.5

    def within(self, region: Floats, longest: float = math.inf) -> Self:
        """The windows and votes that are centred in a `region`, and have no side over `longest`."""

        def chosen(found: Any) -> Any:
            low, high = found.xyxy[:, :2], found.xyxy[:, 2:]
            inside = (region[:2] <= (low + high) / 2) & ((low + high) / 2 < region[2:])
            return found[(inside & (high - low <= longest)).all(axis=1)]

        return replace(chosen(self), head_votes=self.head_votes and chosen(self.head_votes))


def find_windows(model: Model, view: View, threshold: float) -> tuple[Windows, Responses]:
    """The windows above `threshold` in a `view`, in the image's pixels; and the root's maps."""
    features, size = model.features, view.image.shape[1::-1]
    assert isinstance(features, ClassFeatures)
    channels, patch_boxes = features.look(view.patches)
    pyramid = features.pyramid(channels, model.geometry(view.size, view.zoom))
    responses = compute_responses(model, pyramid)
    found = responses.candidates(threshold)
    found = found[: max(_WINDOWS_A_PATCH * channels[..., 0].size, _LEAST_WINDOWS)]
    boxes = box_voting(found.predicted / view.patch_sides, patch_boxes)
    scores = features.pooled_scores(pooled(view.integral, boxes))
    similarities = sampled(boxes, channels[..., MEASURED]).mean(axis=1).T
    predicted = boxes * view.patch_sides + view.origin
    moved: dict[str, Any] = {
        "image_size": size,
        "window": found.window + view.origin,
        "predicted": predicted,
        "xyxy": clip(predicted, size),
        "votes": replace(found.votes, xyxy=found.votes.xyxy + view.origin),
    }
    same = {each.name: getattr(found, each.name) for each in fields(found) if each.init}
    return Windows(**same | moved, measured=np.hstack([scores, similarities])), responses


def find_votes(head: Any, view: View, label: str) -> Candidates:
    """The votes of a trained `head` in a `view`, in the image's pixels."""
    scores, boxes = head.votes(view.layers)
    size, voting = view.image.shape[1::-1], scores > _LEAST_VOTE
    xyxy = clip(boxes[voting] * view.patch_sides + view.origin, size)
    score = scores[voting].astype(float)
    found = Candidates(label=label, image_size=size, xyxy=xyxy, score=score, scale="probability")
    return _best_first(found[area(xyxy) > 0])


def _agreed(boxes: Floats, votes: Candidates) -> Floats:
    """Box voting: for each of the `boxes`, the mean of the `votes` that are much like it."""
    index, means = BoxIndex(votes.xyxy), np.empty_like(boxes)
    for row, box in enumerate(boxes):
        near = index.overlapping(box)
        weights = (iou(box[None], votes.xyxy[near])[0] >= _AGREEING_IOU) * votes.score[near] ** 2
        means[row] = weights @ votes.xyxy[near] / weights.sum()
    return means


def joined(parts: Sequence[Windows]) -> Windows:
    """The windows and the votes of several views, best first."""
    if len(parts) == 1:
        return parts[0]
    votes = [part.head_votes for part in parts if part.head_votes is not None]
    windows = replace(
        _stacked(parts),
        votes=_stacked([part.votes for part in parts]),
        head_votes=_best_first(_stacked(votes)) if votes else None,
    )
    return _best_first(windows)


def _stacked(parts: Sequence[Any]) -> Any:
    names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
    return replace(parts[0], **{n: np.concatenate([vars(p)[n] for p in parts]) for n in names})


def _best_first(found: Any) -> Any:
    return found[np.argsort(-found.score, kind="stable")]
