"""The forest as a source: from the leaves that patches reach to hypotheses, and their votes."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Annotated, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dpm.arguments import Checked
from dpm.boxes import Floats, area, clip
from dpm.boxes.nms import nms
from dpm.errors import InputError
from dpm.features import Features, Photo, Pyramid
from dpm.hough import _loops
from dpm.hough.trees import Ints, Trees, cell_boxes, describe, in_cells, in_pixels
from dpm.io.images import ImageLike, load_image
from dpm.sources import Candidates, Scene, Source, VoteMatrix

COST = 0.35
"""Lambda in equation 2.12: what a detection must gain."""

# The Parzen window's sigma, as a share of the box's side.
_WIDTH = 0.18
# How many times better than the background a usual object patch explains its own exact box.
_LEAD = 10
# A patch with under this share of the usual odds does not vote.
_LEAST_ODDS = 0.15
# Added to a box's area in cells, so that a tiny box's few patches count less than many would.
_ADDED_AREA = 20
_CELLS_A_HYPOTHESIS, _HYPOTHESES = 5, (150, 3000)

_TREES = "trees/"


class PatchVotes(NamedTuple):
    """`u_i(h) - u_i(h0)` of 2.12 where positive, a sparse row for each `h`; and the patches."""

    excess: Any
    xyxy: Floats


@dataclass(frozen=True, eq=False, kw_only=True)
class Hypotheses(Candidates):
    """Points of the Hough space. A `score` is the Hough image's height there, by equation 2.10.

    Attributes:
        votes: those for all of an image's hypotheses.
        row: which row of them each of these has.
    """

    votes: PatchVotes
    row: NDArray[np.intp]

    def vote_matrix(self) -> VoteMatrix:
        own = self.votes.excess[self.row]
        return VoteMatrix(own.indptr, own.indices, own.data, self.votes.xyxy, COST)


def odds(share: Any) -> Any:
    """A patch's odds of being on an object. No leaf is trusted to rule out the background."""
    return share / (1.05 - share)


def vote(
    trees: Trees, usual_odds: float, leaves: Ints, cells: Floats, label: str, size: tuple[int, int]
) -> Hypotheses:
    """The hypotheses in an image of `size`, whose `cells` have reached `leaves`, best first."""
    from scipy.sparse import csr_array

    most = int(np.clip(len(cells) // _CELLS_A_HYPOTHESIS, *_HYPOTHESES))
    share = trees.share[leaves].mean(axis=1)
    voting = odds(share) > _LEAST_ODDS * usual_odds
    leaves, cells, share = leaves[voting], cells[voting], share[voting]
    # Each patch proposes the mean of its votes, which spares a grid over four dimensions.
    proposed = clip(in_pixels(trees.mean_offsets(leaves), cells), size)
    xyxy = proposed[nms(proposed, share, 0.8, measure="iou", limit=most)]
    row, voter = _voters_of(xyxy, cells, proposed)
    room = in_cells(np.array([0, 0, *size]), cells).astype(np.float32)
    asked = in_cells(xyxy[row], cells[voter]).astype(np.float32)
    leaf_lists = trees.share, trees.starts, trees.offsets
    probability = _loops.evidence(asked, voter, leaves, room, *leaf_lists, _WIDTH)
    # The papers scale every object to one size. Here a patch of a large one counts less instead.
    weight = 1 / (area(proposed) / area(cells) + _ADDED_AREA)
    score = np.bincount(row, probability * weight[voter], len(xyxy)).astype(float)
    ratio = probability * (_LEAD * odds(share) / (share * usual_odds))[voter]
    row, voter, ratio = (each[ratio > 1] for each in (row, voter, ratio))
    excess = csr_array((np.log(ratio) * weight[voter], (row, voter)), (len(xyxy), len(cells)))
    best = np.argsort(-score, kind="stable")
    votes = PatchVotes(excess, cells)
    return Hypotheses(
        label=label, image_size=size, xyxy=xyxy[best], score=score[best], votes=votes, row=best
    )


def _voters_of(xyxy: Floats, cells: Floats, proposed: Floats) -> tuple[NDArray[np.intp], ...]:
    """`B(x)` in 2.10, as pairs: the cells in each box that vote for roughly its size."""
    order = np.argsort(cells[:, 0] + cells[:, 2], kind="stable")
    x, y = (cells[order, :2] + cells[order, 2:]).T / 2
    areas, lists = area(proposed)[order], []
    for (x1, y1, x2, y2), own in zip(xyxy.tolist(), area(xyxy).tolist(), strict=True):
        at = slice(*x.searchsorted([x1, x2]))
        near = (y1 < y[at]) & (y[at] < y2) & (own / 8 < areas[at]) & (areas[at] < own * 8)
        lists.append(order[at][near])
    rows = np.repeat(np.arange(len(lists)), list(map(len, lists)))
    return rows, np.concatenate([rows[:0], *lists])


@dataclass(frozen=True, eq=False)
class Forest(Source, Checked):
    """A Hough forest for one class. `train_forest` makes one, and it serves wherever a model does.

    Attributes:
        label: the class.
        features: what the trees look at.
        trees: their tests and their leaves.
        usual_odds: how sure a tree typically is of an object's patch in a photo that it has not
            seen. Votes are measured against this.
        provenance: how it was trained.
        min_size: drop candidates whose longer side is less, in pixels.
        max_size: drop those whose longer side is greater.
        threshold: drop those at which the Hough image is no higher.
    """

    label: str
    features: Features
    trees: Trees = field(repr=False)
    usual_odds: Annotated[float, 1e-6, 1e6]
    provenance: Mapping[str, Any] = field(default_factory=dict)
    min_size: Annotated[float, 0] = 0.0
    max_size: Annotated[float, 0, math.inf] = math.inf
    threshold: float = 0.0
    labels: Sequence[str] = field(init=False, default=(), repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_size > self.max_size:
            raise InputError(
                f"min_size ({self.min_size}) is greater than max_size ({self.max_size})"
            )
        object.__setattr__(self, "labels", (self.label,))

    def configured(self, **settings: Any) -> "Forest":
        """The same forest with other `settings`: `min_size`, `max_size` or `threshold`."""
        settings.pop("threads", None)
        return replace(self, **settings)

    def scan(self, image: ImageLike, *, keep_responses: bool = False) -> list[Scene]:
        """The hypotheses in an `image`, with their votes. `keep_responses` changes nothing."""
        pixels = load_image(image)
        size = pixels.shape[1], pixels.shape[0]
        geometry = self.features.voters(size, self.features.zoom(size))
        levels = Pyramid.of(self.features, Photo(pixels), geometry).levels
        leaves = np.vstack([self.trees.leaves(describe(cells)) for cells in levels])
        cells = np.vstack([cell_boxes(geometry, *level) for level in enumerate(levels)])
        found = vote(self.trees, self.usual_odds, leaves, cells, self.label, size)
        longer = (found.xyxy[:, 2:] - found.xyxy[:, :2]).max(axis=1)
        wanted = (
            (found.score > self.threshold) & (self.min_size <= longer) & (longer <= self.max_size)
        )
        return [Scene(found[wanted], self.threshold)]


def forest_arrays(forest: Forest) -> dict[str, Any]:
    """The named arrays of a forest's file, less the format's version and the features."""
    kept = {name: getattr(forest, name) for name in ("label", "usual_odds", "threshold")}
    structure = json.dumps(kept | {"provenance": dict(forest.provenance)})
    trees = {_TREES + each.name: getattr(forest.trees, each.name) for each in fields(Trees)}
    named = {"kind": np.array("hough"), "structure": np.array(structure)}
    return named | trees


def forest_from_arrays(arrays: Mapping[str, Any], features: Features) -> Forest:
    """The inverse of `forest_arrays`."""
    structure = json.loads(arrays["structure"].item())
    return Forest(
        structure["label"],
        features,
        Trees(*(arrays[_TREES + each.name] for each in fields(Trees))),
        structure["usual_odds"],
        dict(structure["provenance"]),
        threshold=structure["threshold"],
    )
