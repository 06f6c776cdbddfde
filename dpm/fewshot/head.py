"""A small network that is trained for one class, on the frozen network's feature maps.

It has 2 x 2 cells for each patch. Each cell votes for the box of the object that it lies in, with
a score that estimates that box's IoU. Boxes are `x1 y1 x2 y2` in patches.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from dpm.boxes import Floats, area
from dpm.errors import InputError
from dpm.fewshot.network import HAS_BFLOAT16, LAYERS, WIDTH

CELLS = 2
"""Along a patch's side."""

_CHANNELS, _FINE_CHANNELS = 64, 32
_DROPOUT = 0.2
_MIDDLE = 0.65  # cells within this share of a box's half-sides from its centre vote for it
_PATCHES_A_STEP = 1300
_STEP_SIZE, _WEIGHT_DECAY = 4e-3, 0.05


def _block(inputs: int, outputs: int, dilation: int = 1) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, 3, padding=dilation, dilation=dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU())


class Head(nn.Module):
    """From `(images, rows, columns, width)` features to each cell's log-odds and box."""

    mean: Tensor
    spread: Tensor
    usual_sides: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))
        self.register_buffer("usual_sides", torch.ones(2))
        self.reduce = nn.Linear(width, _CHANNELS)
        self.near = _block(_CHANNELS, _CHANNELS)
        self.far = nn.Sequential(_block(_CHANNELS, _CHANNELS, 2), _block(_CHANNELS, _CHANNELS, 4))
        self.split = nn.Conv2d(_CHANNELS, _FINE_CHANNELS * CELLS**2, 1)
        self.fine = _block(_FINE_CHANNELS, _FINE_CHANNELS)
        self.last = nn.Conv2d(_FINE_CHANNELS, 5, 1)
        with torch.no_grad():
            self.last.weight *= 0.1
        self.last.bias = nn.Parameter(torch.tensor([-3.0, 0, 0, 0, 0]))  # most are background

    @staticmethod
    def from_arrays(arrays: Mapping[str, NDArray[Any]]) -> "Head":
        """The head whose `arrays` these are."""
        head = Head(WIDTH * len(LAYERS))
        try:
            head.load_state_dict({name: torch.tensor(array) for name, array in arrays.items()})
        except RuntimeError as error:
            raise InputError("the model's head is damaged: its arrays do not fit") from error
        return head.eval()

    def arrays(self) -> dict[str, NDArray[Any]]:
        """The weights by name, free of any device."""
        return {name: each.float().cpu().numpy() for name, each in self.state_dict().items()}

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """`(images, 2 * rows, 2 * columns)` log-odds, and as many boxes."""
        gain = 1 / self.spread
        if self.training:
            gain = functional.dropout(gain, _DROPOUT)
        # Standardizing the weights instead of the features saves passes over the larger array.
        weight = self.reduce.weight * gain
        hidden = functional.linear(features.float(), weight, self.reduce.bias - weight @ self.mean)
        hidden = hidden.permute(0, 3, 1, 2)
        hidden = hidden + self.near(hidden.relu())
        hidden = hidden + self.far(hidden)
        cells = functional.pixel_shuffle(self.split(hidden), CELLS).relu()
        outputs = self.last(self.fine(cells)).permute(0, 2, 3, 1).float()
        sides = self.usual_sides * outputs[..., 3:].clamp(-4, 4).exp()
        centres = outputs.new_tensor(cell_centres(outputs.shape[1:3]))
        centres = centres + outputs[..., 1:3] * sides / 2
        return outputs[..., 0], torch.cat([centres - sides / 2, centres + sides / 2], dim=-1)

    @torch.no_grad()
    def votes(self, features: Tensor) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """For one `(rows, columns, width)` map: each cell's score from 0 to 1, and its box."""
        odds, boxes = self(features[None])
        return odds[0].sigmoid().cpu().numpy(), boxes[0].cpu().numpy()


def cell_centres(cells: Sequence[int]) -> Floats:
    """`(rows, columns, 2)`: the `x y` of the middle of each of so many `cells`, in patches."""
    return (np.indices(cells[::-1]).T + 0.5) / CELLS


class Targets(NamedTuple):
    """For each cell: its object's box, its share of that object's weight, and if it counts."""

    boxes: Tensor
    weight: Tensor
    counted: Tensor


def cell_targets(objects: Floats, ignored: NDArray[np.bool_]) -> tuple[NDArray[np.generic], ...]:
    """The fields of `Targets` for one image's `objects`, and its `ignored` cells."""
    centres = cell_centres(ignored.shape)
    boxes, weight = np.tile([0.0, 0, 1, 1], (*ignored.shape, 1)), np.zeros(ignored.shape)
    nearest = np.full(ignored.shape, np.inf)
    for box in objects[np.argsort(-area(objects))]:
        # However slender the box, its reach takes in a line of cells.
        reach = np.maximum(_MIDDLE * (box[2:] - box[:2]) / 2, 0.55 / CELLS)
        distance = (np.abs(centres - (box[:2] + box[2:]) / 2) / reach).max(axis=2)
        own = (distance <= 1) & (distance < nearest)
        boxes[own], nearest[own] = box, distance[own]
        weight[own] = max(own.sum(), 1) ** -0.5  # or large objects would be all that it learns
    weight /= weight[weight > 0].mean() if weight.any() else 1
    return boxes.astype(np.float32), weight.astype(np.float32), (weight > 0) | ~ignored


def head_loss(odds: Tensor, boxes: Tensor, targets: Targets) -> Tensor:
    """Quality focal loss (Li et al., 2020) for the scores, and generalized IoU for the boxes."""

    def areas(low: Tensor, high: Tensor) -> Tensor:
        sides = (high - low).clamp(min=0)
        return sides[..., 0] * sides[..., 1]

    (low, high), (true_low, true_high) = boxes.chunk(2, -1), targets.boxes.chunk(2, -1)
    shared = areas(low.maximum(true_low), high.minimum(true_high))
    union = areas(low, high) + areas(true_low, true_high) - shared
    hull = areas(low.minimum(true_low), high.maximum(true_high))
    overlap, positive = shared / union, targets.weight > 0
    quality = overlap.detach() * positive
    missed = functional.binary_cross_entropy_with_logits(odds, quality, reduction="none")
    focal = missed * (odds.sigmoid() - quality).square()
    scoring = (focal * torch.where(positive, targets.weight, targets.counted)).sum()
    framing = (targets.weight * (2 - overlap - union / hull)).sum()
    return (scoring + framing) / targets.weight.sum().clamp(min=20)


def train_head(
    features: Tensor,
    objects: Sequence[Floats],
    ignored: NDArray[np.bool_],
    *,
    steps: int = 400,
    seed: int = 0,
    progress: Callable[[range], Iterable[int]] = iter,
) -> Head:
    """A head that is trained on the device of `features`.

    Args:
        features: `(images, rows, columns, width)` feature maps.
        objects: for each image, `(n, 4)` boxes in patches. There must be at least one in all.
        ignored: `(images, 2 * rows, 2 * columns)` cells that do not count as background.
        steps: of the optimizer. Each takes about 1,300 patches.
        seed: decides the first weights and the order of the images.
        progress: wraps the steps.
    """
    device, random = features.device, np.random.default_rng(seed)
    columns = zip(*map(cell_targets, objects, ignored), strict=True)
    targets = Targets(*(torch.tensor(np.stack(each), device=device) for each in columns))
    sides = np.vstack([each[:, 2:] - each[:, :2] for each in objects])
    batch = max(round(_PATCHES_A_STEP / features[0, ..., 0].numel()), 2)
    rounds = steps * batch // len(features) + 1
    order = np.concatenate([random.permutation(len(features)) for _ in range(rounds)])
    with torch.random.fork_rng([]), torch.enable_grad():
        torch.manual_seed(seed)
        head = Head(features.shape[-1]).to(device)
        head.spread, head.mean = torch.std_mean(features.flatten(0, 2)[::7].float(), dim=0)
        head.spread += 1e-3
        head.usual_sides.copy_(torch.tensor(np.median(sides, axis=0)))
        optimizer = torch.optim.AdamW(head.parameters(), weight_decay=_WEIGHT_DECAY, foreach=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, _STEP_SIZE, steps, pct_start=0.1)
        for step in progress(range(steps)):
            rows = order[step * batch : (step + 1) * batch].tolist()
            with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
                odds, boxes = head(features[rows])
            head_loss(odds, boxes, Targets(*(each[rows] for each in targets))).backward()
            nn.utils.clip_grad_norm_(head.parameters(), 2)
            optimizer.step()
            schedule.step()
            optimizer.zero_grad()
    return head.eval()
