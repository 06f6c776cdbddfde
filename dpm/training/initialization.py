"""First guesses: the shapes of the roots, their first examples, and where the parts go."""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from dpm.boxes import Floats, area, intersection, iou
from dpm.features import CHANNELS, Cells, mirror
from dpm.features.hog import UNSIGNED_ORIENTATIONS, hog
from dpm.training.cache import Cache, Examples
from dpm.training.mining import NEGATIVE_OVERLAP, Sample
from dpm.training.shape import PART_SIDE, FeatureRows, Shape, as_bytes
from dpm.training.solver import USUAL_DEFORMATION

ROOT_CELLS = (44, 72)
"""The least and the greatest area of a root."""

_LONGEST_ROOT = 40

# Random windows get sites of their own, beyond those of any image.
_FIRST_RANDOM_SITE = 2**40

# New parts find their places without moving the scores, which are still those of the root.
_NEW_PART_SHARE = 0.05
_USUAL_PART_NORM = 0.4


def choose_roots(boxes: Floats, pairs: int) -> Shape:
    """Split boxes into equal groups by aspect ratio, and give each a root that most can fill."""
    areas, aspects = area(boxes), _log_aspects(boxes)
    # Finer cells cost time in every detection, so they are only for objects that need them.
    cell_size = next((c for c in (8, 6) if np.median(areas) >= ROOT_CELLS[0] * c**2), 4)
    sizes = []
    for group in np.array_split(np.argsort(aspects, kind="stable"), pairs):
        cells = np.clip(np.quantile(areas[group], 0.2) / cell_size**2, *ROOT_CELLS)
        aspect = math.exp(np.median(aspects[group]))
        sides = np.sqrt([cells * aspect, cells / aspect]).round()
        rows, columns = np.clip(sides, PART_SIDE // 2, _LONGEST_ROOT).astype(int).tolist()
        sizes.append((rows, columns))
    return Shape(cell_size, tuple(sizes), ((),) * pairs)


def warped_examples(
    shape: Shape, boundaries: Floats, negatives: int, seed: int, sample: Sample
) -> Examples:
    """A sample's objects, each stretched to the root of its group, and some random windows."""
    random = np.random.default_rng([seed, sample.index])
    objects = sample.objects
    pairs = random.integers(len(shape.sizes), size=negatives)
    windows = _random_windows(np.array(shape.sizes)[pairs] * shape.cell_size, sample, random)
    known = sample.image.xyxy
    in_crowd = intersection(windows, known[sample.image.crowd]).any(axis=1)
    clear = ~in_crowd & (iou(windows, known) < NEGATIVE_OVERLAP).all(axis=1)
    boxes = np.concatenate([objects, windows[clear]])
    pairs = np.r_[np.searchsorted(boundaries, _log_aspects(objects)), pairs[clear]]
    picture = Image.fromarray(sample.pixels())
    values = np.zeros((len(boxes), shape.width), np.float32)
    for row, box, pair in zip(values, boxes, pairs, strict=True):
        shape.filters(row, pair)[0][:] = _warp(picture, box, shape.sizes[pair], shape.cell_size)
    extras = np.tile([0.0, 1.0], (len(boxes), 1))
    sites = np.r_[-1 - np.arange(len(objects)), _FIRST_RANDOM_SITE + np.flatnonzero(clear)]
    return Examples(
        sample.index, sites, FeatureRows(pairs.astype(np.int32), as_bytes(values), extras)
    )


def aspect_boundaries(boxes: Floats, pairs: int) -> Floats:
    """The logarithms of the aspect ratios that part the groups of `choose_roots`."""
    return np.quantile(_log_aspects(boxes), np.arange(1, pairs) / pairs)


def face_one_way(cache: Cache) -> None:
    """Mirror some of each pair's positives, so that they look as alike as possible."""
    for pair, size in enumerate(cache.shape.sizes):
        rows = np.flatnonzero(cache.positive & (cache.pair[: len(cache)] == pair))
        if not len(rows):
            continue
        width = math.prod(size) * CHANNELS
        patches = cache.cells[rows, :width].reshape(len(rows), *size, CHANNELS).astype(np.float32)
        # Signed orientations would tell which side the light is on, not which way the object faces.
        lean = (patches - mirror(patches))[..., UNSIGNED_ORIENTATIONS].reshape(len(rows), -1)
        side = np.linalg.svd(lean, full_matrices=False)[0][:, 0]
        for _ in range(20):
            side = np.sign(lean @ (side @ lean))
        turn = side * side[0] < 0
        cache.cells[rows[turn], :width] = mirror(patches[turn]).reshape(-1, width)


def add_parts(roots: Shape, weights: Floats, parts: int) -> tuple[Shape, Floats]:
    """Cut parts from each root at twice its resolution, where its positive weights are strong."""
    from scipy.ndimage import zoom

    fine = [
        zoom(roots.filters(row, pair)[0], (2, 2, 1), order=1, mode="nearest", grid_mode=True)
        for pair, row in enumerate(weights)
    ]
    energies = [np.square(np.maximum(root[..., :-1], 0)).sum(axis=2) for root in fine]
    shape = replace(roots, anchors=tuple(place_parts(energy, parts) for energy in energies))
    grown = shape.zeros()
    grown[:, -2:] = weights[:, -2:]
    shape.deformations(grown)[:] = _NEW_PART_SHARE * USUAL_DEFORMATION
    for pair, row in enumerate(grown):
        root, *filters = shape.filters(row, pair)
        root[:] = roots.filters(weights[pair], pair)[0]
        for part, (y, x) in zip(filters, shape.anchors[pair], strict=True):
            part[:] = fine[pair][y : y + PART_SIDE, x : x + PART_SIDE]
            part *= _NEW_PART_SHARE * _USUAL_PART_NORM / max(float(np.linalg.norm(part)), 1e-9)
    return shape, grown


def place_parts(energy: Floats, parts: int) -> tuple[tuple[int, int], ...]:
    """Place each part greedily on the energy that the others leave, then let each move again."""
    anchors: dict[int, tuple[int, int]] = {}
    for part in list(range(parts)) * 5:
        anchors.pop(part, None)
        left = energy.copy()
        for y, x in anchors.values():
            # Not zero, so that parts spread out even when the root has no room for them all.
            left[y : y + PART_SIDE, x : x + PART_SIDE] *= 0.1
        windows = np.lib.stride_tricks.sliding_window_view(left, (PART_SIDE, PART_SIDE))
        totals = windows.sum(axis=(2, 3))
        anchors[part] = divmod(int(totals.argmax()), totals.shape[1])
    return tuple(anchors.values())


def _log_aspects(boxes: Floats) -> Floats:
    return np.log((boxes[:, 3] - boxes[:, 1]) / (boxes[:, 2] - boxes[:, 0]))


def _random_windows(shapes: NDArray, sample: Sample, random: np.random.Generator) -> Floats:
    """Boxes inside the image, as large as `shapes` (heights and widths) or up to three times so."""
    sides = shapes[:, ::-1] * 3 ** random.random((len(shapes), 1)) ** 2
    sides = np.minimum(sides, sample.image.size)
    corners = random.random(sides.shape) * (sample.image.size - sides)
    return np.hstack([corners, corners + sides])


def _warp(picture: Image.Image, box: Floats, size: tuple[int, int], cell_size: int) -> Cells:
    """The features of a box stretched to `size` cells. HOG uses up a ring of cells around it."""
    cell = (box[2:] - box[:2]) / size[::-1]
    wanted = np.r_[np.floor(box[:2] - cell), np.ceil(box[2:] + cell)].astype(int)
    inside = np.clip(wanted, 0, picture.size * 2)
    left, top, right, bottom = np.abs(wanted - inside)
    crop = np.asarray(picture.crop(tuple(inside.tolist())))
    crop = np.pad(crop, ((top, bottom), (left, right), (0, 0)), "edge")
    wide = (size[1] + 2) * cell_size, (size[0] + 2) * cell_size
    return hog(Image.fromarray(crop).resize(wide, Image.Resampling.BILINEAR), cell_size)
