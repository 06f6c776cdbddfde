"""From an image to the candidates of one or more models."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Annotated, Any, Self

import numpy as np

from dpm.arguments import ABOVE_ZERO, Checked
from dpm.errors import InputError
from dpm.features import Cells, Geometry, Photo
from dpm.features.base import MAX_PIXELS, Pyramid, map_chains
from dpm.io.images import ImageLike, load_image
from dpm.kernels import kernels
from dpm.model.structure import Model
from dpm.parallel import available_cores
from dpm.scoring.candidates import Placements, Trace, best_first
from dpm.scoring.plan import Plan, plan_for
from dpm.scoring.responses import Responses
from dpm.sources import Scene, Source

# More models in one plan share more transforms, but their tables no longer fit in the cache.
_MODELS_IN_A_PLAN = 4

_SETTINGS = "threads", "min_size", "max_size", "threshold"
_NO_PIXELS = np.zeros((0, 0, 3), np.uint8)


@dataclass(eq=False, kw_only=True)
class Scanner(Source, Checked):
    """Scores models at every position and scale of an image, sharing pyramids where they can.

    Args:
        models: one or more.
        threads: for one image; None uses every core. The result does not depend on it.
        min_size: the longer side, in pixels, of the smallest objects to find. The image is scaled
            up or down to suit. By default only images above 4 megapixels are scaled, to that size.
        max_size: drop candidates whose longer side is greater.
        threshold: keep candidates that score above this, instead of each model's own threshold.
    """

    models: Any = field(kw_only=False)
    threads: Annotated[int, 1] | None = None
    min_size: Annotated[float, ABOVE_ZERO] | None = None
    max_size: Annotated[float, ABOVE_ZERO] | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.models = tuple(self.models) if isinstance(self.models, Sequence) else (self.models,)
        if not self.models or not all(isinstance(model, Model) for model in self.models):
            raise InputError("models must be one or more dpm.Model objects; see dpm.load_model")
        if (least := self.min_size) and self.max_size and least > self.max_size:
            raise InputError(f"min_size ({least}) is greater than max_size ({self.max_size})")
        self.labels = tuple(model.label for model in self.models)

    def configured(self, **settings: Any) -> Self:
        """A scanner of the same models, with some of the settings changed."""
        return replace(self, **settings)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_plans"}

    def scan(self, image: ImageLike, *, keep_responses: bool = False) -> list[Scene]:
        """A scene for each model, with boxes in the image's own pixels."""
        photo = Photo(load_image(image))
        scenes: dict[Any, Scene] = {}
        for plans in self._plans:
            scenes |= self._scan_pyramid(photo, plans, keep_responses)
        for model in self.models:
            if isinstance(model, Source):  # it has a way of its own
                own = model.configured(**{name: getattr(self, name) for name in _SETTINGS})
                (scenes[model],) = own.scan(photo.pixels, keep_responses=keep_responses)
        return [scenes[model] for model in self.models]

    @cached_property
    def _plans(self) -> list[list[Plan]]:
        """The plans of each group of models that can share a pyramid."""
        groups: dict[object, list[Model]] = {}
        for model in dict.fromkeys(m for m in self.models if not isinstance(m, Source)):
            kind = model.features, model.spacing, self._zoom(model, (1, 1))
            groups.setdefault(kind, []).append(model)
        step = _MODELS_IN_A_PLAN
        return [
            [plan_for(*group[i : i + step]) for i in range(0, len(group), step)]
            for group in groups.values()
        ]

    def _zoom(self, model: Model, size: tuple[int, int]) -> float:
        if self.min_size is None:
            return model.features.zoom(size)
        cell = model.cell_size / (2 if model.extra_octave else 1)
        window = max(max(component.size) for component in model.components) * cell
        zoom = window / self.min_size
        if (scaled := max(math.prod(size), 1) * zoom * zoom) > MAX_PIXELS:
            raise InputError(
                f"min_size {self.min_size:g} would scale the image to {scaled / 1e6:,.0f}"
                f" megapixels; the limit is {MAX_PIXELS // 10**6}, so raise min_size"
            )
        return zoom

    def _scan_pyramid(self, photo: Photo, plans: list[Plan], keep: bool) -> dict[Model, Scene]:
        size = photo.pixels.shape[1], photo.pixels.shape[0]
        first = next(iter(plans[0].models))
        geometry = first.geometry(size, self._zoom(first, size))
        # The padding around a long, thin strip would take many times the work of its pixels.
        useful = any(_fits(model, geometry) for plan in plans for model in plan.models)
        levels = first.features.chains(photo if useful else Photo(_NO_PIXELS), geometry)
        kept: dict[int, list[Cells]] = {}
        tables: dict[tuple[Plan, int], kernels.Tables] = {}

        def scan_chain(step: int) -> dict[Model, Trace]:
            cells, traces = levels(step), {}
            for plan in plans:
                scores = plan.score(cells, step, geometry.chains)
                for model, nodes in plan.models.items():
                    traces[model] = nodes.search(scores, self._threshold(model))
                if keep:
                    kept[step], tables[plan, step] = cells, scores
                del scores  # the next plan's can then use the same, cached, memory
            return traces

        chains, scenes = map_chains(scan_chain, geometry, self.threads or available_cores()), {}
        steps = sorted(kept)
        pyramid = keep and Pyramid.from_chains(first.features, geometry, [kept[i] for i in steps])
        for plan in plans:
            for model, nodes in plan.models.items():
                found = best_first(model, geometry, [traces[model] for traces in chains])
                own = [tables[plan, step] for step in steps]
                maps = Responses(model, pyramid, nodes, own) if pyramid else None
                scenes[model] = Scene(self._in_size(found, geometry), self._threshold(model), maps)
        return scenes

    def _threshold(self, model: Model) -> float:
        return model.threshold if self.threshold is None else self.threshold

    def _in_size(self, found: Placements, geometry: Geometry) -> Placements:
        if not _fits(found.model, geometry):
            return found[:0]
        if self.max_size is None:
            return found
        return found[(found.xyxy[:, 2:] - found.xyxy[:, :2]).max(axis=1) <= self.max_size]


def _fits(model: Model, geometry: Geometry) -> bool:
    """Whether the image is large enough to hold an object."""
    height, width = geometry.image_size[::-1] / geometry.sides[: geometry.chains + 1][-1]
    return any(c.size[0] <= height and c.size[1] <= width for c in model.components)
