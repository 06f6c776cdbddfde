"""Boxes from overlapping tiles of one image."""

import numpy as np

from dpm.boxes import Floats, Ints, area, intersection, iou

_EDGE = 0.02  # a box that ends within this share of its tile's side may have been cut there
_SAME = 0.5  # the IoU of two views of one object, within what both tiles show
_ROUNDS = 4  # an object may reach over several tiles
_OUTWARDS = np.array([-1, -1, 1, 1])


def complete_cut_boxes(xyxy: Floats, score: Floats, kind: Ints, tiles: Floats) -> Floats:
    """The boxes, with each side that its tile cut off moved to where a neighbouring tile sees it.

    A piece of an object has little IoU with the whole, and would be reported beside it.

    Args:
        xyxy: the boxes, in the whole image's pixels.
        score: higher is better.
        kind: each box's class.
        tiles: for each box, the tile that it was found in.
    """
    distinct, tile = np.unique(tiles, axis=0, return_inverse=True)
    by_tile = np.lexsort((-score, tile))
    members = np.split(by_tile, np.bincount(tile).cumsum()[:-1])
    slack = _EDGE * np.tile(tiles[:, 2:] - tiles[:, :2], 2)
    cut = (tiles - xyxy) * _OUTWARDS <= slack
    links = []
    for a, b in np.argwhere(intersection(distinct, distinct) > 0).tolist():
        low, high = np.maximum(*distinct[[a, b], :2]), np.minimum(*distinct[[a, b], 2:])
        # The sides of the first tile beyond which the second goes on.
        onwards = (distinct[b] - distinct[a]) * _OUTWARDS > 0
        rows = members[a][(cut[members[a]] & onwards).any(axis=1)]
        ours, theirs = (
            xyxy[each].clip(np.tile(low, 2), np.tile(high, 2)) for each in (rows, members[b])
        )
        others, theirs = members[b][area(theirs) > 0], theirs[area(theirs) > 0]
        if len(rows) and len(others):
            same = (iou(ours, theirs) > _SAME) & (kind[rows, None] == kind[others])
            found = same.any(axis=1)
            links.append((rows[found], others[same.argmax(axis=1)[found]], onwards))
    whole = xyxy * _OUTWARDS
    for rows, others, onwards in _ROUNDS * links:
        sides = cut[rows] & onwards
        whole[rows] = np.where(sides, np.maximum(whole[rows], whole[others]), whole[rows])
    return whole * _OUTWARDS + 0.0
