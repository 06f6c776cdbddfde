"""Each patch names the box of its own object. A window moves to where its patches agree."""

from typing import NamedTuple

import numpy as np

from dpm.boxes import Floats
from dpm.fewshot.patches import Grid, Matrix

_PLACES = np.array([(x, y) for x in (0.25, 0.5, 0.75) for y in (0.25, 0.5, 0.75)], np.float32)
_OWN_WEIGHT = 0.02  # of the window itself, which keeps it in place where no patch is sure
_NEAR = 0.25  # of a side; a box that is off by more is a mistake, not a bias
_UNBIASED_OBJECTS = 4  # are added to those that were drawn, so that a few show little bias


class PatchBoxes(NamedTuple):
    """For each patch, the probability that its box is right, and that box. Boxes are in patches."""

    clear: Grid
    boxes: Grid


def sampled(boxes: Floats, grid: Grid) -> Grid:
    """`(n, 9, boxes)`: the `n` numbers of nine patches that are spread over each box's middle."""
    rows, columns, width = grid.shape
    own = boxes.T[:, None]
    x, y = (own[:2] + (own[2:] - own[:2]) * _PLACES.T[..., None]).astype(np.intp)
    patch = y.clip(0, rows - 1) * columns + x.clip(0, columns - 1)
    return grid.reshape(-1, width).T.take(patch, axis=1)


def box_voting(windows: Floats, patch_boxes: PatchBoxes) -> Floats:
    """The windows, each moved by nine patches in it."""
    clear, boxes = patch_boxes
    own = windows.T.astype(np.float32)[:, None]
    sides = own[2:] - own[:2]
    sure, named = sampled(windows, clear[..., None])[0], sampled(windows, boxes)
    both = (np.minimum(named[2:], own[2:]) - np.maximum(named[:2], own[:2])).clip(0).prod(axis=0)
    overlap = both / ((named[2:] - named[:2]).prod(axis=0) + sides.prod(axis=0) - both)
    weight = sure * overlap**2
    return windows + (((named - own) * weight).sum(axis=1) / (weight.sum(axis=0) + _OWN_WEIGHT)).T


def misses(objects: Floats, patch_boxes: PatchBoxes) -> Floats:
    """From the sides that the patches name to those of the `objects`, in units of their size."""
    named = box_voting(box_voting(objects, patch_boxes), patch_boxes)
    return (objects - named) / np.tile(named[:, 2:] - named[:, :2], 2)


def box_bias(missed: Floats) -> Matrix:
    """The usual one of these `misses`. Some people draw tight boxes, and some leave a margin."""
    near = missed[np.abs(missed).max(axis=1) < _NEAR]
    return (near.sum(axis=0) / (len(near) + _UNBIASED_OBJECTS)).astype(np.float32)
