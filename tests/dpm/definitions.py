"""Plain NumPy definitions of what the kernels compute."""

import math
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import dpm

COSINES = np.array([1, 0.9397, 0.7660, 0.5, 0.1736, -0.1736, -0.5, -0.7660, -0.9397])
SINES = np.array([0, 0.3420, 0.6428, 0.8660, 0.9848, 0.9848, 0.8660, 0.6428, 0.3420])


def resize(image, scale):
    return _shrink_rows(_shrink_rows(image, scale).swapaxes(0, 1), scale).swapaxes(0, 1)


def _shrink_rows(image, scale):
    before = len(image)
    after = math.floor(before * scale + 0.5)
    span, share = before / after, after / before
    result = np.zeros((after, *image.shape[1:]))
    for row in range(after):
        low = row * span
        high = low + span
        if math.ceil(low) - low > 1e-3:
            result[row] += image[math.ceil(low) - 1] * ((math.ceil(low) - low) * share)
        for whole in range(math.ceil(low), math.floor(high)):
            result[row] += image[whole] * share
        if high - math.floor(high) > 1e-3:
            result[row] += image[math.floor(high)] * ((high - math.floor(high)) * share)
    return result


def hog(image, cell):
    image = image.astype(np.float64)
    rows, columns = (math.floor(side / cell + 0.5) for side in image.shape[:2])
    if min(rows, columns) < 3:
        return np.zeros((max(rows - 2, 0), max(columns - 2, 0), 32))
    ys, xs = np.mgrid[1 : rows * cell - 1, 1 : columns * cell - 1]
    y, x = np.minimum(ys, image.shape[0] - 2), np.minimum(xs, image.shape[1] - 2)
    gx, gy = image[y, x + 1] - image[y, x - 1], image[y + 1, x] - image[y - 1, x]
    colour = (gx * gx + gy * gy).argmax(axis=2, keepdims=True)
    gx, gy = (np.take_along_axis(g, colour, axis=2) for g in (gx, gy))
    along = COSINES * gx + SINES * gy
    line = np.abs(along).argmax(axis=2, keepdims=True)
    bins = (line + 9 * (np.take_along_axis(along, line, axis=2) < 0))[..., 0]
    votes = np.hypot(gx, gy) * (bins[..., None] == np.arange(18))

    def shares(pixels, cells):
        return np.maximum(1 - np.abs((pixels + 0.5) / cell - 0.5 - np.arange(cells)[:, None]), 0)

    down, across = shares(ys[:, 0], rows), shares(xs[0], columns)
    counts = np.einsum("ry,yxo,cx->rco", down, votes, across, optimize=True)
    folded = counts[..., :9] + counts[..., 9:]
    blocks = sliding_window_view((folded**2).sum(axis=2), (2, 2)).sum(axis=(2, 3))
    n = 1 / np.sqrt(blocks + 1e-4)
    normalizers = np.stack([n[1:, 1:], n[:-1, 1:], n[1:, :-1], n[:-1, :-1]], axis=2)
    inner = np.concatenate([counts, folded], axis=2)[1:-1, 1:-1]
    terms = np.minimum(inner[..., None] * normalizers[:, :, None], 0.2)
    textures = 0.2357 * terms[:, :, :18].sum(axis=2)
    return np.concatenate([terms.sum(axis=3) / 2, textures, 0 * textures[..., :1]], axis=2)


def response(features, weights, padding):
    margins = [(padding[0],) * 2, (padding[1],) * 2, (0, 0)]
    padded = np.pad(features.astype(np.float64), margins)
    padded[..., -1] = np.pad(features[..., -1], margins[:2], constant_values=1)
    if padded.shape[0] < weights.shape[0] or padded.shape[1] < weights.shape[1]:
        return np.zeros((0, 0))
    windows = sliding_window_view(padded, weights.shape[:2], axis=(0, 1))
    return np.einsum("yxcij,ijc->yx", windows, weights)


def distance_transform(scores, cost, limit):
    def price(size, square, linear):
        d = np.arange(size)[:, None] - np.arange(size)
        allowed = np.abs(d) <= (size if limit is None else limit)
        return np.where(allowed, square * d**2 + linear * d, np.inf)

    down, across = price(len(scores), *cost[2:]), price(scores.shape[1], *cost[:2])
    vertical = (scores[None] - down[:, :, None]).max(axis=1, initial=-np.inf)
    return (vertical[:, None] - across).max(axis=2, initial=-np.inf)


def component_scores(model, pyramid, component, level):
    """The table whose entry (0, 0) is the cell `-model.padding`."""
    least = np.min([weights.shape[:2] for weights in model.filters], axis=0)

    @cache
    def table(item, level, padding):
        shape = np.maximum(pyramid.levels[level].shape[:2] + 2 * np.array(padding) - least + 1, 0)
        scores = np.full(shape, -np.inf)
        if isinstance(item, int):
            valid = response(pyramid.levels[level], model.filters[item], padding)
            scores[: valid.shape[0], : valid.shape[1]] = valid
        elif isinstance(item, dpm.Choice):
            scores = np.max([table(rule, level, padding) for rule in item.rules], axis=0)
        else:
            scores[:] = item.bias[min(level // model.interval, 2)]
            for part in item.parts:
                scores += sampled(part, level, padding, shape)
        return scores

    def sampled(part, level, padding, shape):
        scores = np.full(shape, -np.inf)
        level -= part.finer * model.interval
        if level < 0:
            return scores
        margin = (part.finer and model.part_padding) or padding
        child = table(part.content, level, margin)
        if part.deformation:
            child = distance_transform(child, part.deformation, model.max_displacement)
        y, x = (
            (1 + part.finer) * (np.arange(size) - pad) + part.finer + anchor + inner_pad
            for size, pad, anchor, inner_pad in zip(
                shape, padding, part.anchor, margin, strict=True
            )
        )
        rows, columns = (y >= 0) & (y < child.shape[0]), (x >= 0) & (x < child.shape[1])
        scores[np.ix_(rows, columns)] = child[np.ix_(y[rows], x[columns])]
        return scores

    return table(component, level, model.padding)


def nms(boxes, scores, overlap, measure):
    shared = dpm.boxes.intersection(boxes, boxes)
    covered = shared / np.maximum(dpm.boxes.area(boxes), 1e-300)
    overlaps = dpm.boxes.iou(boxes, boxes) if measure == "iou" else covered
    kept = []
    for box in np.argsort(-scores, kind="stable"):
        if not (overlaps[kept, box] > overlap).any():
            kept.append(box)
    return kept
