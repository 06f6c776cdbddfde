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
from dpm.kernels import kernels
from dpm.model.structure import Deformation, Model
from dpm.scoring.candidates import Candidates
from dpm.scoring.plan import Plan, plan_for
from dpm.scoring.pyramid import Geometry, Pyramid, map_chains
from dpm.scoring.tracing import as_candidates, best_first, cell_boxes


class ScoreMap(NamedTuple):
    """`values[i, j]` is the score of top-left cell `(origin[0] + i, origin[1] + j)`.

    The values are a read-only view, and minus infinity where there is no placement.
    """

    values: NDArray[np.float32]
    origin: tuple[int, int]


@dataclass(frozen=True, eq=False)
class Responses:
    """Every filter's and every component's scores at every level. See `compute_responses`."""

    model: Model
    pyramid: Pyramid
    _plan: Plan
    _chains: list[kernels.Tables]

    def filter(self, index: int, level: int) -> ScoreMap | None:
        """The responses of `model.filters[index]`; None if no rule reads it at this level."""
        check_count(index, "index", 0, len(self.model.filters) - 1)
        return self._map(self._plan.layouts[self.model].filters[index], level)

    def component(self, index: int, level: int) -> ScoreMap | None:
        """The scores of `model.components[index]`; None if it cannot lie at this level."""
        check_count(index, "index", 0, len(self.model.components) - 1)
        return self._map(self._plan.layouts[self.model].components[index : index + 1], level)

    def windows(self, component: int, level: int, cells: ArrayLike) -> Floats:
        """The windows, in pixels, of a component whose top-left is at each of `cells`."""
        side = self.pyramid.geometry.pixels_per_cell[level]
        return cell_boxes(np.asarray(cells), np.array(self.model.components[component].size), side)

    def candidates(self, threshold: float | None = None) -> Candidates:
        """All placements that score above `threshold` (by default the model's), best first."""
        layout = self._plan.layouts[self.model]
        least = self.model.threshold if threshold is None else threshold
        check_number(least, "threshold", -math.inf, math.inf)
        traces = [layout.search(tables, least) for tables in self._chains]
        return best_first(self.model, self.pyramid.geometry, traces)

    def trace(self, component: ArrayLike, level: ArrayLike, cell: ArrayLike) -> Candidates:
        """The candidates at the given places, in the given order, whatever they score."""
        cells = np.asarray(cell).reshape(-1, 2)
        places = np.column_stack(np.broadcast_arrays(component, level, *cells.T)).astype(np.int32)
        layout, interval = self._plan.layouts[self.model], self.model.interval
        steps = places[:, 1] % interval
        traces = [layout.trace(t, places[steps == step]) for step, t in enumerate(self._chains)]
        order = np.argsort(np.argsort(steps, kind="stable"))
        return as_candidates(self.model, self.pyramid.geometry, traces, order)

    def _map(self, nodes: Iterable[int], level: int) -> ScoreMap | None:
        check_count(level, "level", 0, len(self.pyramid.levels) - 1)
        octave, step = divmod(level, self.model.interval)
        tables = (self._chains[step].table(node, octave) for node in nodes)
        maps = [ScoreMap(*table) for table in tables if table is not None]
        return max(maps, key=lambda each: each.values.size, default=None)


def compute_responses(model: Model, pyramid: Pyramid, *, threads: int = 1) -> Responses:
    """Score `model` everywhere in a pyramid from `build_pyramid`.

    The maps take about 200 bytes a pixel. To get only the candidates, `Scanner` is quicker.
    """
    geometry = pyramid.geometry
    if geometry != Geometry.of(model, geometry.image_size, geometry.zoom):
        raise InputError("the pyramid was built for another cell size, interval or first octave")
    plan = plan_for(model)
    chains = map_chains(
        lambda step: plan.score(pyramid.levels[step :: model.interval], step), geometry, threads
    )
    return Responses(model, pyramid, plan, chains)


def distance_transform(
    scores: ArrayLike, deformation: Deformation, max_displacement: int | None = None
) -> NDArray[np.float32]:
    """For each anchor in a 2-D map, the best score that a part can reach, less what it pays."""
    values = np.asarray(scores, dtype=np.float32, order="C")
    if values.ndim != 2 or not (values < np.inf).all():
        raise InputError("scores must be a 2-D array without NaN or positive infinity")
    if max_displacement is not None:
        check_count(max_displacement, "max_displacement", 0, 2**30)
    limit = -1 if max_displacement is None else max_displacement
    cost = Deformation(*as_floats(deformation, "deformation"))
    return kernels.distance_transform(values, cost, limit)
