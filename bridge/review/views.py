"""What the page shows, as plain data."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, filterfalse, islice
from threading import Thread
from typing import Any

from bridge.review.annotations import Box, Proposal, one_for_each_object
from bridge.review.appearance import varied
from bridge.review.policies.base import PAYING
from bridge.review.session import Review
from dpm.io import relative_names

Data = dict[str, Any]

CONFIDENT = 0.7
"""The probability from which proposals are offered to be confirmed many at once."""

WORTH_SHOWING = 0.15
"""Less likely proposals are not drawn in a photo."""

_LIKELY = 0.5
_TOUCHING = 0.05  # a question with this IoU with an accepted box may show that object
_PAGE, _BATCH, _SUGGESTED = 48, 24, 6
_RECENT, _FAILURES = 20, 50


class Views:
    """Describes a review to the page. No photo, however broken, makes a view fail."""

    def __init__(self, review: Review) -> None:
        self._review, self.names = review, relative_names(review.photos.paths)
        self._readable, self._varied = review.questions.readable, list[int]()
        review.questions.searches.watched = True
        self._suggesting = Thread(target=self._suggest, daemon=True)
        self._suggesting.start()

    def state(self, view: str, which: str, page: int) -> Data:
        """What every view shows, and then the photo or the listing of this one."""
        review, wanted = self._review, self._wanted()
        asked = review.ask(wait=False) if view == "ask" and not wanted else None
        # `Review.proposals` looks at each photo's file, which would hold up every answer.
        likely = [] if review.spent else review.questions.likely(WORTH_SHOWING)
        batch = self._batch(likely)
        state = {
            "view": view,
            "wanted": wanted,
            "question": asked and self._proposal(asked),
            "ready": bool(likely),
            "confident": len(batch),
            "upcoming": [self._file(i) for i in dict.fromkeys(p.index for p in likely[:3])],
            "start": self._start() if wanted and view == "ask" else None,
            "photo": asked and self._photo(asked.index),
        }
        index = min(int(which), len(self.names) - 1) if which.isdecimal() else 0
        review.questions.searches.show(index if view == "photo" else None)
        if view == "photo":
            state["photo"] = self._opened(index, wanted)
        elif view == "confirm":
            state["listing"] = _listing(batch, 0, self._proposal)
        elif view == "photos":
            state["listing"] = _listing(self._filtered(which), page, self._tile)
        elif view == "boxes":
            state["listing"] = _listing(self._accepted(which), page, self._box)
        return state | self._progress(bool(likely) and likely[0].probability >= PAYING)

    def _batch(self, likely: list[Proposal]) -> list[Proposal]:
        """A tile shows no other box, so one that may repeat an object is left to a question."""
        confident = (each for each in likely if each.probability >= CONFIDENT)
        annotations, left = self._review.annotations, self._review.answers_left
        apart = (
            p for p in confident if not annotations[p.index].needed(p.label, p.xyxy[None]).any()
        )
        return one_for_each_object([*islice(apart, 2 * _BATCH)], math.inf)[:_BATCH][:left]

    def _opened(self, index: int, wanted: int) -> Data:
        """A photo in full view, or why it cannot be shown."""
        review, count = self._review, len(self.names)
        later = [*range(index + 1, count), *range(index)]
        photo: Data = {"index": index, "name": self.names[index]}
        photo["next"] = next(filter(self._readable, later), None)
        photo["previous"] = next(filter(self._readable, reversed(later)), None)
        if not self._readable(index):
            return photo | {"problem": review.failures[index]}
        # Ask this first: a search that ends in between then only costs another look.
        searching = not wanted and review.questions.awaits(index)
        proposals = review.proposals(index, WORTH_SHOWING)
        if review.pending and review.pending.index == index:
            proposals = one_for_each_object([review.pending, *proposals])
        marked = [i for i, said in review.annotations.photos.items() if said.boxes and i != index]
        source = max((i for i in marked if i < index and i not in review.failures), default=None)
        first = self._varied if wanted else sorted(marked, key=lambda i: (i - index) % count)
        photo |= self._photo(index)
        return photo | {
            "proposals": list(map(self._proposal, proposals)),
            "searching": searching,
            "source": None if source is None else self._photo(source),
            "onward": self._first_open(i for i in chain(first, later) if i != index),
        }

    def _progress(self, promising: bool) -> Data:
        review = self._review
        annotations, questions = review.annotations, review.questions
        recent = [answer.kind == "yes" for answer in annotations.answers[-_RECENT:]]
        done = set(filter(review.is_finished, annotations.photos))
        boxed = {index for index, said in annotations.photos.items() if said.boxes}
        absent = (f"{path}: gone or changed; its boxes stay in the log" for path in review.absent)
        failures = [*review.failures.values(), *absent]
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
            "finishable": progress.images - len(review.failures.keys() - done),
            "unfinished": len(boxed - done),
            "recent": recent,
            "paying": not (searched and recent) or (promising and not dry),
            "failures": failures[:_FAILURES],
            "failed": len(failures),
            "fault": questions.searches.fault and str(questions.searches.fault),
            "fitting": questions.searches.fitting,
            "models": [
                {
                    "label": label,
                    "boxes": taught.annotations.count(label),
                    "problem": taught.problem,
                    "quality": taught.quality and taught.quality._asdict(),
                }
                for label, taught in [*questions.searches.models.items()]
            ],
        }

    def _wanted(self) -> int:
        """How many more boxes must be drawn before there are questions."""
        annotations, first_boxes = self._review.annotations, self._review.questions.first_boxes
        if not first_boxes or annotations.answers:
            return 0
        if all(map(self._review.is_finished, range(len(self.names)))):
            return 0
        return max(first_boxes - max(map(annotations.count, self._review.labels)), 0)

    def _suggest(self) -> None:
        if self._wanted():
            self._varied = varied(self._review.photos, _SUGGESTED)

    def _start(self) -> int | None:
        self._suggesting.join(timeout=0.8)
        return self._first_open(chain(self._varied, range(len(self.names))))

    def _first_open(self, indices: Iterable[int]) -> int | None:
        return next(filter(self._readable, filterfalse(self._review.is_finished, indices)), None)

    def _filtered(self, which: str) -> list[int]:
        review = self._review
        indices = [index for index in range(len(self.names)) if index not in review.failures]
        kinds = dict.fromkeys(indices, "untouched")
        for index, said in review.annotations.photos.items():
            if said.boxes or review.is_finished(index):
                kinds[index] = "finished" if review.is_finished(index) else "unfinished"
        return [index for index in indices if which in ("", "all", kinds[index])]

    def _accepted(self, which: str) -> list[tuple[int, Box]]:
        labels, photos = self._review.labels, self._review.annotations.photos
        wanted = labels[int(which) : int(which) + 1] if which.isdecimal() else labels
        return [(i, box) for i in photos for box in photos[i].boxes if box.label in wanted][::-1]

    def _file(self, index: int) -> Data:
        return {"index": index, "name": self.names[index], "size": self._review.photos.size(index)}

    def _photo(self, index: int) -> Data:
        boxes = [box._asdict() for box in self._review.boxes(index)]
        return self._file(index) | {"boxes": boxes, "finished": self._review.is_finished(index)}

    def _tile(self, index: int) -> Data | None:
        """A photo, with the number of its proposals if one is too likely to finish it unseen."""
        if not self._readable(index):
            return None
        proposals = self._review.proposals(index, WORTH_SHOWING)
        likely = any(each.probability >= _LIKELY for each in proposals)
        return self._photo(index) | {"open": len(proposals) if likely else 0}

    def _box(self, placed: tuple[int, Box]) -> Data:
        index, box = placed
        return box._asdict() | {"photo": self._file(index)}

    def _proposal(self, proposal: Proposal) -> Data:
        review, index = self._review, proposal.index
        undone = next(reversed(review.history.undone.values()), ())
        fixed = [c.box for c in undone if (c.kind, c.image, c.old) == ("yes", index, proposal.box)]
        asked = proposal is review.pending
        return proposal.box._asdict() | {
            "photo": self._file(index),
            "probability": None if math.isnan(proposal.probability) else proposal.probability,
            "likely": proposal.probability >= _LIKELY,
            "asked": asked,
            "fixed": fixed[0]._asdict() if fixed else None,
            "another": asked and bool(review.annotations[index].twins(proposal.box, _TOUCHING)),
        }


def _listing(items: Sequence[Any], page: int, describe: Callable[[Any], Data | None]) -> Data:
    pages = max(math.ceil(len(items) / _PAGE), 1)
    page = min(max(page, 0), pages - 1)
    shown = list(filter(None, map(describe, items[page * _PAGE : (page + 1) * _PAGE])))
    return {"items": shown, "page": page, "pages": pages, "total": len(items)}
