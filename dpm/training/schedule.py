"""Which images each round searches.

Early rounds take negatives from a small pool of images only. Against all the background a young
model does best by scoring everything alike, and then its latent choices learn nothing.
"""

import math
from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from dpm.training.mining import Sample

DETECTION_INTERVAL = 10
MINING_INTERVAL = 5

ROOT_ROUNDS = 4
ROOT_POOL = 120
PART_POOL = 600

_OBJECT_BATCH = 600
_SWEEP_BATCH = 1000

# A new model fires everywhere, so a few images at a time teach it more than many at once.
_RAMP = 20, 40, 80


class Round(NamedTuple):
    """One search of `samples`, for negatives too in those of `pool`; then one convex step."""

    name: str
    samples: list[Sample]
    pool: frozenset[int]
    interval: int


class Schedule(NamedTuple):
    """Rounds before the parts are added, after that, and then over all the images."""

    roots: list[Round]
    parts: list[Round]
    sweeps: list[Round]


def plan_rounds(samples: Sequence[Sample], rounds: int) -> Schedule:
    """Take turns through the images in batches, sweep them all, then sweep those with objects.

    Examples stay cached between an image's turns, so every convex step sees all that were found.
    """
    with_objects = [sample for sample in samples if len(sample.objects)]
    ramp = [(0, size) for size in _RAMP if size < len(samples)]

    def turns(stage: str, pool: Sequence[Sample], sizes: list[tuple[int, int]]) -> list[Round]:
        objects, negatives = cycle(with_objects), cycle(pool)
        batches = [[*islice(objects, a), *islice(negatives, b)] for a, b in sizes]
        return _rounds(stage, batches, pool, MINING_INTERVAL)

    def sweep(stage: str, pool: Sequence[Sample], interval: int) -> list[Round]:
        pieces = math.ceil(len(pool) / _SWEEP_BATCH)
        return _rounds(stage, [pool[i::pieces] for i in range(pieces)], pool, interval)

    root_sizes = ramp + [(_OBJECT_BATCH, ROOT_POOL // 2)] * min(ROOT_ROUNDS, rounds)
    part_sizes = [(_OBJECT_BATCH, 40), *ramp] + [(_OBJECT_BATCH, PART_POOL // 3)] * (rounds - 1)
    return Schedule(
        turns("roots", samples[:ROOT_POOL], root_sizes),
        turns("parts", samples[:PART_POOL], part_sizes),
        sweep("sweep", samples, MINING_INTERVAL)
        + sweep("fine sweep", with_objects, DETECTION_INTERVAL),
    )


def _rounds(
    stage: str, batches: Sequence[Sequence[Sample]], pool: Sequence[Sample], interval: int
) -> list[Round]:
    indices = frozenset(sample.index for sample in pool)
    return [
        Round(f"{stage} {number}/{len(batches)}", list(dict.fromkeys(batch)), indices, interval)
        for number, batch in enumerate(batches, 1)
    ]
