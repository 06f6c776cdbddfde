"""What the page shows, as plain data."""

import math
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, wait
from itertools import chain
from threading import Thread
from typing import Any

import numpy as np

import dpm
from bridge.review.annotations import Proposal
from bridge.review.session import Review
from bridge.review.variety import varied
from dpm.io import relative_names

Data = dict[str, Any]

CONFIDENT = 0.7
"""The probability from which proposals are offered to be confirmed many at once."""

PAYING = 0.25
"""Drawing a box takes about four times as long as an answer, so rarer yeses do not pay."""

WORTH_SHOWING = 0.15
"""Less likely proposals are not drawn in a photo."""

_LIKELY = 0.5
_PAGE, _BATCH, _SUGGESTED = 48, 24, 6
_RECENT, _CURVE_POINTS, _FAILURES = 20, 200, 50


class Views:
    """Describes a review to the page.

    Attributes:
        shown: The proposals that were described since the last edit, by their id.
    """

    def __init__(self, review: Review) -> None:
        self.shown: dict[str, Proposal] = {}
        self._review, self._names = review, relative_names(review.photos.paths)
        self._unreadable: dict[int, str] = {}
        self._varied: Future[list[int]] = Future()
        if self._wanted():
            Thread(target=self._suggest, daemon=True).start()

    def state(self, view: str, which: str, page: int) -> Data:
        """What every view shows, and then the photo or the listing of this one."""
        review = self._review
        wanted = self._wanted()
        review.questions.searches.watched = True
        review.questions.admit_ready()
        asked = review.ask(wait=False) if view == "ask" and not wanted else None
        likely = [] if review.spent else review.questions.likely(WORTH_SHOWING)
        state = self._progress(bool(likely) and likely[0].probability >= PAYING) | {
            "view": view,
            "wanted": wanted,
            "question": asked and self._proposal(asked),
            "ready": bool(likely),
            "confident": sum(each.probability >= CONFIDENT for each in likely),
            "upcoming": [self._file(i) for i in dict.fromkeys(p.index for p in likely[:3])],
            "suggested": self._photos(self._suggestions()) if wanted else None,
            "start": self._start() if wanted and view == "ask" else None,
            "photo": None,
        }
        if asked:
            state["photo"] = self._photo(asked.index)
        elif view == "photo":
            index = review.photos.index(int(which) if which.isdecimal() else -1)
            proposals = [self._proposal(each) for each in review.proposals(index, WORTH_SHOWING)]
            onward = self._onward(index, wanted)
            state["photo"] = self._photo(index) | {"proposals": proposals, "onward": onward}
        elif view == "confirm":
            batch = review.proposals(least=CONFIDENT)[:_BATCH]
            state["listing"] = _listing(batch, 0, lambda each: list(map(self._proposal, each)))
        elif view == "photos":
            state["listing"] = _listing(self._filtered(which), page, self._photos)
        elif view == "boxes":
            state["listing"] = _listing(self._accepted(which), page, self._boxes)
        return state

    def _progress(self, promising: bool) -> Data:
        review, annotations, questions = self._review, self._review.marks, self._review.questions
        yes = [answer.kind == "yes" for answer in annotations.answers]
        found = np.cumsum([0, *yes])
        points = np.unique(np.linspace(0, len(yes), _CURVE_POINTS).astype(int))
        recent = yes[-_RECENT:]
        done = [
            i for i, said in annotations.photos.items() if said.finished.issuperset(review.labels)
        ]
        unreadable = self._unreadable | review.failures
        failures = [*unreadable.values()]
        failures += [
            f"{path}: gone or changed; its annotations stay in the log" for path in review.absent
        ]
        progress = review.progress(wait=False)
        searched = progress.scored == progress.images
        dry = len(recent) == _RECENT and sum(recent) < PAYING * _RECENT
        return progress._asdict() | {
            "labels": review.labels,
            "budget": review.budget,
            "spent": review.spent,
            "can_undo": bool(review.history.steps),
            "can_redo": bool(review.history.undone),
            "done": len(done),
            "finishable": progress.images - len(unreadable.keys() - done),
            "unfinished": len(
                {i for i, said in annotations.photos.items() if said.boxes} - {*done}
            ),
            "curve": np.stack([points, found[points]], axis=1).tolist(),
            "recent": recent,
            "paying": not (searched and recent) or (promising and not dry),
            "failures": failures[:_FAILURES],
            "failed": len(failures),
            "fault": questions.searches.fault and str(questions.searches.fault),
            "fitting": questions.searches.fitting,
            "models": [
                {
                    "label": model.label,
                    "boxes": model.boxes,
                    "problem": model.problem,
                    "quality": model.quality and model.quality._asdict(),
                }
                for model in questions.models
            ],
        }

    def _wanted(self) -> int:
        """How many more boxes must be drawn before there are questions."""
        annotations, first_boxes = self._review.marks, self._review.questions.first_boxes
        if not first_boxes or annotations.answers:
            return 0
        if all(map(self._review.is_finished, range(len(self._names)))):
            return 0
        return max(first_boxes - max(map(annotations.count, self._review.labels)), 0)

    def _suggest(self) -> None:
        self._varied.set_result(varied(self._review.photos, _SUGGESTED))

    def _suggestions(self) -> list[int]:
        return self._varied.result() if self._varied.done() else []

    def _start(self) -> int | None:
        wait([self._varied], timeout=0.8)
        return self._first_open(chain(self._suggestions(), range(len(self._names))))

    def _onward(self, index: int, wanted: int) -> int | None:
        """The photo to turn to when this one is finished."""
        around = [*range(index + 1, len(self._names)), *range(index)]
        annotations = self._review.marks
        first = self._suggestions() if wanted else [i for i in around if annotations[i].boxes]
        return self._first_open(i for i in chain(first, around) if i != index)

    def _first_open(self, indices: Iterable[int]) -> int | None:
        return next(
            (i for i in indices if not self._review.is_finished(i) and self._readable(i)), None
        )

    def _filtered(self, which: str) -> list[int]:
        review, failures = self._review, self._unreadable | self._review.failures
        indices = [index for index in range(len(self._names)) if index not in failures]
        kinds = dict.fromkeys(indices, "untouched")
        for index, said in review.marks.photos.items():
            if said.boxes or review.is_finished(index):
                kinds[index] = "finished" if review.is_finished(index) else "unfinished"
        return [index for index in indices if which in ("", "all", kinds[index])]

    def _accepted(self, which: str) -> list[tuple[int, Any]]:
        labels, photos = self._review.labels, self._review.marks.photos
        wanted = labels[int(which) : int(which) + 1] if which.isdecimal() else labels
        boxes = [
            (i, box) for i, said in photos.items() for box in said.boxes if box.label in wanted
        ]
        return boxes[::-1]

    def _readable(self, index: int) -> bool:
        try:
            self._review.photos.size(index)
        except dpm.InputError as error:
            self._unreadable[index] = str(error)
        return index not in self._unreadable

    def _file(self, index: int) -> Data:
        return {"index": index, "name": self._names[index], "size": self._review.photos.size(index)}

    def _photo(self, index: int) -> Data:
        boxes = [box._asdict() for box in self._review.boxes(index)]
        return self._file(index) | {"boxes": boxes, "finished": self._review.is_finished(index)}

    def _photos(self, indices: Sequence[int]) -> list[Data]:
        return [
            self._photo(index) | {"doubts": len(self._review.proposals(index, _LIKELY))}
            for index in indices
            if self._readable(index)
        ]

    def _boxes(self, boxes: Sequence[tuple[int, Any]]) -> list[Data]:
        return [box._asdict() | {"photo": self._file(index)} for index, box in boxes]

    def _proposal(self, proposal: Proposal) -> Data:
        id = f"{proposal.index} {proposal.label} {proposal.xyxy.tolist()}"
        self.shown[id] = proposal
        probability = None if math.isnan(proposal.probability) else proposal.probability
        return proposal.box._asdict() | {
            "id": id,
            "probability": probability,
            "likely": proposal.probability >= _LIKELY,
            "photo": self._file(proposal.index),
        }


def _listing(items: Sequence[Any], page: int, describe: Callable[[Any], list[Data]]) -> Data:
    pages = max(math.ceil(len(items) / _PAGE), 1)
    page = min(max(page, 0), pages - 1)
    shown = describe(items[page * _PAGE : (page + 1) * _PAGE])
    return {"items": shown, "page": page, "pages": pages, "total": len(items)}
