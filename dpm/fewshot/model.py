"""A detector from a few boxes, and how it scans an image of any size."""

import math
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dpm.arguments import check_count, check_number, check_type
from dpm.boxes import area
from dpm.boxes.nms import nms
from dpm.errors import InputError
from dpm.fewshot.backbone import PATCH, PATCHES, grid_of
from dpm.fewshot.candidates import Windows, find_votes, find_windows, joined
from dpm.fewshot.channels import ClassFeatures
from dpm.fewshot.dinov2 import Dinov2
from dpm.fewshot.views import Region, View, blocks
from dpm.io.images import ImageLike, load_image
from dpm.model.structure import Model
from dpm.parallel import parallel_map
from dpm.scoring.responses import Responses
from dpm.scoring.scanner import Scanner
from dpm.sources import Scene, Source

_ALIKE_ZOOMS = 1.7  # a model finds objects that are this much larger or smaller than it expects
_PROBE = 32  # patches along a side of the region in which two zooms are compared

# Too fine a zoom costs time, and too coarse a one loses objects: it must be this much likelier.
_COARSE_LOG_ODDS = 2
_WIDE_SPREAD = 0.5  # of log sides; a class that varies more would hardly ever get the coarse zoom
_MOST_PATCHES = 20_000_000  # in an image; hours on a CPU


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class FewShotModel(Model, Source):
    """A detector for one class on a backbone's patches. `dpm.train` and `dpm.fit` make these.

    Its closed-form part is a `Model` with one root filter, and `Model` explains the fields that it
    inherits: `label`, `filters`, `components`, `threshold`, `cell_size`, `interval`, `padding`,
    `part_padding`, `extra_octave`, `max_displacement`, `components_compete`,
    `clip_before_suppression`, `calibration` and `provenance`.

    Attributes:
        features: the class's channels, and the backbone.
        pixel_zoom: by how much the training photos were scaled. A larger or smaller image is
            scanned at this zoom if its objects turn out to have kept their size in pixels.
        head: the weights of the trained head; empty if there is none.
    """

    features: ClassFeatures
    pixel_zoom: float | None = None
    head: Mapping[str, NDArray[Any]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        check_type(self.features, "features", ClassFeatures)
        check_count(self.interval, "interval", 1, 8)
        if any(part.finer for rule in self.rules() for part in rule.parts):
            raise InputError("a backbone's features have no finer level for parts")
        if self.pixel_zoom is not None:
            check_number(self.pixel_zoom, "pixel_zoom", 1e-3, 1e4)
        if self.head and not isinstance(self.features.backbone, Dinov2):
            raise InputError("a trained head needs the backbone dpm.Dinov2")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_head"}

    @property
    def labels(self) -> Sequence[str]:  # type: ignore[override]
        """Its one `label`."""
        return (self.label,)

    def scan(self, image: ImageLike, *, keep_responses: bool = False) -> list[Scene]:
        """The candidates in an `image`. With `keep_responses`, it is scanned in one piece."""
        return self.configured().scan(image, keep_responses=keep_responses)

    def configured(self, **settings: Any) -> "FewShotScanner":
        """A scanner of this model, with some of the `settings` of `Scanner`."""
        return FewShotScanner(self, **settings)

    def find(self, view: View, threshold: float | None = None) -> tuple[Windows, Responses]:
        """The candidates in one `view` that score above `threshold`, and the root's maps."""
        found, maps = find_windows(self, view, self.threshold if threshold is None else threshold)
        if self.head:
            found = replace(found, head_votes=find_votes(self._head, view, self.label))
        return found, maps

    @cached_property
    def _head(self) -> Any:
        assert isinstance(self.features.backbone, Dinov2)
        device = self.features.backbone.network.device  # first, as it says if torch is missing
        from dpm.fewshot.head import Head

        return Head.from_arrays(self.head).to(device)


class FewShotScanner(Scanner):
    """Scans with few-box models. Those with the same backbone and zoom share the network's pass.

    The arguments are those of `Scanner`. Without a `min_size`, each model finds its own zoom.
    """

    models: tuple[FewShotModel, ...]

    def scan(self, image: ImageLike, *, keep_responses: bool = False) -> list[Scene]:
        """A scene for each model, with boxes in the `image`'s own pixels."""
        pixels, by_network = load_image(image), defaultdict(list)
        scenes: dict[FewShotModel, Scene] = {}
        for model in dict.fromkeys(self.models):
            by_network[model.features.backbone.function, model.features.tiling].append(model)
        for models in by_network.values():
            scenes |= self._scan_with(models, pixels, keep_responses)
        return [scenes[model] for model in self.models]

    def _scan_with(
        self, models: list[FewShotModel], pixels: NDArray[np.uint8], keep: bool
    ) -> dict[FewShotModel, Scene]:
        from tqdm import tqdm

        size, features = pixels.shape[1::-1], models[0].features
        view = partial(
            View,
            pixels,
            backbone=features.backbone,
            tiling=features.tiling,
            all_layers=any(model.head for model in models),
        )
        whole = cache(partial(view, (0, 0, *size)))
        by_zoom, scenes = defaultdict(list), {}
        for model in models:
            by_zoom[self._choose_zoom(model, size, whole, view)].append(model)
        for zoom, alike in by_zoom.items():
            regions = _regions(alike, size, zoom, keep)
            parts, responses = defaultdict(list), {}
            quiet = len(regions) == 1 or None  # None shows the bar on a terminal
            for region, core in tqdm(regions, "Large image", leave=False, disable=quiet):
                block = whole(zoom) if len(regions) == 1 else view(region, zoom)
                find = partial(FewShotModel.find, view=block, threshold=self.threshold)
                results = parallel_map(find, alike, workers=self.threads)
                for model, (found, maps) in zip(alike, results, strict=True):
                    # An object on a seam belongs to the block that holds its centre.
                    if len(regions) > 1 or self.max_size:
                        found = found.within(core, self.max_size or math.inf)
                    parts[model].append(found)
                    responses[model] = maps if keep else None
            for model in alike:
                scenes[model] = Scene(
                    joined(parts[model]), self._threshold(model), responses[model]
                )
        return scenes

    def _choose_zoom(
        self,
        model: FewShotModel,
        size: tuple[int, int],
        whole: Callable[[float], View],
        view: Callable[[Region, float], View],
    ) -> float:
        """Objects may have kept their share of the photo, or their size in pixels."""
        if self.min_size:
            return model.features.least_side() / self.min_size
        by_share = model.features.zoom(size)
        ratio = (model.pixel_zoom or by_share) / by_share
        if 1 / _ALIKE_ZOOMS < ratio < _ALIKE_ZOOMS:
            return by_share
        by_pixels = by_share * 2 ** (round(3 * math.log2(ratio)) / 3)  # classes share these steps
        coarse, fine = sorted((by_share, by_pixels))
        afar, _ = find_windows(model, whole(coarse), model.threshold)
        region = _around_the_best(afar, _PROBE * PATCH / fine)
        probe = whole(fine) if region == (0, 0, *size) else view(region, fine)
        near, _ = find_windows(model, probe, model.threshold)
        if (side := _log_side(afar.within(np.array(region)), near)) is None:
            return fine
        # Scores hardly tell the zooms apart, but the size of what is found at either does.
        (usual, _), (spread, _) = model.features.similarity.size
        misfit = (side - usual + np.log([coarse / PATCH, fine / PATCH])) / min(spread, _WIDE_SPREAD)
        return coarse if (misfit[1] ** 2 - misfit[0] ** 2) / 2 > _COARSE_LOG_ODDS else fine


def _log_side(*views: Windows) -> float | None:
    """The logarithm of the side of the surest objects in some `views`; None if there is none."""
    best = [each[nms(each.xyxy[:3000], each.score[:3000], 0.3)[:10]] for each in views]
    scores = np.concatenate([each.score for each in best])
    if not (scores > 0).any():
        return None
    areas = np.concatenate([area(each.xyxy) for each in best])
    return float(np.average(np.log1p(areas) / 2, weights=np.exp(3 * scores)))


def _around_the_best(found: Windows, side: float) -> Region:
    """A square of this `side` around the best candidate, as far as the image allows."""
    size = np.array(found.image_size)
    centre = (found.xyxy[0, :2] + found.xyxy[0, 2:]) / 2 if len(found) else size / 2
    sides = np.minimum(math.ceil(side), size)
    corner = np.clip(centre - sides / 2, 0, size - sides).astype(int)
    return (*corner.tolist(), *(corner + sides).tolist())


def _regions(
    models: Sequence[FewShotModel], size: tuple[int, int], zoom: float, in_one_piece: bool
) -> list[Any]:
    """The blocks of an image. One that has no more patches than a training photo is not cut."""
    patches = math.prod(grid_of(size, zoom))
    if patches > _MOST_PATCHES:
        raise InputError(
            f"at a zoom of {zoom:.3g} the image has {patches:,} patches, and the limit is "
            f"{_MOST_PATCHES:,}; raise min_size"
        )
    usual = 1.2 * PATCHES * max(model.features.detail for model in models) ** 2
    margin = max(model.features.reach() for model in models)
    return blocks(size, zoom, patches if in_one_piece else round(usual), margin)
