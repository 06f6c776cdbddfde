"""Training the pretrained head. `run_head` is the network itself."""

import numpy as np
import torch
from torch import nn

from dpm.fewshot.patches import NEAR, NEIGHBOURS
from dpm.fewshot.pretrained import APPEARANCE_WIDTH, BINS, DILATIONS, run_head

WIDTH, SIMILARITIES, BATCH = 48, 15, 8
_FLIP = [NEIGHBOURS.index((y, -x)) for y, x in NEIGHBOURS]
_FLIP += [len(NEIGHBOURS) + slot for slot in _FLIP[:NEAR]]
_SCALES = torch.tensor([2.0] * len(_FLIP) + [3.0] * SIMILARITIES + [6.0] * APPEARANCE_WIDTH)
_ODDS = 2 + 2 * BINS  # the distances to the box's sides follow
_BLIND = 0.4  # the share of examples without appearance, which other backbones lack


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.first, self.last = nn.Linear(len(_SCALES), WIDTH), nn.Linear(WIDTH, _ODDS + 4)
        self.whole = nn.Linear(WIDTH, WIDTH, bias=False)
        # Muon takes matrices, so each convolution's weights lie flat.
        self.layers = nn.ModuleList(nn.Linear(9 * WIDTH, WIDTH) for _ in DILATIONS)
        self.last.bias.data[:2] = -3

    def forward(self, inputs):
        return run_head(self.weights(), inputs, torch).float()

    def weights(self):
        return {
            "first": (self.first.weight * _SCALES).T,
            "first_bias": self.first.bias,
            "layers": torch.stack([each.weight.T.view(3, 3, WIDTH, WIDTH) for each in self.layers]),
            "biases": torch.stack([layer.bias for layer in self.layers]),
            "global": 0.3 * self.whole.weight.T,
            "last": self.last.weight.T,
            "last_bias": self.last.bias,
        }

    def arrays(self):
        return {name: each.detach().contiguous().numpy() for name, each in self.weights().items()}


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
    probabilities = inside[:, 2:_ODDS].unflatten(1, (2, BINS)).log_softmax(2)
    misplaced = -(probabilities * (1 - bins.abs()).clamp(0)).sum((1, 2))
    guess = (inside[:, _ODDS:] + 1).clamp(max=4).exp()
    own, true, both = ((s[:, :2] + s[:, 2:]).prod(1) for s in (guess, sides, guess.minimum(sides)))
    overlap = both / (own + true - both)
    clear = torch.zeros(len(table)).index_put((rows,), ((overlap.detach() - 0.3) / 0.4).clamp(0, 1))
    missed = nn.functional.binary_cross_entropy_with_logits(
        outputs[:, :2], torch.stack([table[:, 4], clear], 1), table[:, 5:], reduction="sum"
    )
    weight = table[rows, 5] * (1.1 - (2 * place - 1).square().sum(1) / 2)
    return 0.7 * missed + (weight * (0.7 * misplaced - 2 * (overlap + 0.05).log())).sum()


def train_head(examples, steps):
    """`examples` are `(likeness, similarity, appearance, targets)`, a photo and a class each."""
    torch.manual_seed(0)
    random, head, by_shape = np.random.default_rng(0), Head(), {}
    for example in examples:
        by_shape.setdefault(example[0].shape, []).append(example)
    kernels = [layer.weight for layer in head.layers]
    rest = [each for each in head.parameters() if all(each is not k for k in kernels)]
    optimizers = [
        torch.optim.Muon(kernels, 0.02, weight_decay=0.03, momentum=0.9),
        torch.optim.AdamW(rest, 4e-3, (0.9, 0.98), weight_decay=0.05, fused=True),
    ]
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(each, lambda n: min((n + 1) / 100, 1 - n / steps))
        for each in optimizers
    ]
    for step in range(steps):
        alike = by_shape[examples[random.integers(len(examples))][0].shape]
        batch = [alike[index] for index in random.integers(len(alike), size=BATCH)]
        *inputs, table = (torch.from_numpy(np.stack(x)) for x in zip(*batch, strict=True))
        gains = [
            1 + 0.15 * torch.randn(BATCH, 1, 1, 1),
            1 + 0.15 * torch.randn(BATCH, 1, 1, SIMILARITIES),
            torch.rand(BATCH, 1, 1, 1) > _BLIND,
        ]
        if step % 2:
            inputs[0], table = inputs[0][..., _FLIP], table.flip(2)[..., [2, 1, 0, 3, 4, 5]]
        x = torch.cat([a.bfloat16() * b.bfloat16() for a, b in zip(inputs, gains, strict=True)], 3)
        with torch.autocast("cpu", torch.bfloat16):
            outputs = head(x.flip(2) if step % 2 else x)
        loss(outputs, table.float()).backward()
        nn.utils.clip_grad_norm_(head.parameters(), 1)
        for each in (*optimizers, *schedules):
            each.step()
        head.zero_grad()
    return head.arrays()
