"""What the other picks of an image say of each. Stored calibrations hold only for these columns."""

import numpy as np

from bridge.network import Matrix, sigmoid
from dpm.boxes import BoxIndex, Floats, Ints, area

CONTEXT_FEATURES = 21

_LIKELY = 0.03  # a less probable pick says nothing of the others
_NEARBY = np.array([-3, -3, 3, 3])  # in a box's heights


def describe_context(boxes: Floats, odds: Matrix, kind: Ints) -> Matrix:
    """A row for each pick: its own log-odds, and what the other likely picks say of it."""
    p, height = sigmoid(odds.astype(float)), np.maximum(boxes[:, 3] - boxes[:, 1], 1)
    likely = np.flatnonzero(p > _LIKELY)
    near = list(map(BoxIndex(boxes[likely]).overlapping, boxes + np.outer(height, _NEARBY)))
    # Each pair is a pick `i`, and another `j` near it.
    i = np.repeat(np.arange(len(p)), list(map(len, near)))
    j = likely[np.concatenate([kind[:0], *near])]
    i, j = i[i != j], j[i != j]
    ours, theirs, areas = boxes[i], boxes[j], area(boxes) + 1e-9
    shared = area(np.hstack([np.maximum(ours, theirs)[:, :2], np.minimum(ours, theirs)[:, 2:]]))
    iou, inside, around = shared / [areas[i] + areas[j] - shared, areas[j], areas[i]]
    same, better = kind[i] == kind[j], odds[j] > odds[i]

    # Do the other objects of its class agree with it in height, and in the level of their ends?
    apart = same * p[j] * (1 - _ramp(np.maximum(inside, around), 0.9))
    taller = np.log(height[i] / height[j])
    alike = np.exp(-6 * taller**2)
    top, bottom = np.exp(-12 * (ours - theirs).T[1::2] ** 2 / (height[i] * height[j]))
    agreement = 1, alike, top, alike * bottom, (1 - alike) * bottom, taller
    *sums, taller = (np.bincount(i, apart * each, len(p)) for each in agreement)

    # How far does a better pick of its class lie on it, a worse one, or one of another class?
    of_better = p[j] * iou, _ramp(iou, 0.8), p[j] * inside, p[j] * around
    rival, unlike = _ramp(iou, 0.9), p[j] * (1 - iou)
    of_rivals = p[j] * rival, better * rival, unlike * inside, unlike * around
    twin, worse = apart * alike * np.maximum(top, bottom), (same & ~better) * p[j] * iou
    claims = np.vstack([twin, (same & better) * of_better, worse, ~same * of_rivals])
    greatest, best = np.zeros((len(p), len(claims))), np.zeros(kind.max(initial=0) + 1)
    np.maximum.at(greatest, i, claims.T)
    np.maximum.at(best, kind, p)

    objects = np.log1p(np.maximum(np.bincount(kind, p * p)[kind] - p * p, 0))
    columns = [odds, np.log(height), objects, best[kind] - p, *np.log1p(sums), greatest[:, 0]]
    columns += [taller / (sums[0] + 0.3), greatest[:, 1:], best.max() - best[kind]]
    return np.column_stack(columns).astype(np.float32)


def _ramp(overlap: Floats, full: float) -> Floats:
    """0 up to an overlap of 0.4, and 1 from `full`."""
    return np.clip((overlap - 0.4) / (full - 0.4), 0, 1)
