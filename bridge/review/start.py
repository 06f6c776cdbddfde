"""The ways to open a review."""

import importlib.util
from collections.abc import Iterable, Iterator, Sequence
from numbers import Real
from typing import Any

import dpm
from bridge.pipeline import Pipeline
from bridge.review.annotations import Box, Change
from bridge.review.photos import PhotoList, list_images
from bridge.review.policies import POLICIES
from bridge.review.policies.base import Policy
from bridge.review.proposer import Proposer
from bridge.review.session import Review
from bridge.review.teacher import Teacher
from dpm.arguments import check_choice, check_count, look_up
from dpm.boxes import area, clip
from dpm.datasets import ANY_LABEL
from dpm.errors import some
from dpm.fewshot import Device
from dpm.io import StrPath
from dpm.parallel import available_cores, threads_per_image

FEATURES = ("dinov2", "hog")


def teach(
    images: Any,
    label: str | Iterable[str] | None = None,
    *,
    log: StrPath | None = None,
    features: Any = "dinov2",
    model: Any = None,
    dataset: dpm.Dataset | None = None,
    policy: str | Policy | None = None,
    budget: int | None = None,
    quota: float | None = None,
    threads: int | None = None,
    background: bool = True,
    lazy: bool = True,
    device: Device = "auto",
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
        policy: How to choose the questions: a name in `bridge.review.POLICIES`, or a `Policy`.
            By default "uncertainty", or "likeliest" if nothing is fitted.
        budget: The most questions over all images, those in the log included.
        quota: Stop asking once this share, up to 1, of the expected objects is marked.
        threads: The cores to use in the background. By default all.
        background: With False, models are fitted and images searched only inside `ask` and `wait`.
            They then take longer, but the same edits always lead to the same questions.
        lazy: False computes every gain at every step. The questions are the same.
        device: Where "dinov2" runs: "cpu", "cuda", "mps", or "auto" for a GPU if torch has one.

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
    if quota is not None and not (isinstance(quota, Real) and 0 < float(quota) <= 1):
        raise dpm.InputError(f"quota must be above 0 and at most 1, not {quota!r}")
    _check_features(features)
    check_choice(device, "device", Device)
    if threads is not None:
        check_count(threads, "threads", 1)
    given = model if isinstance(model, Pipeline | None) else Pipeline(model, threads=threads)
    theirs = given.labels if given else dataset.labels if dataset else ()
    labels = list(dict.fromkeys(theirs)) if label is None else _labels(label)
    if not labels and log is None:
        raise dpm.InputError("label must name the class to mark")
    names = _matching_labels(given.labels, labels) if given else {}
    if dataset:
        images = [*list_images(images), *(image.path for image in dataset)]
    photos = PhotoList(list_images(images))
    teacher = None if features is None else Teacher(photos, features, threads, device)
    policy = policy or ("uncertainty" if teacher else "likeliest")
    chosen = policy if isinstance(policy, Policy) else look_up(POLICIES, policy, "policy")
    if chosen.needs_responses and teacher and (given or features != "hog"):
        raise dpm.InputError("the thesis's policies need one part model: a given one, or on HOG")
    # Cores go to whole images. A teacher's network and its fits spread over them by themselves.
    workers = 1 if background else 0
    if given and not teacher and background:
        workers = threads or given.threads or available_cores()
        given = given.with_threads(threads_per_image(len(photos), workers))
    proposer = Proposer(photos, chosen, given, names, teacher)
    review = Review(proposer, labels, budget, log, quota=quota, lazy=lazy, workers=workers)
    try:
        review.apply(_imported(review, dataset) if dataset else ())
    except BaseException:
        review.close()
        raise
    return review


def _check_features(features: Any) -> None:
    if isinstance(features, str) and features not in FEATURES:
        raise dpm.InputError(f"features must be dinov2, hog or a dpm.Backbone, not {features!r}")
    if features == "dinov2" and not importlib.util.find_spec("torch"):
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
        if (index := review.photos.index(image.path)) in review.annotations.photos:
            continue
        for theirs, ours in names.items():
            own = image.only(theirs)
            for xyxy in clip(own.xyxy, image.size)[~own.crowd & (own.labels == theirs)]:
                if area(xyxy) > 0:
                    yield Change("add", index, Box(ours, tuple(xyxy.tolist())))
            if len(image.xyxy) and not own.crowd.any():
                yield Change("finish", index, Box(ours))
