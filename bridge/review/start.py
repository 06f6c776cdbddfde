"""The ways to open a review."""

import importlib.util
from collections.abc import Callable, Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

import dpm
from bridge.pipeline import Pipeline
from bridge.review.marks import Box, Change
from bridge.review.photos import PhotoList, list_images
from bridge.review.policies import DEFAULT_POLICY, as_policy
from bridge.review.policies.base import Policy, Shortlist
from bridge.review.questions.fixed import FixedQuestions
from bridge.review.questions.live import LiveQuestions
from bridge.review.questions.scoring import ImageScorer
from bridge.review.session import Review
from bridge.review.teacher import Teacher
from dpm.arguments import check_count
from dpm.boxes import area, clip
from dpm.datasets import ANY_LABEL
from dpm.errors import some
from dpm.io import StrPath

FEATURES = ("dinov2", "hog")


def teach(
    images: Any,
    label: str | Iterable[str] | None = None,
    *,
    log: StrPath | None = None,
    features: Any = "dinov2",
    model: Any = None,
    dataset: dpm.Dataset | None = None,
    budget: int | None = None,
    quota: float | None = None,
    threads: int | None = None,
    background: bool = True,
) -> Review:
    """Label images from nothing, with a detector that learns while you work.

    Draw a few boxes with `add`. A model is fitted in the background, `ask` proposes more boxes,
    and the model is refitted as the answers come. Leave with `export` and `model`.

    Args:
        images: A path, a Pillow image or an array; several of them; or a folder.
        label: The class to mark, or several. By default those of `model`, `dataset` or `log`.
        log: A file that every edit is appended to. If it exists, the review resumes.
        features: What the model is fitted on: "dinov2", which needs the `neural` extra, "hog",
            or a `dpm.Backbone`. With None nothing is fitted, and only `model` proposes.
        model: A `Detector`, or anything that one takes, whose proposals join the questions.
        dataset: Boxes to start from. Its images join the review. Those that have boxes count as
            finished, unless they hold a crowd region.
        budget: The most questions over all images, those in the log included.
        quota: Stop asking once this share, up to 1, of the expected objects is marked.
        threads: The cores to use in the background. By default all.
        background: With False, models are fitted and images searched only inside `ask` and `wait`.
            They then take longer, but the same edits always lead to the same questions.

    Returns:
        A `Review`. Close it, or use it in a `with` block.

    Raises:
        InputError: If an argument or the log does not fit, or the `neural` extra is missing.

    Example:
        >>> from matplotlib.cbook import get_sample_data
        >>> photo = get_sample_data("grace_hopper.jpg", asfileobj=False)
        >>> with teach(photo, "cap", features="hog") as review:
        ...     review.add(photo, [160, 10, 370, 190])
        ...     review.finish(photo)
        ...     review.dataset()
        <Dataset of 1 images and 1 labels>
    """
    if isinstance(images, dpm.Dataset) and dataset is None:
        images, dataset = [], images
    if not isinstance(dataset, dpm.Dataset | None):
        raise dpm.InputError("dataset must be a dpm.Dataset; see dpm.load_dataset")
    _check_quota(quota)
    _check_features(features)
    if threads is not None:
        check_count(threads, "threads", 1)
    given = model if isinstance(model, Pipeline | None) else Pipeline(model, threads=threads)
    theirs = given.labels if given else dataset.labels if dataset else ()
    labels = _labels(theirs if label is None else label)
    if not labels and log is None:
        raise dpm.InputError("label must name the class to mark")
    names = _matching_labels(given.labels, labels) if given else {}
    photos = PhotoList(
        list_images([*list_images(images), *(image.path for image in dataset or ())])
    )
    teacher = None if features is None else Teacher(photos, features, threads)

    def questions(labels: Sequence[str]) -> LiveQuestions:
        return LiveQuestions(photos, labels, given, names, teacher, quota, background=background)

    review = Review(photos, labels, questions, teacher, budget=budget, log=log)
    try:
        review.apply(_imported(review, dataset) if dataset else ())
    except BaseException:
        review.close()
        raise
    return review


def start_review(
    detector: Pipeline, images: Any, policy: str | Policy | None, **options: Any
) -> Review:
    """See `Detector.review`."""
    if policy is None and len(detector.labels) > 1:
        del options["lazy"]
        return teach(images, features=None, model=detector, **options)
    photos = PhotoList(list_images(images))
    chosen = as_policy(DEFAULT_POLICY if policy is None else policy)
    scorer, plans = ImageScorer(detector, len(photos)), [(detector.method, chosen)]

    def shortlist_of(index: int) -> Shortlist:
        return scorer.shortlists(photos.source(index), plans, photos.load(index))[0]

    return _fixed(photos, shortlist_of, chosen, scorer.label, workers=scorer.workers, **options)


def review_shortlists(
    images: Sequence[Any], shortlist_of: Callable[[Any], Shortlist], *rest: Any, **options: Any
) -> Review:
    """A review of anything that `shortlist_of` scores. The policy and the label come next."""
    return _fixed(PhotoList(images), lambda index: shortlist_of(images[index]), *rest, **options)


def _fixed(
    photos: PhotoList,
    shortlist_of: Callable[[int], Shortlist],
    policy: Policy,
    label: str,
    *,
    log: StrPath | None = None,
    **options: Any,
) -> Review:
    _check_quota(options.get("quota"))

    def questions(labels: Sequence[str]) -> FixedQuestions:
        return FixedQuestions(photos, label, shortlist_of, policy, **options)

    return Review(photos, [label], questions, budget=options.get("budget"), log=log)


def _check_quota(quota: object) -> None:
    if quota is not None and not (isinstance(quota, Real) and 0 < float(quota) <= 1):
        raise dpm.InputError(f"quota must be above 0 and at most 1, not {quota!r}")


def _check_features(features: Any) -> None:
    if isinstance(features, str) and features not in FEATURES:
        raise dpm.InputError(f"features must be dinov2, hog or a dpm.Backbone, not {features!r}")
    if features == "dinov2" and not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        raise dpm.InputError(
            'learning from a few boxes needs the neural extra: pip install ".[neural]" in a '
            "clone; or set `features` to hog, which needs many more boxes"
        )


def _labels(label: Any) -> list[str]:
    labels = list(label) if isinstance(label, Iterable) and not isinstance(label, str) else [label]
    for each in labels:
        if not (isinstance(each, str) and each.isprintable()) or each.strip() in ("", ANY_LABEL):
            raise dpm.InputError(f"label must be a name on one line, not {each!r}")
    return list(dict.fromkeys(each.strip() for each in labels))


def _matching_labels(theirs: Sequence[str], ours: Sequence[str]) -> dict[str, str]:
    """Our name for each of a detector's classes. A lone class stands in for a lone label."""
    if len(set(theirs)) == len(ours) == 1:
        return {theirs[0]: ours[0]}
    known = dpm.Dataset((), {label: number for number, label in enumerate(ours)})
    if names := {label: name for label in theirs if (name := known.matching_label(label))}:
        return names
    raise dpm.InputError(f"the detector finds {some(theirs, 10)}, and none of {some(ours)}")


def _imported(review: Review, dataset: dpm.Dataset) -> Iterator[Change]:
    """The dataset's boxes, for the photos of which the review knows nothing yet."""
    names = {theirs: ours for ours in review.labels if (theirs := dataset.matching_label(ours))}
    if not names:
        dataset.find_label(review.label)  # fails, and lists the dataset's labels
    for image in dataset:
        if (index := review.photos.index(image.path)) in review.marks.photos:
            continue
        for theirs, ours in names.items():
            own = image.only(theirs)
            for xyxy in clip(own.xyxy, image.size)[~own.crowd & (own.labels == theirs)]:
                if area(xyxy) > 0:
                    yield Change("add", index, Box(ours, tuple(xyxy.tolist())))
            if len(image.xyxy) and not own.crowd.any():
                yield Change("finish", index, Box(ours))
