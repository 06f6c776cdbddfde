"""From an image, through sources of candidates and a method, to detections."""

import copy
import math
from collections.abc import Sequence
from itertools import groupby
from typing import Any, Self

import dpm
from bridge.methods import DEFAULT_METHOD, Method, as_method
from dpm.arguments import check_count, check_number
from dpm.io.files import StrPath
from dpm.io.images import ImageLike

ModelLike = dpm.Model | dpm.Source | StrPath


def as_model(model: ModelLike) -> Any:
    """The model of this name or file, or the model or source itself."""
    return model if isinstance(model, dpm.Model | dpm.Source) else dpm.load_model(model)


class Pipeline:
    """All of `Detector` but its `review`, so that reviews and batches can be built on it."""

    def __init__(
        self,
        model: ModelLike | Sequence[ModelLike] = "person",
        method: str | Method = DEFAULT_METHOD,
        *,
        max_detections: int | None = None,
        min_confidence: float | None = None,
        threads: int | None = None,
        min_size: float | None = None,
        max_size: float | None = None,
        threshold: float | None = None,
    ) -> None:
        given = model if isinstance(model, Sequence) and not isinstance(model, str) else [model]
        if not given:
            raise dpm.InputError("model must be one or more models")
        self.models = tuple(map(as_model, given))
        self.method = as_method(method)
        if max_detections is not None:
            check_count(max_detections, "max_detections", 0)
        if min_confidence is not None:
            check_number(min_confidence, "min_confidence", -math.inf, math.inf)
        self.max_detections = max_detections
        self.min_confidence = min_confidence
        self.threads = threads
        self.sources: list[dpm.Source] = []
        for share_a_pyramid, run in groupby(self.models, lambda each: isinstance(each, dpm.Model)):
            members = list(run)
            self.sources += [dpm.Scanner(members)] if share_a_pyramid else members
        self._configure(threads=threads, min_size=min_size, max_size=max_size, threshold=threshold)
        self.labels = tuple(label for source in self.sources for label in source.labels)

    def with_threads(self, threads: int) -> Self:
        """The same detector, with this many threads for one image."""
        twin = copy.copy(self)
        twin.threads = threads
        twin._configure(threads=threads)
        return twin

    def detect(self, image: ImageLike) -> dpm.Detections:
        """The objects in a path, a Pillow image or an RGB array, most confident first."""
        return self.select(self.score(image))

    def score(
        self, image: ImageLike, *, keep_responses: bool = False, pixels: ImageLike | None = None
    ) -> list[dpm.Scene]:
        """The first half of `detect`. Detectors with the same models can `select` from one pass.

        Args:
            image: a path, a Pillow image or an RGB array.
            keep_responses: pass True if another detector's method `needs_responses`.
            pixels: the image, if you have decoded it already.

        Returns:
            A scene for each of `labels`.
        """
        keep, scenes = keep_responses or self.method.needs_responses, []
        for source in self.sources:
            if source.reads_pixels and pixels is None:
                pixels = dpm.load_image(image)
            scenes += source.scan(pixels if source.reads_pixels else image, keep_responses=keep)
        return scenes

    def select(self, scenes: Sequence[dpm.Scene]) -> dpm.Detections:
        """The second half of `detect`: choose among the candidates of each of `scenes`."""
        return dpm.Detections.merge([self._select(scene) for scene in scenes])

    def _select(self, scene: dpm.Scene) -> dpm.Detections:
        found = self.method.select(scene, self.max_detections)
        least = self.min_confidence
        if least is None:
            least = self.method.min_confidence(scene)
        return found[found.confidence >= least]

    def _configure(self, **settings: float | None) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        self.sources = [source.configured(**given) for source in self.sources]
