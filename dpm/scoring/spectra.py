"""Filters in the form that the correlation kernel multiplies by."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from dpm.kernels import kernels
from dpm.model.structure import CHANNELS, Cells

TILE = 16
BLOCK = np.dtype([("node", "i"), ("top", "i"), ("left", "i")])

# One of each pair of opposite frequencies: a real filter's other half is the conjugate.
_FREQUENCIES = np.array(
    [(y, x) for y, x in product(range(TILE), repeat=2) if (y, x) <= (-y % TILE, -x % TILE)]
)

# What a tile's forward transform costs, as a number of blocks. Measured.
_FORWARD_COST = 8


def make_bank(filters: Mapping[int, Cells]) -> kernels.Bank:
    """Cut the filters, keyed by node, into blocks of one size and transform those.

    The weights are laid out `[group][frequency][channel][real, imaginary][lane]`, with a block
    in each lane.
    """
    height, width = _block_size(np.array([weights.shape[:2] for weights in filters.values()]))
    blocks = [
        (node, top, left)
        for node, weights in filters.items()
        for top in range(0, weights.shape[0], height)
        for left in range(0, weights.shape[1], width)
    ]
    lanes = kernels.VECTOR_LANES
    groups = -(-len(blocks) // lanes)
    cells = np.zeros((groups, height, width, CHANNELS, lanes))
    for index, (node, top, left) in enumerate(blocks):
        block = filters[node][top : top + height, left : left + width]
        cells[index // lanes, : block.shape[0], : block.shape[1], :, index % lanes] = block
    angles = 2 * np.pi / TILE * _FREQUENCIES @ np.indices((height, width)).reshape(2, -1)
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1).reshape(-1, height * width)
    spectra = waves / TILE**2 @ cells.reshape(groups, height * width, -1)
    weights = spectra.reshape(groups, -1, 2, CHANNELS, lanes).swapaxes(2, 3).astype(np.float32)
    return kernels.Bank(weights, np.array(blocks, BLOCK), _FREQUENCIES, (height, width))


def _block_size(shapes: np.ndarray) -> tuple[int, int]:
    """Small blocks leave more of a tile valid; large ones cut the filters into fewer."""
    sides = np.arange(1, 13)
    down, across = (-(-shapes[:, axis, None] // sides) for axis in (0, 1))
    lanes = kernels.VECTOR_LANES
    work = -(-(down.T @ across) // lanes) * lanes + _FORWARD_COST
    valid = TILE + 1 - sides
    height, width = divmod(int((work / np.outer(valid, valid)).argmin()), len(sides))
    return height + 1, width + 1
