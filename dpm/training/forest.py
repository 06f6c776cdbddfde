"""Growing a Hough forest."""

from collections import defaultdict
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from dpm.arguments import check_count, check_number
from dpm.boxes import Floats, area
from dpm.datasets import AnnotatedImage, Dataset
from dpm.errors import InputError
from dpm.features import HOG, Features, Photo, Pyramid
from dpm.fewshot.backbone import Backbone
from dpm.fewshot.dinov2 import Dinov2
from dpm.fewshot.photos import TrainingImage, choose_detail, fit_features, out_of_fold
from dpm.hough.forest import Forest, odds
from dpm.hough.trees import Trees, cell_boxes, describe, in_cells
from dpm.io.images import load_image
from dpm.parallel import Progress, parallel_map

_TREES, _FOLDS = 12, 4
_LEAF, _TESTS_TRIED, _OFFSETS_A_LEAF = 3, 0.12, 16
# The share of the weight that object patches have, and what class counts against log offsets.
_OBJECT_SHARE, _CLASS_WEIGHT = 0.3, 2.0
# The most photos to learn from, with objects and without, and to fit a backbone's features to.
_HOLDING, _EMPTY, _FITTED = 400, 200, 100
# Of several levels, an object teaches at the one where its side is nearest to this many cells.
_SIDE = 8


class TrainingPatches(NamedTuple):
    """Training patches, `P_i = (I_i, c_i, d_i)`, with what each stands for and its photo."""

    tests: np.ndarray
    positive: np.ndarray
    offsets: Floats
    weight: Floats
    photo: np.ndarray


def train_forest(
    dataset: Dataset,
    label: str,
    *,
    features: str | Backbone = "hog",
    detail: float | None = None,
    seed: int = 0,
    workers: int | None = None,
    progress: Progress = lambda items, total, description: items,
) -> Forest:
    """Grow a Hough forest for one class, from scikit-learn's extremely randomized trees.

    Args:
        dataset: every object of `label` must be annotated, since all else counts as background.
            At most 400 photos with objects and 200 without are used.
        label: the class to learn.
        features: `"hog"`, `"dinov2"`, or a `Dinov2` or `Backbone` object.
        detail: how finely a backbone looks, as in `FewShotSettings`. None chooses by the boxes.
        seed: the same seed gives the same forest.
        workers: how many threads; None uses every core. The forest does not depend on it.
        progress: wraps each pass over the photos, as `progress(items, total, description)`.

    Returns:
        The forest, for `save_model` or `bridge.Detector`.

    Raises:
        InputError: if there is no object, or no background around the objects.
    """
    if not isinstance(dataset, Dataset) or not isinstance(label, str):
        raise InputError("train_forest needs a dpm.Dataset and a label; see dpm.load_dataset")
    check_count(seed, "seed", 0)
    if detail is not None:
        check_number(detail, "detail", 0.25, 16)
    label, random = dataset.find_label(label), np.random.default_rng(seed)
    shuffled = [
        TrainingImage.of(dataset[index], label)
        for index in random.permutation(len(dataset)).tolist()
    ]
    holding = [photo for photo in shuffled if len(photo.objects)][:_HOLDING]
    if not holding:
        raise InputError(f"there is no box of {label!r} to learn from, but difficult ones")
    photos = holding + [photo for photo in shuffled if not len(photo.objects)][:_EMPTY]
    kind, views = _features(photos, features, detail, progress)
    objects = sum(len(photo.objects) for photo in holding)
    wanted = np.clip(60 * objects, 3000, 10_000)
    draw = partial(_draw, wanted / objects, 3 * wanted / len(photos), seed)
    drawn = parallel_map(draw, enumerate(zip(photos, views, strict=True)), workers=workers)
    parts = [part for some in progress(drawn, len(photos), label) for part in some]
    patches = TrainingPatches(*map(np.concatenate, zip(*parts, strict=True))) if parts else None
    if patches is None or patches.positive.sum() < 20:
        raise InputError(f"the boxes of {label!r} cover too few patches; add more or larger ones")
    if (~patches.positive).sum() < patches.positive.sum() / 4:
        raise InputError("the boxes leave too little background; use whole photos, not tight crops")
    fold = patches.photo if len(holding) >= _FOLDS else np.arange(len(patches.photo))
    trees, usual_odds = _grow(patches, fold % _FOLDS, seed, workers)
    provenance = {
        "method": "Hough forest",
        "seed": seed,
        "images": len(photos),
        "objects": objects,
    }
    return Forest(label, kind, trees, usual_odds, provenance)


def _features(
    photos: list[TrainingImage], name: str | Backbone, detail: float | None, progress: Progress
) -> tuple[Features, list[Features]]:
    """The forest's features, and for each photo some like them that were not fitted to it."""
    if name == "hog":
        if detail:
            raise InputError("`detail` is not for HOG features")
        return HOG, [HOG] * len(photos)
    backbone = Dinov2() if name == "dinov2" else name
    if not isinstance(backbone, Backbone):
        raise InputError(f"features must be 'hog', 'dinov2' or a dpm.Backbone, not {name!r}")
    detail, first = detail or choose_detail(photos), photos[:_FITTED]
    samples = list(
        progress((each.sample(backbone, detail) for each in first), len(first), "patches")
    )
    fitted = fit_features(backbone, samples, detail)
    return fitted, [*out_of_fold(fitted, samples), *[fitted] * (len(photos) - len(first))]


def _draw(
    per_object: float, per_photo: float, seed: int, task: tuple[int, tuple[TrainingImage, Features]]
) -> list[TrainingPatches]:
    """Random patches of a photo and of its mirror image."""
    number, (photo, features) = task
    image, random, parts = photo.image, np.random.default_rng([seed, number]), []
    geometry = features.voters(image.size, features.zoom(image.size))
    levels = Pyramid.of(features, Photo(load_image(image.path)), geometry).levels
    count = sum(cells[..., 0].size for cells in levels)
    spans = np.sqrt(area(image.xyxy).clip(1)[:, None] / geometry.sides.prod(axis=1))
    home = np.abs(np.log(spans / _SIDE)).argmin(axis=1)
    for level, cells in enumerate(levels):
        owner, offsets = _owners(image, cell_boxes(geometry, level, cells))
        # A large object has more patches than a small one, but not in proportion to its area.
        own = per_object / (_SIDE * spans[:, level].clip(2))
        weight = np.r_[own * image.required * (home == level), per_photo / max(count, 1)][owner]
        places = np.arange(len(owner)).reshape(cells.shape[:2])
        mirrored = features.mirror(cells), places[:, ::-1], [2, 1, 0, 3]
        for view, order, sides in (cells, places, [0, 1, 2, 3]), mirrored:
            drawn = random.random(len(owner)) < weight[order.ravel()]
            if len(at := order.ravel()[drawn]):
                known = owner[at] >= 0, offsets[at][:, sides], weight[at].clip(1)
                parts.append(
                    TrainingPatches(describe(view)[drawn], *known, np.full(len(at), number))
                )
    return parts


def _owners(image: AnnotatedImage, cells: Floats) -> tuple[np.ndarray, Floats]:
    """The box that each cell is in, or -1, and its offsets. The smaller of two is in front."""
    owner, offsets = np.full(len(cells), -1), np.zeros((len(cells), 4))
    for index in np.argsort(-area(image.xyxy), kind="stable"):
        own = in_cells(image.xyxy[index], cells)
        inside = own.min(axis=1) > 0
        owner[inside], offsets[inside] = index, own[inside]
    return owner, offsets


def _grow(
    patches: TrainingPatches, fold: np.ndarray, seed: int, workers: int | None
) -> tuple[Trees, float]:
    """Each tree leaves one fold out, which shows how sure it is of objects that it has not seen."""
    from sklearn.tree import ExtraTreeRegressor

    positive = patches.positive
    totals = np.bincount(positive, patches.weight) / [1 - _OBJECT_SHARE, _OBJECT_SHARE]
    weight = patches.weight / totals[positive.astype(int)]
    # One squared error makes the leaves pure in class and, among object patches, in offset.
    logs = np.log1p(patches.offsets)
    targets = (
        np.c_[logs - logs[positive].mean(axis=0), np.full(len(logs), _CLASS_WEIGHT)]
        * positive[:, None]
    )

    def grow(number: int) -> Any:
        state = np.random.default_rng([seed, number]).integers(2**31)
        tree = ExtraTreeRegressor(
            min_samples_leaf=_LEAF, max_features=_TESTS_TRIED, random_state=state
        )
        return tree.fit(patches.tests, targets, weight * (fold != number % _FOLDS))

    columns, roots, unseen = defaultdict(list), [0], []
    for number, tree in enumerate(parallel_map(grow, range(_TREES), workers=workers)):
        nodes, leaf, seen = tree.tree_, tree.apply(patches.tests), fold != number % _FOLDS
        count, members = nodes.node_count, _members(leaf, seen & positive)
        share = np.bincount(leaf, weight * seen * positive, count) / nodes.weighted_n_node_samples
        columns["test"].append(nodes.feature.clip(-1))
        columns["split"].append(nodes.threshold)
        columns["children"].append(np.c_[nodes.children_left, nodes.children_right] + roots[-1])
        columns["share"].append(share.clip(0, 1))
        columns["starts"].append(np.bincount(leaf[members], None, count))
        columns["offsets"].append(patches.offsets[members])
        unseen.append(share[leaf[positive & ~seen]])
        roots.append(roots[-1] + count)
    arrays = {name: np.concatenate(each) for name, each in columns.items()}
    arrays |= {"roots": np.array(roots[:-1]), "starts": np.r_[0, arrays["starts"].cumsum()]}
    trees = Trees(**{name: each.astype(f"{each.dtype.kind}4") for name, each in arrays.items()})
    return trees, max(float(odds(np.concatenate(unseen).mean())), 0.1)


def _members(leaf: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """A few of the wanted patches of each leaf, in the order of the leaves."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(wanted))
    rows = rows[leaf[rows].argsort(kind="stable")]
    return rows[np.arange(len(rows)) - leaf[rows].searchsorted(leaf[rows]) < _OFFSETS_A_LEAF]
