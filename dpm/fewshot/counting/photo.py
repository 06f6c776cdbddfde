"""One photo at the scale of its objects, and the votes for those that are like a few examples.

The head is that of the few-box detector, but it is not trained here. `recipes/counting` trained it
once, to read how like the examples each patch is.
"""

import math
from functools import cache
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image
from torch.nn import functional

from dpm.boxes import Floats, area, clip
from dpm.errors import InputError
from dpm.fewshot.backbone import PATCH, grid_of
from dpm.fewshot.counting.similarity import Examples, Patches, by_layer, similarity_features
from dpm.fewshot.dinov2 import Dinov2
from dpm.fewshot.head import CELLS, Head
from dpm.fewshot.tiles import Tiling

OBJECT_SIDE = 48
"""The mean side of the objects that the head was trained on, in the pixels that the network saw."""

MOST_EXAMPLES = 10
"""The most that the head was trained to read."""

_LEAST_SIDE = 32  # objects are shown this small, if that keeps the photo near `_QUICK` patches
_QUICK = 16_000  # patches: about seven seconds of two cores
_MOST_PATCHES = 400_000  # 1.2 GB of features
_MOST_ZOOM = 4  # more adds no detail
_LEAST_VOTE = 0.12  # no object with a lower score is ever proposed
_BLOCKS = Tiling(whole=_QUICK, core=100, margin=10)  # the margin is all that the head sees


def zoom_for(examples: Floats, size: tuple[int, int]) -> float:
    """The scale at which to search a photo of this `size` for objects like the `examples`."""
    side = math.exp(np.log(area(examples)).mean() / 2)
    quick = PATCH * math.sqrt(_QUICK / math.prod(size))
    zoom = min(max(quick, _LEAST_SIDE / side), OBJECT_SIDE / side, _MOST_ZOOM)
    if math.prod(grid_of(size, zoom)) > _MOST_PATCHES:
        raise InputError(
            f"objects of {side:.0f} pixels are too small to count in {size[0]:,} x {size[1]:,}; "
            "crop the photo, or train a model on a part of it"
        )
    return zoom


class ScaledPhoto:
    """The features of `pixels` at a `zoom`, from a `backbone`. Boxes are in the photo's pixels."""

    def __init__(self, pixels: NDArray[np.uint8], zoom: float, backbone: Dinov2) -> None:
        self.zoom, self._size = zoom, (pixels.shape[1], pixels.shape[0])
        self._grid = grid_of(self._size, zoom)
        self._patch_sides = np.tile(np.divide(self._size, self._grid[::-1]), 2)
        layers = backbone.layers(pixels, self._grid)
        colours = Image.fromarray(pixels).resize(self._grid[::-1], Image.Resampling.BOX)
        self._patches = Patches(layers, torch.tensor(np.array(colours)).to(layers.device) / 255)

    def votes(self, examples: Floats) -> tuple[Floats, Floats]:
        """The box and the score of each cell that may lie in an object like the `examples`."""
        if len(examples) > MOST_EXAMPLES:  # an even spread, from the smallest to the largest
            spread = np.linspace(0, len(examples) - 1, MOST_EXAMPLES).round().astype(int)
            examples = examples[np.argsort(area(examples))[spread]]
        device = self._patches.layers.device
        in_patches = torch.tensor(examples / self._patch_sides, dtype=torch.float32, device=device)
        known, boxes, scores = Examples(self._patches, in_patches), [], []
        for y, x in _BLOCKS.tiles(self._grid):
            block = self._patches.part(slice(y.start, y.stop), slice(x.start, x.stop))
            origin = [x.start, y.start] * 2
            moved = in_patches - in_patches.new_tensor(origin)
            similarity = similarity_features(known.maps(block), moved)
            score, box = _head(device).votes(torch.cat([block.layers, similarity], dim=2))
            core = tuple(slice(CELLS * s.own_core.start, CELLS * s.own_core.stop) for s in (y, x))
            voting = score[core] > _LEAST_VOTE
            boxes.append(box[core][voting] + origin)
            scores.append(score[core][voting])
        xyxy = clip(np.vstack(boxes) * self._patch_sides, self._size)
        return xyxy[area(xyxy) > 0], np.concatenate(scores)[area(xyxy) > 0].astype(float)

    def appearance(self, boxes: Floats) -> Floats:
        """A vector of length 1 for the middle of each of `boxes`. Look-alikes have close ones."""
        in_patches = boxes / self._patch_sides
        inwards = 0.2 * np.tile(in_patches[:, 2:] - in_patches[:, :2], 2) * [1, 1, -1, -1]
        pooled = [
            self._patches.layers[top : bottom + 1, left : right + 1].float().mean(dim=(0, 1))
            for left, top, right, bottom in (in_patches + inwards).astype(int)
        ]
        mean = self._patches.sample().mean(dim=1, keepdim=True)
        layers = functional.normalize(by_layer(torch.stack(pooled)) - mean, dim=2)
        return functional.normalize(layers.transpose(0, 1).flatten(1)).cpu().double().numpy()


@cache
def _head(device: torch.device) -> Head:
    with np.load(Path(__file__).with_name("head.npz")) as file:
        weights = {name: torch.tensor(file[name]) for name in file if name != "provenance"}
    head = Head(len(weights["mean"]))
    head.load_state_dict(weights)
    return head.eval().to(device)
