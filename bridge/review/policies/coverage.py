"""Chapter 5: ask whatever is expected to explain the most votes, whichever the answer."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

import dpm
import submod
from bridge.graphs import Merged, VotingWindows, Weighting, WindowGraph
from bridge.review.clusters import cluster_patches, vote_patches
from bridge.review.policies.base import (
    BoxAnswer,
    BoxQuestion,
    Policy,
    PolicyState,
    ScoredImage,
    Shortlist,
)
from dpm.arguments import check_choice, check_number
from dpm.boxes import Floats, Ints, intersection

Equation = Literal["5.10", "5.12R", "5.12", "5.13"]
Granularity = Literal["window", "pixel"]

# Pixels vote in blocks, this many along the longer side, so that a folder's graph stays small.
_LATTICE = 32
_THESIS_HYPOTHESES, _THESIS_OVERLAP = 32, 0.7


@dataclass(frozen=True, eq=False)
class VoteShortlist(Shortlist):
    """An image's graph of `votes`. Each comes from a voting `window`, with a patch and a kind."""

    sigma: Floats
    patches: NDArray[np.float32]
    kinds: Ints
    votes: Any
    window: NDArray[np.int32]


@dataclass(frozen=True)
class VoteCoverage(Policy):
    """Adaptive coverage of one vote graph for the whole folder.

    The hypotheses are the detector's picks. Each one's probability is its prior, and the sum of
    its votes. Clusters reach across images.

    Attributes:
        objective: "5.10", or "5.12R" (5.12 repaired). The printed "5.12" and "5.13" are not
            submodular, so they are never evaluated lazily.
        granularity: whether the voting elements are windows or pixels.
        zeta: the share of a cluster's votes that a "no" leaves.
        max_distance: the greatest cosine distance within a cluster.
    """

    objective: Equation = "5.12R"
    granularity: Granularity = "window"
    zeta: float = 0.9
    max_distance: float = 0.05

    needs_responses = True

    def __post_init__(self) -> None:
        check_choice(self.objective, "objective", Equation)
        check_choice(self.granularity, "granularity", Granularity)
        check_number(self.zeta, "zeta", 0, 1)
        check_number(self.max_distance, "max_distance", 0, 1)

    def shortlist(self, scored: ScoredImage) -> VoteShortlist:
        picks, probability = scored.picks, scored.picks.confidence
        return self._shortlist(scored.scene, picks.index, picks.xyxy, probability, probability)

    def start(self, quota: float | None, lazy: bool) -> "VoteCoverageState":
        return VoteCoverageState(self, quota, lazy)

    def clusters(self, shortlists: list[VoteShortlist]) -> Ints:
        """The cluster of every window of every shortlist."""
        patches = np.concatenate([each.patches for each in shortlists])
        kinds = np.concatenate([each.kinds for each in shortlists])
        return cluster_patches(patches, kinds, self.max_distance)

    def _shortlist(
        self, scene: dpm.Scene, rows: Ints, xyxy: Floats, probability: Floats, mass: Floats
    ) -> VoteShortlist:
        from scipy.sparse import csr_array

        scene = replace(scene, candidates=scene.candidates[rows])
        size = scene.candidates.image_size
        windows = VotingWindows.from_scene(scene, Merged(), Weighting(size_corrected=True))
        scale = mass / np.maximum(np.bincount(windows.owner, windows.weight, len(rows)), 1e-12)
        weight, sigma = windows.weight * scale[windows.owner], windows.sigma
        windows = replace(windows, weight=weight, sigma=np.ones(len(rows)))
        by_window = self.granularity == "window"
        votes, reach = _window_votes(windows) if by_window else _pixel_votes(windows, size)
        source = np.zeros(votes.shape, np.int32)
        for row, (first, last) in enumerate(pairwise(windows.starts)):
            source[row] = first + reach[first:last].argmax(axis=0)
        votes = votes.astype(np.float32)
        graph, window = csr_array(votes[:, votes.any(axis=0)]), source[votes > 0]
        return VoteShortlist(size, xyxy, probability, sigma, *vote_patches(scene), graph, window)


@dataclass(frozen=True)
class ThesisDetector(VoteCoverage):
    """The active detector of the thesis's figure 6.6, for comparison.

    Hypotheses are raw candidates, weighted by their scores, and each has a prior of 1/2. Images
    share no clusters, and compete by gain relative to their own total.
    """

    objective: Equation = "5.13"
    zeta: float = 0.5

    def shortlist(self, scored: ScoredImage) -> VoteShortlist:
        scene, found = scored.scene, scored.scene.candidates
        rows = dpm.nms(
            found.xyxy, found.score, _THESIS_OVERLAP, measure="iou", limit=_THESIS_HYPOTHESES
        )
        margin = found.score[rows] - scene.threshold
        shortlist = self._shortlist(scene, rows, found.xyxy[rows], np.full(len(rows), 0.5), margin)
        return replace(shortlist, votes=shortlist.votes / (shortlist.votes.sum() or 1))

    def clusters(self, shortlists: list[VoteShortlist]) -> Ints:
        apart = [cluster_patches(s.patches, s.kinds, self.max_distance) for s in shortlists]
        return _end_to_end(apart)


class VoteCoverageState(PolicyState[VoteShortlist]):
    """The quota is a share of the graph's weight."""

    def __init__(self, policy: VoteCoverage, quota: float | None, lazy: bool) -> None:
        super().__init__()
        self._policy, self.quota, self._lazy = policy, quota, None if lazy else False
        self._function: submod.ActiveCoverage | None = None
        self._greedy: submod.AdaptiveGreedy | None = None
        self._relayed = 0  # answers
        self._skipped: list[int] = []

    def add(self, shortlists: Mapping[int, VoteShortlist]) -> None:
        super().add(shortlists)
        self._function = self._greedy = None

    def keep(self, items: NDArray[np.bool_]) -> None:
        super().keep(items)
        self._function = self._greedy = None

    def withdraw(self) -> BoxAnswer:
        self._greedy = None
        return super().withdraw()

    def choose(self) -> BoxQuestion | None:
        if not (probabilities := self.open_probabilities()).any():
            return None
        if self._greedy is None or probabilities[self._skipped].any():
            self._greedy, self._relayed, self._skipped = self.new_greedy(), 0, []
        greedy, told = self._greedy, set(self._greedy.answers)
        for answer in self.answers[self._relayed :]:
            item = self.item_of(answer)
            if answer.accepted is not None and item is not None and item not in told:
                greedy.tell(item, answer.accepted)
                told.add(item)
        self._relayed = len(self.answers)
        while (item := greedy.ask()) is not None and not probabilities[item]:
            greedy.skip(item)
            self._skipped.append(item)
        return None if item is None else self.question(item, probabilities)

    def new_greedy(self) -> submod.AdaptiveGreedy:
        if self._function is None:
            self._function = self._objective()
        quota = None if self.quota is None else self.quota * self._function.total
        return submod.AdaptiveGreedy(self._function, quota=quota, lazy=self._lazy)

    def _objective(self) -> submod.ActiveCoverage:
        from scipy.sparse import block_diag, csr_array

        policy, shortlists = self._policy, list(self.shortlists.values())
        votes = csr_array(block_diag([each.votes for each in shortlists]))
        windows = _end_to_end([s.window for s in shortlists], [len(s.kinds) for s in shortlists])
        clusters = policy.clusters(shortlists)[windows] + 1
        sigma = np.concatenate([each.sigma for each in shortlists])
        return submod.ActiveCoverage(
            votes,
            csr_array((clusters, votes.indices, votes.indptr), votes.shape),
            objective=policy.objective,
            zeta=policy.zeta,
            sigma=sigma if policy.objective.startswith("5.12") else None,
            # Only if a "no" explains its own votes in full is every quota within reach.
            own=self.quota is not None and policy.objective in ("5.10", "5.12R"),
            probabilities=self.probabilities(),
        )


def _window_votes(windows: VotingWindows) -> tuple[Floats, Floats]:
    """Votes by hypothesis and element, and how much each window has to do with each element."""
    votes = WindowGraph(windows).explicit().matrix.to_scipy().toarray()
    same_layer = windows.is_part[:, None] == windows.is_part
    return votes, intersection(windows.xyxy, windows.xyxy) * same_layer


def _pixel_votes(windows: VotingWindows, size: tuple[int, int]) -> tuple[Floats, Floats]:
    """The same for blocks of pixels, with roots and parts in two copies of the image."""
    side = max(size) / _LATTICE
    corners = np.indices([math.ceil(length / side) for length in size]).reshape(2, -1).T * side
    shared = intersection(windows.xyxy, np.hstack([corners, corners + side]))
    shared *= (windows.weight / np.maximum(shared.sum(axis=1), 1e-12))[:, None]
    reach = np.hstack([shared * ~windows.is_part[:, None], shared * windows.is_part[:, None]])
    return np.add.reduceat(reach, windows.starts[:-1]), reach


def _end_to_end(numbers: list[NDArray], counts: list[int] | None = None) -> Ints:
    """Numberings that each start from 0, joined so that none share a number."""
    counts = counts or [each.max(initial=-1) + 1 for each in numbers]
    offsets = np.cumsum([0, *counts[:-1]])
    return np.concatenate([each + offset for each, offset in zip(numbers, offsets, strict=True)])
