"""The forest as a source of candidates."""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from dpm.arguments import check_number, check_type
from dpm.errors import InputError
from dpm.features import Features, Photo, Pyramid
from dpm.hough.trees import Trees, cell_boxes, describe
from dpm.hough.votes import vote
from dpm.io.images import ImageLike, load_image
from dpm.sources import Scene, Source

_TREES = "trees/"


@dataclass(frozen=True, eq=False)
class Forest(Source):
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
    usual_odds: float
    provenance: Mapping[str, Any] = field(default_factory=dict)
    min_size: float = 0.0
    max_size: float = math.inf
    threshold: float = 0.0
    labels: Sequence[str] = field(init=False, default=(), repr=False)

    def __post_init__(self) -> None:
        check_type(self.label, "label", str)
        check_number(self.usual_odds, "usual_odds", 1e-6, 1e6)
        check_number(self.threshold, "threshold")
        check_number(self.min_size, "min_size", 0)
        check_number(self.max_size, "max_size", 0, math.inf)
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
