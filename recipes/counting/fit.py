"""Fit the head behind `bridge.detect_like`, on drawn crowds and on crops of VOC2007 trainval.

python -m recipes.counting.fit VOC2007_TRAINVAL CACHE_FOLDER dpm/fewshot/counting/head.npz

The network's features take ten minutes of one core and 2 GB in the cache, and the fit as long.
"""

import json
from itertools import count
from pathlib import Path

import click
import numpy as np
import torch
from tqdm import trange

import dpm
from dpm.fewshot.counting.photo import MOST_EXAMPLES, OBJECT_SIDE
from dpm.fewshot.counting.similarity import FEATURES, Examples, Patches, similarity_features
from dpm.fewshot.head import CELLS, Head, Targets, cell_targets, head_loss
from dpm.fewshot.network import PATCH
from recipes.counting.pictures import SIDE, crops, drawn
from recipes.counting.sprites import Voc

GRID = SIDE // PATCH
DRAWN, DRAWN_PER_CROP = 1000, 4
BATCH = 5
EXAMPLES = [1, 2, 3, 3, 3, 3, 5, MOST_EXAMPLES]  # each step draws one of these numbers of examples
SIMILARITY_GAIN = 4  # or the 1,536 features, which know nothing of the examples, would drown them


def fill(cache, voc):
    """Keep each picture's pixels, boxes and features."""
    backbone, real = dpm.Dinov2(), zip(count(), crops(np.random.default_rng(0), voc))

    def keep(name, pixels, boxes):
        if len(boxes) >= 3 and not (cache / f"{name}.npz").exists():
            layers = backbone.layers(pixels, (GRID, GRID)).cpu().numpy()
            np.savez(cache / f"{name}.npz", layers=layers, boxes=boxes, pixels=pixels)

    for seed in trange(DRAWN):
        keep(f"drawn{seed}", *drawn(np.random.default_rng(seed), voc))
        if seed % DRAWN_PER_CROP == 0 and (crop := next(real, None)):
            keep(f"voc{crop[0]}", *crop[1])
    (cache / "full").touch()


class Picture:
    """A cached picture, with the similarity maps of some of its objects."""

    def __init__(self, path, rng):
        with np.load(path) as file:
            self.layers, boxes = torch.from_numpy(file["layers"]), file["boxes"] / PATCH
            colours = file["pixels"].reshape(GRID, PATCH, GRID, PATCH, 3).mean(axis=(1, 3)) / 255
        patches = Patches(self.layers, torch.tensor(colours).float())
        self.examples = torch.tensor(rng.permutation(boxes)[:MOST_EXAMPLES]).float()
        self.maps = Examples(patches, self.examples).maps(patches).half()
        self.targets = cell_targets(boxes, np.zeros((CELLS * GRID,) * 2, bool))

    def inputs(self, rng):
        some = rng.permutation(len(self.examples))[: rng.choice(EXAMPLES)]
        similarity = similarity_features(self.maps[some].float(), self.examples[some])
        return torch.cat([self.layers, similarity], dim=2)


@click.command(help=__doc__)
@click.argument("trainval", type=Path)
@click.argument("cache", type=Path)
@click.argument("out", type=Path)
@click.option("--steps", default=4000)
def main(trainval, cache, out, steps):
    cache.mkdir(exist_ok=True)
    if not (cache / "full").exists():
        fill(cache, Voc(trainval))
    rng = np.random.default_rng(0)
    torch.manual_seed(0)
    pictures = [Picture(path, rng) for path in sorted(cache.glob("*.npz"))]

    sample = torch.cat([picture.inputs(rng).flatten(0, 1)[::29] for picture in pictures])
    head = Head(sample.shape[1])
    head.spread, head.mean = torch.std_mean(sample, dim=0)
    head.spread[-FEATURES:] /= SIMILARITY_GAIN
    head.usual_sides *= OBJECT_SIDE / PATCH
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, steps, pct_start=0.05)
    for _ in trange(steps, mininterval=30):
        batch = [pictures[index] for index in rng.integers(len(pictures), size=BATCH)]
        fields = zip(*(picture.targets for picture in batch), strict=True)
        targets = Targets(*(torch.tensor(np.stack(each)) for each in fields))
        head_loss(*head(torch.stack([each.inputs(rng) for each in batch])), targets).backward()
        torch.nn.utils.clip_grad_norm_(head.parameters(), 2)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()

    made = {"recipe": "recipes.counting.fit", "pictures": len(pictures), "steps": steps}
    weights = {name: each.half().numpy() for name, each in head.state_dict().items()}
    np.savez_compressed(out, provenance=json.dumps(made), **weights)


if __name__ == "__main__":
    main()
