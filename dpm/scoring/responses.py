"""A model's response maps over a whole pyramid."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpm.arguments import check_count, check_number
from dpm.boxes import Floats, as_floats
from dpm.errors import InputError
from dpm.features import Photo
from dpm.features.base import Pyramid, map_chains
from dpm.io.images import ImageLike, load_image
from dpm.kernels import kernels
from dpm.model.structure import Deformation, Model
from dpm.scoring.candidates import Placements, as_candidates, best_first
from dpm.scoring.plan import Nodes, plan_for


class ScoreMap(NamedTuple):
    """`values[i, j]` is the score of top-left cell `(origin[0] + i, origin[1] + j)`.

    The values are a read-only view, and minus infinity where there is no placement.
    """

    values: NDArray[np.float32]
    origin: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Responses:
    """Every filter's and every component's scores at every level. See `compute_responses`.

    Attributes:
        model: what was scored.
        pyramid: what it was scored on.
        nodes: the model as the kernels read it.
        chains: the kernels' tables, which the methods read.
    """

    model: Model
    pyramid: Pyramid
    nodes: Nodes
    chains: list[kernels.Tables]

    def filter(self, index: int, level: int) -> ScoreMap | None:
        """The responses of `model.filters[index]`; None if no rule reads it at this level."""
        check_count(index, "index", 0, len(self.model.filters) - 1)
        return self._map(self.nodes.filters[index], level)

    def component(self, index: int, level: int) -> ScoreMap | None:
        """The scores of `model.components[index]`; None if it cannot lie at this level."""
        check_count(index, "index", 0, len(self.model.components) - 1)
        return self._map(self.nodes.components[index : index + 1], level)

    def windows(self, component: int, level: int, cells: ArrayLike) -> Floats:
        """The windows, in pixels, of a component whose top-left is at each of `cells`."""
        return self.pyramid.geometry.boxes(level, cells, self.model.components[component].size)

    def candidates(self, threshold: float | None = None) -> Placements:
        """All placements that score above `threshold` (by default the model's), best first."""
        least = self.model.threshold if threshold is None else threshold
        check_number(least, "threshold", -math.inf, math.inf)
        traces = [self.nodes.search(tables, least) for tables in self.chains]
        return best_first(self.model, self.pyramid.geometry, traces)

    def trace(self, component: ArrayLike, level: ArrayLike, cell: ArrayLike) -> Placements:
        """The candidates at the given places, in the given order, whatever they score."""
        cells = np.asarray(cell).reshape(-1, 2)
        places = np.column_stack(np.broadcast_arrays(component, level, *cells.T)).astype(np.int32)
        steps = places[:, 1] % len(self.chains)
        traces = [self.nodes.trace(t, places[steps == i]) for i, t in enumerate(self.chains)]
        order = np.argsort(np.argsort(steps, kind="stable"))
        return as_candidates(self.model, self.pyramid.geometry, traces, order)

    def _map(self, nodes: Iterable[int], level: int) -> ScoreMap | None:
        check_count(level, "level", 0, len(self.pyramid.levels) - 1)
        octave, step = divmod(level, len(self.chains))
        tables = [table for node in nodes if (table := self.chains[step].table(node, octave))]
        if len(tables) > 1:  # a filter that is read with several paddings
            tables.sort(key=lambda table: -table[0].size)
        return ScoreMap(*tables[0]) if tables else None


def build_pyramid(image: ImageLike, model: Model, *, threads: int = 1) -> Pyramid:
    """An image's features at every scale that a model is scored at.

    Args:
        image: a path, a Pillow image or an RGB array.
        model: says which features, and which scales.
        threads: how many to use. The result does not depend on it.
    """
    pixels = load_image(image)
    geometry = model.geometry((pixels.shape[1], pixels.shape[0]))
    return Pyramid.of(model.features, Photo(pixels), geometry, threads)


def compute_responses(model: Model, pyramid: Pyramid, *, threads: int = 1) -> Responses:
    """Score a model everywhere. To get only the candidates, `Scanner` is quicker.

    Args:
        model: what to score.
        pyramid: from `build_pyramid`.
        threads: how many to use. The result does not depend on it.

    Returns:
        The maps, which take about 200 bytes a pixel.

    Raises:
        InputError: if the pyramid is not the kind that the model reads.
    """
    geometry, plan = pyramid.geometry, plan_for(model)
    if (pyramid.features, geometry.spacing) != (model.features, model.spacing):
        raise InputError(
            "the pyramid was built for another cell size, interval, first octave or features"
        )
    count = geometry.chains
    chains = map_chains(lambda i: plan.score(pyramid.levels[i::count], i, count), geometry, threads)
    return Responses(model, pyramid, plan.models[model], chains)


def distance_transform(
    scores: ArrayLike, deformation: Deformation, max_displacement: int | None = None
) -> NDArray[np.float32]:
    """For each anchor, the best score that a part can reach, less what it pays.

    Args:
        scores: a 2-D map of the part's responses.
        deformation: what moving costs.
        max_displacement: how many cells it may move along each axis; None for no limit.

    Returns:
        A map of the same shape.

    Example:
        >>> distance_transform([[0, 5, 0]], Deformation(1, 0, 1, 0)).tolist()
        [[4.0, 5.0, 4.0]]
    """
    values = np.asarray(scores, dtype=np.float32, order="C")
    if values.ndim != 2 or not (values < np.inf).all():
        raise InputError("scores must be a 2-D array without NaN or positive infinity")
    if max_displacement is not None:
        check_count(max_displacement, "max_displacement", 0, 2**30)
    limit = -1 if max_displacement is None else max_displacement
    cost = Deformation(*as_floats(deformation, "deformation"))
    return kernels.distance_transform(values, cost, limit)
