"""Which photos to draw on first: a few that between them resemble all the others."""

from contextlib import suppress

import numpy as np

import dpm
import submod
from bridge.review.appearance import describe_boxes
from bridge.review.photos import PhotoList
from dpm.io import thumbnail

_SAMPLE, _SIDE = 200, 96


def varied(photos: PhotoList, count: int) -> list[int]:
    """The indices that facility location picks on colour and shape, from an even sample."""
    described = {}
    for index in np.linspace(0, len(photos) - 1, min(max(_SAMPLE, count), len(photos)), dtype=int):
        with suppress(dpm.InputError):
            picture = thumbnail(photos.file(index), _SIDE)
            whole = np.array([[0.0, 0, *picture.size]])
            described[int(index)] = describe_boxes(np.asarray(picture), whole)[0]
    if not described:
        return []
    function = submod.FacilityLocation.from_points(np.array(list(described.values())))
    picks = submod.maximize(function, min(count, len(described))).indices
    return np.array(list(described))[picks].tolist()
