"""Filters in the form that the correlation kernel multiplies by."""

from collections.abc import Mapping
from itertools import product

import numpy as np

from dpm.features import CHANNELS, Cells
from dpm.kernels import kernels

TILE = 16
BLOCK = np.dtype([("node", "i"), ("top", "i"), ("left", "i")])

# One of each pair of opposite frequencies: a real filter's other half is the conjugate.
_FREQUENCIES = np.array(
    [(y, x) for y, x in product(range(TILE), repeat=2) if (y, x) <= (-y % TILE, -x % TILE)]
)

# What a tile's forward transform costs, as a number of blocks. Measured.
_FORWARD_COST = 8


def make_bank(filters: Mapping[int, Cells]) -> kernels.Bank:
    """Cut the filters, which are keyed by node, into blocks of one size, and transform those.

    The weights are laid out `[group][frequency][channel][real, imaginary][lane]`, with a block
    in each lane.
    """
    height, width = _cheapest_block(np.array([each.shape[:2] for each in filters.values()]))
    blocks = [
        (node, top, left)
        for node, weights in filters.items()
        for top in range(0, weights.shape[0], height)
        for left in range(0, weights.shape[1], width)
    ]
    lanes = kernels.VECTOR_LANES
    groups = -(-len(blocks) // lanes)
    basis = _basis(np.concatenate([each.reshape(-1, CHANNELS) for each in filters.values()]))
    cells = np.zeros((groups, height, width, basis.shape[1], lanes))
    for index, (node, top, left) in enumerate(blocks):
        block = filters[node][top : top + height, left : left + width] @ basis
        cells[index // lanes, : block.shape[0], : block.shape[1], :, index % lanes] = block
    angles = 2 * np.pi / TILE * _FREQUENCIES @ np.indices((height, width)).reshape(2, -1)
    waves = np.stack([np.cos(angles), np.sin(angles)], axis=1)
    # A product for each frequency is too small to wake BLAS's threads, which would then spin.
    spectra = waves / TILE**2 @ cells.reshape(groups, 1, height * width, -1)
    weights = (
        spectra.reshape(groups, -1, 2, basis.shape[1], lanes).swapaxes(2, 3).astype(np.float32)
    )
    basis = np.ascontiguousarray(basis, np.float32)
    return kernels.Bank(weights, np.array(blocks, BLOCK), _FREQUENCIES, (height, width), basis)


def _basis(cells: Cells) -> np.ndarray:
    """Orthonormal columns that span the cells: half as many as the channels, if those will do."""
    energy, axes = np.linalg.eigh(np.einsum("ij,ik", cells, cells, dtype=np.float64))
    # What is left out is no more than the rounding of the weights.
    enough = energy[CHANNELS // 2 - 1] <= 1e-14 * energy[-1]
    return axes[:, CHANNELS // 2 :] if enough else np.eye(CHANNELS)


def _cheapest_block(shapes: np.ndarray) -> tuple[int, int]:
    """Small blocks leave more of a tile valid; large ones cut filters of `shapes` into fewer."""
    lanes, sides = kernels.VECTOR_LANES, np.arange(1, 13)
    down, across = (-(-shapes[:, axis, None] // sides) for axis in (0, 1))
    work = np.ceil(down.T @ across / lanes) * lanes + _FORWARD_COST
    valid = np.outer(TILE + 1 - sides, TILE + 1 - sides)
    height, width = divmod(int((work / valid).argmin()), len(sides))
    return height + 1, width + 1
