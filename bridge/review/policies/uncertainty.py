"""Ask what covers the most uncertainty: an answer also tells about the boxes that look alike."""

from dataclasses import dataclass, replace

import numpy as np

import submod
from bridge.review.annotations import SAME_OBJECT
from bridge.review.appearance import describe_boxes
from bridge.review.policies.base import PAYING, BoxQuestion, ScoredImage
from bridge.review.policies.likeliest import Likeliest, LikeliestState, PickShortlist

# The objective holds the likeliest open proposals and the latest answers, so that it stays quick.
_PROPOSALS, _ANSWERS = 300, 150
_LEAST_WEIGHT = 1e-3  # of a proposal that the model is sure of, so that it is asked in the end


@dataclass(frozen=True)
class UncertaintyCoverage(Likeliest):
    """Adaptive greedy on facility location, in the spirit of the thesis's chapter 5.

    An open proposal of probability `p` weighs `p * (1 - p)`. A "yes" covers the proposals that
    look like its box, each by the squared cosine of their appearance features. A "no" covers
    nothing, since a model learns little from it. Probabilities and sides are those of `Likeliest`.
    """

    def shortlist(self, scored: ScoredImage) -> PickShortlist:
        plain = super().shortlist(scored)
        describe = scored.backbone.describe if scored.backbone else describe_boxes
        return replace(plain, appearance=describe(scored.pixels, plain.xyxy).astype(np.float16))

    def start(self, quota: float | None, lazy: bool) -> "UncertaintyState":
        return UncertaintyState()


class UncertaintyState(LikeliestState):
    def urgency(self) -> float:
        """Labels take turns while they have questions that pay."""
        best = super().urgency()
        return best if best < PAYING else 1 + 1 / (1 + len(self.answers))

    def choose(self) -> BoxQuestion | None:
        probabilities = self.open_probabilities()
        if probabilities.max(initial=0) < PAYING:
            return super().choose()
        items = self.ranked(probabilities, probabilities > 0)[:_PROPOSALS].tolist()
        likely = probabilities[items]
        accepted = (self.item_of(a, SAME_OBJECT) for a in self.answers[-_ANSWERS:] if a.accepted)
        told = [item for item in accepted if item is not None]
        vectors = np.array([self._appearance(item) for item in items + told], np.float32)
        vectors -= vectors.mean(axis=0)  # what all proposals share tells none from another
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
        # Even a twin covers a little less than the box's own answer, so every box keeps a gain.
        alike = (vectors @ vectors[: len(items)].T).clip(0, 0.99) ** 2
        np.fill_diagonal(alike, 1)
        function = submod.StochasticCoverage(
            alike,
            np.r_[likely * (likely >= PAYING), np.ones(len(told))],
            weights=likely * (1 - likely) + _LEAST_WEIGHT,
        )
        greedy = submod.AdaptiveGreedy(function)
        for row in range(len(items), len(vectors)):
            greedy.tell(row, True)
        return self.question(items[greedy.ask()], probabilities)

    def _appearance(self, item: int) -> np.ndarray:
        image = self.image_of[item]
        return self.shortlists[image].appearance[item - self.rows[image].start]
