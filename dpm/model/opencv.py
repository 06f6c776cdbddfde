"""The XML models of OpenCV's `dpm` module. Their pruning tables are not needed."""

from itertools import islice
from xml.etree.ElementTree import Element

import numpy as np

from dpm.errors import InputError
from dpm.features import CHANNELS
from dpm.io.fields import whole_number
from dpm.model.structure import Component, Deformation, Model, Part


def read_opencv(root: Element, label: str) -> Model:
    """The star model in an OpenCV `FileStorage` document."""
    if (channels := _whole(root, "NumFeatures")) != CHANNELS:
        raise InputError(f"the model declares {channels} channels, not {CHANNELS}")
    roots = [_filter(matrix) for matrix in _child(root, "RootFilters")]
    filters = roots + [_filter(matrix) for matrix in _child(root, "PartFilters")]
    parts = [
        _part(*entry)
        for entry in zip(
            range(len(roots), len(filters)),
            _child(root, "Anchor"),
            _child(root, "Deformation"),
            strict=True,
        )
    ]
    counts = [whole_number(count) for count in _numbers(_child(root, "NumParts"))]
    if sum(counts) != len(parts) or len(roots) != _whole(root, "NumComponents"):
        raise InputError("NumComponents or NumParts disagrees with the filters")
    unused = iter(parts)
    rows = zip(
        roots, counts, _numbers(_child(root, "Bias")), _child(root, "LocationWeight"), strict=True
    )
    return Model(
        label=label,
        filters=tuple(filters),
        components=tuple(
            Component(
                parts=(Part(index), *islice(unused, count)),
                bias=tuple((bias + _numbers(by_octave)).tolist()),
                size=weights.shape[:2],
            )
            for index, (weights, count, bias, by_octave) in enumerate(rows)
        ),
        threshold=_numbers(_child(root, "ScoreThreshold")).item(),
        padding=(_whole(root, "MaxSizeY") + 1, _whole(root, "MaxSizeX") + 1),
        cell_size=_whole(root, "SBin"),
        interval=_whole(root, "Interval"),
        provenance={"source": "OpenCV dpm"},
    )


def _part(index: int, anchor: Element, cost: Element) -> Part:
    x, y = map(whole_number, _numbers(anchor))
    return Part(index, (y, x), True, Deformation(*_numbers(cost).tolist()))


def _filter(matrix: Element) -> np.ndarray:
    shape = _whole(matrix, "rows"), _whole(matrix, "cols") // CHANNELS, CHANNELS
    return _numbers(_child(matrix, "data")).reshape(shape)


def _child(parent: Element, name: str) -> Element:
    if (child := parent.find(name)) is None:
        raise InputError(f"<{name}> is missing, so it is not an OpenCV DPM model")
    return child


def _numbers(element: Element) -> np.ndarray:
    return np.array((element.text or "").split(), dtype=np.float64)


def _whole(parent: Element, name: str) -> int:
    return whole_number(_numbers(_child(parent, name)).item())
