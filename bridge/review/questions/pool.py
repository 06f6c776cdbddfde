"""The open proposals of all images, and the choice among them."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

import dpm
import submod
from bridge.network import sigmoid
from bridge.pipeline import Pipeline
from bridge.review.marks import SAME_OBJECT, Marks, Proposal, corners
from bridge.review.photos import PhotoList
from bridge.review.policies.base import MOST_LISTED
from bridge.review.policies.learning.cues import logit
from bridge.review.questions.corrections import Correction
from bridge.review.questions.scoring import best_picks
from dpm.boxes import Floats, Ints, area, clip, intersection

LEAST_CHANCE = 0.02
"""The questions end when none is this likely to get a "yes"."""

# A taught model's box inside an accepted one is mostly a part of that object. It loses up to so
# many log-odds. A neural detector's is about as often right as any other.
_NESTED = 2.0

_ROW = np.dtype([("xyxy", float, 4), ("odds", float), ("label", np.intp), ("image", np.intp)])
ProposalRows = NDArray[np.void]
"""Proposals, each with its log-odds, its label's number and its image's index."""


def search(detector: Pipeline, image: Any, pixels: Any, numbers: Mapping[str, int]) -> ProposalRows:
    """A detector's proposals in one image, for the labels that have numbers."""
    found = [np.empty(0, _ROW)]
    for scene in detector.score(image, pixels=pixels):
        if scene.candidates.label in numbers:
            picks, chance = best_picks(detector, scene, detector.method)
            rows = np.zeros(len(picks), _ROW)
            rows["xyxy"] = clip(picks.xyxy, scene.candidates.image_size)
            rows["odds"], rows["label"] = logit(chance), numbers[scene.candidates.label]
            found.append(rows[(chance >= LEAST_CHANCE / 4) & (area(rows["xyxy"]) > 0)])
    return np.concatenate(found)


class Pool:
    """Holds what was last found in each image, less what the marks have settled.

    Args:
        taught: Whether models that are being taught make the proposals.

    Attributes:
        best_by_image: The chance of each image's best open proposal, by the models alone.
    """

    def __init__(self, photos: PhotoList, labels: Sequence[str], *, taught: bool) -> None:
        self.best_by_image = np.zeros(len(photos))
        self._photos, self._labels = photos, labels
        self._found: dict[int, ProposalRows] = {}
        self._open: dict[int, bytes] = {}  # joining bytes is far quicker than joining arrays
        self._marks = Marks()
        self._corrections = [Correction.of((), label) for label in labels]
        self._nested = _NESTED * taught

    def put(self, index: int, found: Sequence[ProposalRows]) -> None:
        """Replace an image's proposals by those of these detectors."""
        rows = np.concatenate([np.empty(0, _ROW), *found])
        if len(found) > 1:
            groups = (rows[rows["label"] == label] for label in np.unique(rows["label"]))
            kept = (g[dpm.nms(g["xyxy"], g["odds"], SAME_OBJECT, measure="iou")] for g in groups)
            rows = np.concatenate([rows[:0], *kept])
        rows["image"] = index
        self._found[index] = rows
        self._reopen(index)

    def hear(self, marks: Marks) -> None:
        changed, self._marks = marks.differences(self._marks), marks
        for index in self._found.keys() & changed:
            self._reopen(index)
        self._corrections = [Correction.of(marks.answers, label) for label in self._labels]
        self.__dict__.pop("_table", None)

    def best(self) -> float:
        """The greatest chance of any question; 0 if there is none."""
        return float(self._table[1].max(initial=0))

    def choose(self) -> Proposal | None:
        """The question that is expected to confirm the most."""
        from scipy.sparse import eye_array

        chances = self._table[1]
        if not len(rows := self._ranked(chances > 0)[:MOST_LISTED]):
            return None
        function = submod.StochasticCoverage(eye_array(len(rows), format="csr"), chances[rows])
        return self._proposal(rows[submod.AdaptiveGreedy(function).ask()])

    def likely(self, least: float, index: int | None) -> list[Proposal]:
        table, chances = self._table
        wanted = (chances >= max(least, LEAST_CHANCE)) & (index is None or table["image"] == index)
        return [self._proposal(row) for row in self._ranked(wanted)[:MOST_LISTED]]

    def left(self) -> Floats:
        table, chances = self._table
        return np.bincount(table["image"], chances, len(self._photos)).astype(np.float64)

    @cached_property
    def _table(self) -> tuple[ProposalRows, Floats]:
        table = np.frombuffer(b"".join(self._open[i] for i in sorted(self._open)), _ROW)
        shifts = np.array([correction.odds for correction in self._corrections])
        chances = sigmoid(table["odds"] + shifts[table["label"]])
        return table, chances * (chances >= LEAST_CHANCE)

    def _ranked(self, wanted: NDArray[np.bool_]) -> Ints:
        rows = np.flatnonzero(wanted)
        return rows[np.argsort(-self._table[1][rows], kind="stable")]

    def _reopen(self, index: int) -> None:
        rows = self._found[index]
        if index in self._marks.photos:
            rows, said, settled = rows.copy(), self._marks[index], np.zeros(len(rows), bool)
            for number in np.unique(rows["label"]):
                own, label = rows["label"] == number, self._labels[number]
                settled[own] = said.settled(label, xyxy := rows["xyxy"][own])
                inside = intersection(xyxy, corners(said.boxes, label)).max(axis=1, initial=0)
                rows["odds"][own] -= self._nested * inside / area(xyxy)
            rows = rows[~settled]
        self._open[index] = rows.tobytes()
        self.best_by_image[index] = sigmoid(rows["odds"].max(initial=-np.inf))
        self.__dict__.pop("_table", None)

    def _proposal(self, row: int) -> Proposal:
        (xyxy, _, label, index), chance = self._table[0][row].item(), float(self._table[1][row])
        image, size = self._photos.given[index], self._photos.size(index)
        xyxy = clip(self._corrections[label].moved(xyxy), size)
        return Proposal(image, xyxy, chance, index, size, self._labels[label])
