"""The detector that users call."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from bridge.pipeline import Pipeline
from dpm.io import ImageLike, StrPath

if TYPE_CHECKING:
    from bridge.review import Policy, Review


class Detector(Pipeline):
    """Finds objects in images. It can be pickled, and shared between threads.

    Args:
        model: a model, a bundled model's name, a model file or any `dpm.Source`; or several.
            Part models with the same features and levels share the image's pyramid.
        method: a name in `bridge.METHODS`, or a `Method` with options of your own.
        max_detections: the most of each class in one image. None leaves it to the method.
        min_confidence: drop what is less confident; -inf keeps all. None leaves it to the method.
        threads: the most cores to use; None uses all. The result does not depend on it.
        min_size: the longer side, in pixels, of the smallest objects to find. The image is scaled
            up or down to suit.
        max_size: drop candidates whose longer side is greater.
        threshold: candidates score above this, instead of each model's own threshold.
        device: where few-box models run: `"auto"`, `"cpu"`, `"cuda"` or `"mps"`. None leaves
            it to their backbone, which by default takes a GPU if torch has one.

    Attributes:
        labels: the classes that it finds.

    Raises:
        InputError: if a model cannot be read, or an option is out of range.

    Example:
        >>> from matplotlib.cbook import get_sample_data
        >>> photo = get_sample_data("grace_hopper.jpg", asfileobj=False)
        >>> Detector("person", max_detections=1).detect(photo).label.tolist()
        ['person']
    """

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
            images: a path, a Pillow image or an array; several of them; or a folder.
            policy: a name in `bridge.review.POLICIES`, or a `Policy` with options of your own.
                None is `bridge.review.DEFAULT_POLICY`, or `"likeliest"` with several classes.
            budget: the most questions over all images, those in the log included.
            quota: stop once this share, up to 1, is accounted for: of the objects expected, or
                for the thesis's policies of the votes.
            log: a file that every answer is appended to. If it exists, the review resumes.
            lazy: False computes every gain at every step. The questions are the same.
        """
        from bridge.review import DEFAULT_POLICY, teach

        policy = policy or (DEFAULT_POLICY if len(self.labels) == 1 else None)
        limits: dict[str, Any] = {"budget": budget, "quota": quota, "lazy": lazy}
        return teach(images, features=None, model=self, policy=policy, log=log, **limits)
