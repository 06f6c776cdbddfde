"""From an image, through sources of candidates and a method, to detections."""

import copy
import math
import sys
from collections import deque
from collections.abc import Iterable, Iterator, Sequence, Sized
from functools import partial
from itertools import groupby
from typing import Any, Self, overload

import numpy as np
from numpy.typing import ArrayLike

import dpm
from bridge.competition import compete
from bridge.methods import DEFAULT_METHOD, Method, as_method
from dpm import Frame, Video
from dpm.arguments import check_count, check_number
from dpm.boxes import Floats, as_floats, clip
from dpm.fewshot import Device, FewShotScanner, on_device
from dpm.io import ImageLike, StrPath, is_one_image
from dpm.parallel import threads_per_image
from dpm.storage import model_files

ModelLike = dpm.Model | dpm.Source | StrPath
Region = ArrayLike
"""A box `x1 y1 x2 y2` in an image's pixels."""


def check_region(region: Region | None) -> Floats | None:
    """The region as an array, or an error if it is not a box with an area."""
    if region is None:
        return None
    box = as_floats(region, "region")
    if box.shape != (4,) or (box[2:] - box[:2] < 1).any() or box.max() <= 1:
        raise dpm.InputError(f"region must be x1 y1 x2 y2 in pixels, not {box.tolist()}")
    return box


def as_model(model: ModelLike) -> Any:
    """The model of this name or file, or the model or source itself."""
    return model if isinstance(model, dpm.Model | dpm.Source) else dpm.load_model(model)


def _in_folder(model: ModelLike) -> Sequence[ModelLike]:
    return [model] if isinstance(model, dpm.Model | dpm.Source) else model_files(model)


def _scanner_for(model: ModelLike) -> type[dpm.Scanner] | None:
    """What lets models of this kind share their work on an image."""
    if isinstance(model, dpm.FewShotModel):
        return FewShotScanner
    return dpm.Scanner if isinstance(model, dpm.Model) else None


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
        device: Device | None = None,
    ) -> None:
        given = model if isinstance(model, Sequence) and not isinstance(model, str) else [model]
        if not given:
            raise dpm.InputError("model must be one or more models")
        self.models = tuple(as_model(each) for one in given for each in _in_folder(one))
        if device is not None:
            self.models = tuple(on_device(model, device) for model in self.models)
        self.method = as_method(method)
        if max_detections is not None:
            check_count(max_detections, "max_detections", 0)
        if min_confidence is not None:
            check_number(min_confidence, "min_confidence", -math.inf, math.inf)
        self.max_detections = max_detections
        self.min_confidence = min_confidence
        self.threads = threads
        self.sources: list[dpm.Source] = []
        for scanner, run in groupby(self.models, _scanner_for):
            members = list(run)
            self.sources += [scanner(members)] if scanner else members
        self._configure(threads=threads, min_size=min_size, max_size=max_size, threshold=threshold)
        self.labels = tuple(label for source in self.sources for label in source.labels)

    def with_threads(self, threads: int) -> Self:
        """The same detector, with this many threads for one image."""
        twin = copy.copy(self)
        twin.threads = threads
        twin._configure(threads=threads)
        return twin

    @overload
    def detect(self, image: list[Any] | Iterator[Any], *, region: Region | None = None) -> Any: ...
    @overload
    def detect(self, image: ImageLike, *, region: Region | None = None) -> dpm.Detections: ...
    def detect(self, image: Any, *, region: Region | None = None) -> Any:
        """Find the objects in an image, or in each of many.

        Args:
            image: a path, the bytes of an image file, a Pillow image or an RGB array. Or many of
                them, in a list, any other iterable or a 4-D array, which then share the cores.
            region: search only this box, `x1 y1 x2 y2`. Time falls with its area, and boxes are
                still in the pixels of the whole image.

        Returns:
            The detections, most confident first. For many images, a list with those of each.

        Raises:
            InputError: if an image cannot be read, or the region lies outside it.
        """
        if is_one_image(image):
            return self._detect_one(image, region)
        return list(self._map(image, region, None, None))

    def detect_video(
        self, path: StrPath, *, every: int = 1, region: Region | None = None
    ) -> Iterator[tuple[Frame, dpm.Detections]]:
        """Find the objects in a video, on all cores and in constant memory.

        Args:
            path: the video file. It needs the `video` extra.
            every: take only frames 1, 1 + `every`, 1 + 2 * `every` and so on.
            region: as for `detect`.

        Yields:
            Each `dpm.Frame` with its detections, in order.

        Raises:
            InputError: if the file is damaged, after all frames before the damage.
        """
        return self.detect_frames(Video(path).frames(every), region=region)

    def detect_frames(
        self,
        frames: Iterable[Frame],
        *,
        region: Region | None = None,
        workers: int | None = None,
        scheduler: str | None = None,
    ) -> Iterator[tuple[Frame, dpm.Detections]]:
        """`detect_video` on any `frames`. `workers` and `scheduler` are `dpm.parallel_map`'s."""
        waiting: deque[Frame] = deque()

        def pixels() -> Iterator[ImageLike]:
            for frame in frames:
                waiting.append(frame)
                yield frame.pixels

        return (
            (waiting.popleft(), each) for each in self._map(pixels(), region, workers, scheduler)
        )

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
        found = [self.method.select(scene, self.max_detections) for scene in scenes]
        competing = [s.candidates.competes and self.method.gives_probabilities(s) for s in scenes]
        shown = []
        for each, scene in zip(compete(found, competing), scenes, strict=True):
            least = self.min_confidence
            least = self.method.min_confidence(scene) if least is None else least
            shown.append(each[each.confidence >= least])
        return dpm.Detections.merge(shown).among(self.labels)

    def _detect_one(self, image: ImageLike, region: Region | None = None) -> dpm.Detections:
        if (box := check_region(region)) is None:
            return self.select(self.score(image))
        if not all(source.reads_pixels for source in self.sources):  # there is nothing to crop
            found = self._detect_one(image)
            centres = (found.xyxy[:, :2] + found.xyxy[:, 2:]) / 2
            return found[((box[:2] <= centres) & (centres < box[2:])).all(axis=1)]
        whole = dpm.load_image(image)
        height, width, _ = whole.shape
        x1, y1, x2, y2 = np.rint(clip(box, (width, height))).astype(int)
        if x1 == x2 or y1 == y2:
            raise dpm.InputError(f"`region` lies outside the image of {width} x {height} pixels")
        return self._detect_one(whole[y1:y2, x1:x2]).moved(x1, y1)

    def _map(
        self,
        images: Iterable[Any],
        region: Region | None,
        workers: int | None,
        scheduler: str | None,
    ) -> Iterator[dpm.Detections]:
        cores = workers or (None if scheduler else self.threads)
        count = len(images) if isinstance(images, Sized) else sys.maxsize
        each = self.with_threads(threads_per_image(count, cores, scheduler))
        work = partial(each._detect_one, region=check_region(region))
        return dpm.parallel_map(work, images, workers=cores, scheduler=scheduler)

    def _configure(self, **settings: float | None) -> None:
        given = {name: value for name, value in settings.items() if value is not None}
        self.sources = [source.configured(**given) for source in self.sources]
