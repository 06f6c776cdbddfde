"""The head in torch, for training. `Prior.locate` is the same network in NumPy."""

import numpy as np
import torch
from torch import nn

from dpm.features.learned.patches import NEAR, NEIGHBOURS
from dpm.features.learned.prior import BINS, DILATIONS, GLOBAL_LAYER

WIDTH, CUES, BATCH = 32, 15, 8
_FLIP = [NEIGHBOURS.index((y, -x)) for y, x in NEIGHBOURS]
_FLIP += [len(NEIGHBOURS) + slot for slot in _FLIP[:NEAR]]
_SCALES = torch.tensor([2.0] * len(_FLIP) + [3.0] * CUES)
_KEPT = 2 + 2 * BINS  # the distances to the box's sides only help it to learn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(len(_SCALES), WIDTH), nn.Linear(WIDTH, _KEPT + 4)
        self.whole = nn.Linear(WIDTH, WIDTH, bias=False)
        self.layers = nn.ModuleList(nn.Conv2d(WIDTH, WIDTH, 3, 1, d, d) for d in DILATIONS)
        self.last.bias.data[:2] = -3

    def forward(self, inputs):
        hidden = self.first(inputs * _SCALES.to(inputs.dtype)).permute(0, 3, 1, 2)
        for number, layer in enumerate(self.layers):
            hidden = hidden + layer(hidden.relu())
            if number == GLOBAL_LAYER:
                hidden = hidden + 0.3 * self.whole(hidden.amax((2, 3)))[..., None, None]
        return self.last(hidden.permute(0, 2, 3, 1).relu()).float()

    def arrays(self):
        tensors = {
            "first": (self.first.weight * _SCALES).T,
            "first_bias": self.first.bias,
            "layers": torch.stack([layer.weight.permute(2, 3, 1, 0) for layer in self.layers]),
            "biases": torch.stack([layer.bias for layer in self.layers]),
            "global": 0.3 * self.whole.weight.T,
            "last": self.last.weight[:_KEPT].T,
            "last_bias": self.last.bias[:_KEPT],
        }
        return {name: each.detach().contiguous().numpy() for name, each in tensors.items()}


def targets(image, grid):
    """For each patch: distances to the sides of its smallest box, whether it has one, weights."""
    boxes = image.xyxy / np.tile(image.size, 2) * np.tile(grid[::-1], 2)
    centres = np.indices(grid).reshape(2, -1).T[:, None, ::-1] + 0.5
    table = np.tile([1.0, 1, 1, 1, 0, 1], (len(centres), 1))
    distances = np.concatenate([centres - boxes[:, :2], boxes[:, 2:] - centres], axis=2)
    inside, areas = distances.min(axis=2) > 0, (boxes[:, 2:] - boxes[:, :2]).prod(axis=1)
    if len(rows := np.flatnonzero(inside.any(axis=1))):
        own = np.where(inside, areas, np.inf)[rows].argmin(axis=1)
        # A small object matters as much as a large one, and has fewer patches to say so.
        weight = (1 - 0.7 * image.difficult[own]) * (np.maximum(areas[own], 6) / 150) ** -0.6
        table[rows] = np.column_stack([distances[rows, own], np.ones(len(rows)), weight])
    table[:, 5] *= min(3 / max(len(boxes), 1), 1) ** 0.7  # or crowds would be all that it learns
    return table.reshape(*grid, 6).astype(np.float16)


def loss(outputs, table):
    outputs, table = outputs.flatten(0, 2), table.flatten(0, 2)
    rows = table[:, 4].nonzero()[:, 0]
    inside, sides = outputs[rows], table[rows, :4]
    place = sides[:, :2] / (sides[:, :2] + sides[:, 2:])
    bins = (place * BINS - 0.5).clamp(0, BINS - 1)[..., None] - torch.arange(BINS)
    chances = inside[:, 2:_KEPT].unflatten(1, (2, BINS)).log_softmax(2)
    misplaced = -(chances * (1 - bins.abs()).clamp(0)).sum((1, 2))
    guess = (inside[:, _KEPT:] + 1).clamp(max=4).exp()
    own, true, both = ((s[:, :2] + s[:, 2:]).prod(1) for s in (guess, sides, guess.minimum(sides)))
    overlap = both / (own + true - both)
    clear = torch.zeros(len(table)).index_put((rows,), ((overlap.detach() - 0.3) / 0.4).clamp(0, 1))
    missed = nn.functional.binary_cross_entropy_with_logits(
        outputs[:, :2], torch.stack([table[:, 4], clear], 1), table[:, 5:], reduction="sum"
    )
    weight = table[rows, 5] * (1.1 - (2 * place - 1).square().sum(1) / 2)
    return 0.7 * missed + (weight * (0.7 * misplaced - 2 * (overlap + 0.05).log())).sum()


def train_head(lessons, steps):
    """`lessons` are `(likeness, cues, targets)`, a photo and a class each."""
    torch.manual_seed(0)
    random, head = np.random.default_rng(0), Head().to(memory_format=torch.channels_last)
    by_shape = {}
    for lesson in lessons:
        by_shape.setdefault(lesson[0].shape, []).append(lesson)
    optimizer = torch.optim.AdamW(
        head.parameters(), betas=(0.9, 0.98), weight_decay=0.05, fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 4e-3, steps, pct_start=0.1, cycle_momentum=False
    )
    for step in range(steps):
        alike = by_shape[lessons[random.integers(len(lessons))][0].shape]
        batch = [alike[index] for index in random.integers(len(alike), size=BATCH)]
        likeness, cues, table = (torch.from_numpy(np.stack(x)) for x in zip(*batch, strict=True))
        if step % 2:
            likeness, cues = likeness.flip(2)[..., _FLIP], cues.flip(2)
            table = table.flip(2)[..., [2, 1, 0, 3, 4, 5]]
        likeness = likeness.bfloat16() * (1 + 0.15 * torch.randn(BATCH, 1, 1, 1)).bfloat16()
        cues = cues.bfloat16() * (1 + 0.15 * torch.randn(BATCH, 1, 1, CUES)).bfloat16()
        with torch.autocast("cpu", torch.bfloat16):
            outputs = head(torch.cat([likeness, cues], 3))
        loss(outputs, table.float()).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return head.arrays()
