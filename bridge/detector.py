"""The detector that users call."""

import math
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

import dpm
from bridge.methods import DEFAULT_METHOD, Method, as_method
from dpm.arguments import check_count, check_number
from dpm.io.files import StrPath
from dpm.io.images import ImageLike

if TYPE_CHECKING:
    from bridge.review import Policy, Review

ModelLike = dpm.Model | StrPath


class Detector:
    """Finds objects in images. It can be pickled, and shared between threads.

    Args:
        model: a model, a bundled model's name or a model file; or several, which then share the
            image's pyramid.
        method: a name in `bridge.METHODS`, or a `Method` with options of your own.
        max_detections: the most for each model in one image. None leaves it to the method.
        min_confidence: drop what is less confident; -inf keeps all. None leaves it to the method.
        threads: for one image; None uses every core. The result does not depend on it.
        min_size, max_size, threshold: see `dpm.Scanner`.
    """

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
        self.models = tuple(m if isinstance(m, dpm.Model) else dpm.load_model(m) for m in given)
        self.method = as_method(method)
        if max_detections is not None:
            check_count(max_detections, "max_detections", 0)
        if min_confidence is not None:
            check_number(min_confidence, "min_confidence", -math.inf, math.inf)
        self.max_detections = max_detections
        self.min_confidence = min_confidence
        self.scanner = dpm.Scanner(
            self.models, threads=threads, min_size=min_size, max_size=max_size, threshold=threshold
        )

    def detect(self, image: ImageLike) -> dpm.Detections:
        """The objects in a path, a Pillow image or an RGB array, most confident first."""
        return self.select(self.score(image))

    def review(
        self,
        images: ImageLike | Iterable[ImageLike],
        policy: "str | Policy | None" = None,
        *,
        budget: int | None = None,
        quota: float | None = None,
        log: StrPath | None = None,
        lazy: bool = True,
    ) -> "Review":
        """Find the objects in one image, many, or a folder, by asking yes/no questions.

        Args:
            policy: a name in `bridge.review.POLICIES`, or a `Policy` with options of your own.
                None is `bridge.review.DEFAULT_POLICY`.
            budget: the most questions over all images, those in the log included.
            quota: stop once this share, up to 1, is accounted for: of the objects expected, or
                for the thesis's policies of the votes.
            log: a file that every answer is appended to. If it exists, the review resumes.
            lazy: False computes every gain at every step. The questions are the same.
        """
        from bridge.review.scoring import start_review

        return start_review(self, images, policy, budget=budget, quota=quota, log=log, lazy=lazy)

    def score(self, image: ImageLike, *, keep_responses: bool = False) -> list[dpm.Scene]:
        """The first half of `detect`: a scene for each model.

        Several detectors with the same models can `select` from one scoring pass. Pass
        `keep_responses=True` if any of their methods `needs_responses`.
        """
        keep = keep_responses or self.method.needs_responses
        return self.scanner.scan(image, keep_responses=keep)

    def select(self, scenes: Sequence[dpm.Scene]) -> dpm.Detections:
        """The second half of `detect`: choose among each scene's candidates."""
        return dpm.Detections.merge([self._select(scene) for scene in scenes])

    def _select(self, scene: dpm.Scene) -> dpm.Detections:
        found = self.method.select(scene, self.max_detections)
        least = self.min_confidence
        if least is None:
            least = self.method.min_confidence(scene.candidates.model)
        return found[found.confidence >= least]
