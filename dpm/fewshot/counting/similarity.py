"""How like each of a few examples every patch of the same photo is. Boxes are in patches.

Nothing here is trained, so it serves for any kind of object. The head reads the result.
"""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from dpm.fewshot.network import LAYERS, WIDTH

_REGIONS = 4  # of an example: inside; core; inside against surroundings; core against rim
_MAPS = 2 * len(LAYERS) * _REGIONS + 2
FEATURES = 2 * _MAPS + 6
"""How many numbers `similarity_features` gives for a patch."""

_SAMPLE = 1500  # patches, which give the photo's mean and covariance
_RIDGE = 3  # times the mean variance; so much that the photo's size hardly matters


class Patches(NamedTuple):
    """A photo, or a part of one: `(rows, columns, n)` outputs of the network, and mean colours."""

    layers: Tensor
    colours: Tensor

    def part(self, rows: slice, columns: slice) -> "Patches":
        return Patches(self.layers[rows, columns], self.colours[rows, columns])

    def sample(self) -> Tensor:
        """Some evenly spread patches, `by_layer`."""
        flat = self.layers.flatten(0, 1)
        return by_layer(flat[:: max(len(flat) // _SAMPLE, 1)])


class Examples:
    """The `boxes` of a photo as directions in each layer, measured from the photo's mean."""

    def __init__(self, photo: Patches, boxes: Tensor) -> None:
        sample = photo.sample()
        self._mean = sample.mean(dim=1, keepdim=True)
        sample = sample - self._mean
        covariance = sample.mT @ sample / sample.shape[1]
        variances = covariance.diagonal(dim1=1, dim2=2)
        variances += _RIDGE * variances.mean(dim=1, keepdim=True) + 1e-6

        vectors, colours = zip(*(self._pooled(photo, box) for box in boxes), strict=True)
        pooled = torch.cat(vectors, dim=1)
        fisher = torch.linalg.solve(covariance, pooled.mT).mT
        self._plain = functional.normalize(pooled, dim=2)
        self._fisher = fisher / ((fisher * pooled).sum(dim=2, keepdim=True) + 1e-6)
        self._core_colours, self._ring_colours = torch.stack(colours, dim=1)

    def maps(self, patches: Patches) -> Tensor:
        """`(examples, maps, rows, columns)`: cosines, Fisher's discriminants, and colour."""
        vectors = by_layer(patches.layers.flatten(0, 1)) - self._mean
        cosines = self._plain @ vectors.mT / (vectors.norm(dim=2)[:, None] + 1e-6)
        discriminants = (self._fisher @ vectors.mT).clamp(-2, 2)
        by_vector = torch.cat([cosines, discriminants]).unflatten(1, (-1, _REGIONS))

        colours = patches.colours.flatten(0, 1)
        to_core = torch.cdist(self._core_colours, colours)
        to_ring = torch.cdist(self._ring_colours, colours)
        contrast = (self._core_colours - self._ring_colours).norm(dim=1, keepdim=True) + 0.03
        by_colour = [torch.exp(-5 * to_core), ((to_ring - to_core) / contrast).clamp(-1, 1)]
        maps = torch.cat([by_vector.transpose(0, 1).flatten(1, 2), torch.stack(by_colour, 1)], 1)
        return maps.unflatten(2, patches.layers.shape[:2])

    def _pooled(self, photo: Patches, box: Tensor) -> tuple[Tensor, Tensor]:
        """The mean vector of each of a box's regions, and the colours of its core and ring."""
        reach = (box[2:] - box[:2]) / 4 + 1
        left, top = (box[:2] - reach).clamp(min=0).int().tolist()
        right, bottom = (box[2:] + reach).int().tolist()
        near = photo.part(slice(top, bottom), slice(left, right))
        moved = box[None] - box.new_tensor([left, top, left, top])

        def between(inner: float, outer: float) -> Tensor:
            grid = near.layers.shape[:2]
            weights = (_covered(moved, grid, outer) - _covered(moved, grid, inner)).flatten()
            return weights / (weights.sum() + 1e-9)

        core, rim, ring = between(0, 0.4), between(0.6, 1.15), between(1, 1.5)
        inside = (between(0, 0.8) + core) / 2
        regions = torch.stack([inside, core, inside - ring, core - rim])
        vectors = by_layer(near.layers.flatten(0, 1)) - self._mean
        return regions @ vectors, torch.stack([core, ring]) @ near.colours.flatten(0, 1)


def similarity_features(maps: Tensor, boxes: Tensor) -> Tensor:
    """`(rows, columns, FEATURES)`: the mean and the best of the examples' `maps`, and their sizes.

    A patch is never compared with the example that it lies in, unless there is no other. So an
    object that is taken as a further example cannot confirm itself.
    """
    grid = maps.shape[2:]
    own = _covered(boxes, grid, 1.3)[:, None] > 0.1
    others = ~own | own.all(dim=0)
    count = others.sum(dim=0)
    mean, best = (maps * others).sum(dim=0) / count, maps.masked_fill(~others, -9).amax(dim=0)
    widths, heights = (boxes[:, 2:] - boxes[:, :2]).log().T
    sides, aspects = (widths + heights) / 2, widths - heights
    sizes = [sides.mean(), sides.min(), sides.max(), aspects.mean(), aspects.abs().mean()]
    constants = torch.stack(sizes)[:, None, None].expand(-1, *grid)
    return torch.cat([mean, best, constants, count.clamp(max=8).log()]).permute(1, 2, 0)


def by_layer(vectors: Tensor) -> Tensor:
    """From `(patches, layers * width)` to `(layers, patches, width)`."""
    return vectors.float().unflatten(1, (len(LAYERS), WIDTH)).transpose(0, 1)


def _covered(boxes: Tensor, grid: torch.Size, scale: float) -> Tensor:
    """`(boxes, rows, columns)`: each patch's share in each box, `scale`d about its centre."""
    centres, halves = (boxes[:, :2] + boxes[:, 2:]) / 2, scale * (boxes[:, 2:] - boxes[:, :2]) / 2

    def along(axis: int, patches: int) -> Tensor:
        starts = torch.arange(patches, device=boxes.device)
        low, high = (centres - halves)[:, axis, None], (centres + halves)[:, axis, None]
        return (high.minimum(starts + 1) - low.maximum(starts)).clamp(min=0)

    return along(1, grid[0])[:, :, None] * along(0, grid[1])[:, None, :]
