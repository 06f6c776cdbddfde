"""What a run of training works on: which images, in what memory, and which in each round.

Early rounds take negatives from a small pool of images only. Against all the background a young
model does best by scoring everything alike, and then its latent choices learn nothing.
"""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import cycle, islice
from typing import Any, NamedTuple

import numpy as np

from dpm.boxes import Ints, area
from dpm.datasets import AnnotatedImage, Dataset
from dpm.errors import InputError
from dpm.features.hog import HOG, MAX_SCALE, Hog
from dpm.io.documents import reading
from dpm.training import initialization
from dpm.training.mining import Sample
from dpm.training.settings import FEWEST_OBJECTS, TrainingSettings

# A window needs a cell of the image all around it. Objects that fill more of theirs lack that, and
# if most do, the model learns that objects lie at the image's edge.
_CROP_SHARE = 0.75

_FINEST_ROOT = 4 * math.sqrt(initialization.ROOT_CELLS[0])
_ENLARGED_SIDE = 48

# Of the memory budget: what Python and the solver take, and what searching a pixel takes.
_OVERHEAD_BYTES = 300_000_000
_SEARCH_BYTES = 250

DETECTION_INTERVAL = 10
MINING_INTERVAL = 5

ROOT_ROUNDS = 4
ROOT_POOL = 120
PART_POOL = 600

_OBJECT_BATCH = 600
_SWEEP_BATCH = 1000

# A new model fires everywhere, so a few images at a time teach it more than many at once.
_RAMP = 20, 40, 80


class Workload:
    """Everything that follows from the dataset and the settings, before any pixel is read.

    Attributes:
        features: HOG, at the scale that the objects need.
        samples: the `images` that fit the budget, or their tiles, shuffled.
        objects: how many of the `annotated` objects those hold.
        roots, boundaries: the first shape, and the aspect ratios that part its pairs.
        searches: how many images the budget lets be searched at a time.
    """

    def __init__(self, dataset: Dataset, label: str, settings: TrainingSettings) -> None:
        self.dataset, self.label, self.settings = dataset, dataset.find_label(label), settings
        order = np.random.default_rng(settings.seed).permutation(len(dataset)).tolist()
        self.features = _features_for([image.only(self.label) for image in dataset])
        self.samples = [Sample.of(index, dataset[index], self.label) for index in order]
        if scale := self.features.scale:
            tiled = (Sample.tiles(i, len(dataset), dataset[i], self.label, scale) for i in order)
            self.samples = [tile for tiles in tiled for tile in tiles]
        boxes = np.concatenate([np.empty((0, 4)), *(s.objects for s in self.samples)])
        self.annotated, self.pairs = len(boxes), settings.pairs_for(len(boxes))
        self._check_examples()
        self.boundaries = initialization.aspect_boundaries(boxes, self.pairs)
        self.roots = initialization.choose_roots(boxes, self.pairs)

        # The cache gets half, since resuming holds it twice; the searches get the other half.
        self.cache_bytes = int(settings.memory * 1e9 - _OVERHEAD_BYTES) // 2
        search_bytes = _SEARCH_BYTES * max(math.prod(s.image.size) for s in self.samples)
        self.searches = max(self.cache_bytes // search_bytes, 1)
        full = replace(self.roots, anchors=(((0, 0),) * settings.parts,) * self.pairs)
        kept = set(self.holding(self.cache_bytes // full.row_bytes // 3))
        self.samples = [s for s in self.samples if s in kept or not len(s.objects)]
        self.objects = sum(len(sample.objects) for sample in kept)
        self.images = len({sample.index % len(dataset) for sample in self.samples})
        self.cost = settings.cost_for(self.objects)

    def identity(self) -> dict[str, Any]:
        """What the model depends on, as JSON values. Stored checkpoints are known by it."""
        digest = hashlib.sha256()
        for image in (sample.image for sample in self.samples):
            with reading(image.path):
                about = image.id, image.size, image.path.stat().st_size, image.objects
            digest.update(ascii(about).encode())
        settings = {k: np.asarray(v).tolist() for k, v in asdict(self.settings).items()}
        del settings["detail"]  # which is for backbones
        return {"label": self.label, "images": digest.hexdigest(), **settings}

    def summary(self) -> str:
        roots = ", ".join(f"{rows}x{columns}" for rows, columns in self.roots.sizes)
        share = "" if self.objects == self.annotated else f" (of {self.annotated}: memory is short)"
        scale = f" scaled by {self.features.scale:.2f}" if self.features.scale else ""
        images = f"{self.images} images{scale}"
        return f"{self.label}: {self.objects} objects{share}, {images}, roots {roots}"

    def holding(self, objects: int) -> list[Sample]:
        """The first samples with objects, until they hold that many."""
        samples = [sample for sample in self.samples if len(sample.objects)]
        counts = np.cumsum([len(sample.objects) for sample in samples])
        return samples[: np.searchsorted(counts, objects) + 1]

    def folds(self, count: int) -> Ints:
        """Each sample's fold. Those with objects are dealt first, so that every fold has some."""
        dealt = sorted(self.samples, key=lambda sample: not len(sample.objects))
        folds = np.full(len(self.dataset), -1)
        images = list(dict.fromkeys(sample.index % len(folds) for sample in dealt))
        folds[images] = np.arange(len(images)) % count
        return np.resize(folds, max(len(folds), *(sample.index + 1 for sample in dealt)))

    def _check_examples(self) -> None:
        if self.annotated < FEWEST_OBJECTS * self.pairs:
            raise InputError(
                f"too few examples: the dataset has {self.annotated} of {self.label!r}, not "
                f"counting difficult ones; training needs {FEWEST_OBJECTS} for each pair of "
                "components, where DINOv2 `features` need one"
            )
        refuse_crops([sample.image for sample in self.samples], _CROP_SHARE)


def refuse_crops(images: Sequence[AnnotatedImage], share: float) -> None:
    """Raise `InputError` if most objects fill this `share` of their images."""
    shares = np.concatenate([area(i.xyxy[i.required]) / math.prod(i.size) for i in images])
    if (crops := int((shares >= share).sum())) > len(shares) / 2:
        raise InputError(
            f"no background to learn from: {crops} of the {len(shares)} objects fill their images, "
            "and tight crops do not show where an object ends, even beside empty photos; "
            "use the photos that they were cut from"
        )


def _features_for(images: Sequence[AnnotatedImage]) -> Hog:
    """HOG, with a scale of its own if the finest root is too large for most objects."""
    sides = [np.sqrt(area(image.xyxy[image.required])) for image in images]
    seen = [each * HOG.zoom(image.size) for each, image in zip(sides, images, strict=True)]
    if not any(map(len, sides)) or np.median(np.concatenate(seen)) >= _FINEST_ROOT:
        return HOG
    return Hog(min(_ENLARGED_SIDE / max(float(np.median(np.concatenate(sides))), 1), MAX_SCALE))


class Round(NamedTuple):
    """One search of `samples`, for negatives too in those of `pool`; then one convex step."""

    name: str
    samples: list[Sample]
    pool: frozenset[int]
    interval: int


def plan_rounds(samples: Sequence[Sample], rounds: int) -> list[list[Round]]:
    """Take turns through the images in batches, sweep them all, then sweep those with objects.

    The result has the rounds before the parts are added, those after that, and the sweeps.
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
    return [
        turns("roots", samples[:ROOT_POOL], root_sizes),
        turns("parts", samples[:PART_POOL], part_sizes),
        sweep("sweep", samples, MINING_INTERVAL)
        + sweep("fine sweep", with_objects, DETECTION_INTERVAL),
    ]


def _rounds(
    stage: str, batches: Sequence[Sequence[Sample]], pool: Sequence[Sample], interval: int
) -> list[Round]:
    indices = frozenset(sample.index for sample in pool)
    return [
        Round(f"{stage} {number}/{len(batches)}", list(dict.fromkeys(batch)), indices, interval)
        for number, batch in enumerate(batches, 1)
    ]
