"""The steps of training, in order."""

import hashlib
import math
from collections.abc import Callable, Iterable
from dataclasses import asdict, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from dpm.arguments import check_count
from dpm.boxes import Floats, Ints, area
from dpm.datasets import Dataset
from dpm.documents import reading
from dpm.errors import InputError
from dpm.files import StrPath
from dpm.model.structure import Model
from dpm.parallel import Progress, available_cores, parallel_map
from dpm.training import finishing, initialization
from dpm.training.cache import Cache
from dpm.training.checkpoint import Checkpoint, State
from dpm.training.layout import PART_SIDE
from dpm.training.mining import Sample, Searcher, mine
from dpm.training.schedule import DETECTION_INTERVAL, Round, plan_rounds
from dpm.training.settings import FEWEST_OBJECTS, TrainingSettings
from dpm.training.solver import solve

Result = TypeVar("Result")

FOLDS = 5
_WARPED_OBJECTS = 2000
_RANDOM_WINDOWS = 4000
_SIGHTED_OBJECTS = 2000
_NEGATIVES_IN_A_ROUND = 12_000
_CROP_SHARE = 0.9
_ROUGH, _FINE = 2e-3, 2e-4

# Of the memory budget: what Python and the solver take, and what searching a pixel takes.
_OVERHEAD_BYTES = 300_000_000
_SEARCH_BYTES = 250


class Training(NamedTuple):
    """The result of `train`.

    Attributes:
        model: trained on all the images.
        folds: pairs of a stand-in for the model and the images that its weights were fitted
            without. It scores them as `model` scores new images, where `model` would flatter them.
    """

    model: Model
    folds: list[tuple[Model, Dataset]]


def train(
    dataset: Dataset,
    label: str,
    settings: TrainingSettings | None = None,
    *,
    checkpoint: StrPath | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    report: Callable[[str], object] = lambda line: None,
    progress: Progress = lambda items, total, description: items,
) -> Training:
    """Train a detector for `label` with the latent SVM. `bridge.train` also calibrates it.

    Args:
        dataset: every object of `label` must be annotated, since all else counts as background.
        checkpoint: a folder for the state after each step. A run goes on from what it holds.
        workers, scheduler: see `dpm.parallel_map`. The model does not depend on them.
        report: is given a line of text after each step.
        progress: wraps each search, as `progress(items, total, description)`.
    """
    if not isinstance(dataset, Dataset) or not isinstance(label, str):
        raise InputError("train needs a dpm.Dataset and a label; see dpm.load_dataset")
    if not isinstance(settings, TrainingSettings | None):
        raise InputError(f"settings must be a dpm.TrainingSettings, not {settings!r}")
    if workers is not None:
        check_count(workers, "workers", 1)
    trainer = _Trainer(dataset, label, settings or TrainingSettings(), workers, scheduler, progress)
    store = None if checkpoint is None else Checkpoint(checkpoint)
    run, steps = trainer.identity(), trainer.steps()
    report(trainer.summary())
    if store and (stored := store.load(run, trainer.cache_bytes)):
        trainer.state = stored
        report(f"resuming after step {stored.done} of {len(steps)}")
    for name, step in steps[trainer.state.done :]:
        outcome = step()
        trainer.state.done += 1
        if store:
            store.save(trainer.state, run)
        report(f"[{trainer.state.done}/{len(steps)}] {name}: {outcome}")
    return trainer.result()


class _Trainer:
    """Each step changes `state`, depends on nothing else that changes, and says how it went."""

    def __init__(
        self,
        dataset: Dataset,
        label: str,
        settings: TrainingSettings,
        workers: int | None,
        scheduler: str | None,
        progress: Progress,
    ) -> None:
        self.dataset, self.label, self.settings = dataset, dataset.find_label(label), settings
        self.scheduler, self.progress = scheduler, progress
        order = np.random.default_rng(settings.seed).permutation(len(dataset)).tolist()
        self.samples = [Sample.of(index, dataset[index], self.label) for index in order]
        boxes = np.concatenate([np.empty((0, 4)), *(s.objects for s in self.samples)])
        self.annotated, self.pairs = len(boxes), settings.pairs_for(len(boxes))
        if len(boxes) < FEWEST_OBJECTS * self.pairs:
            raise InputError(
                f"too few examples: the dataset has {len(boxes)} of {self.label!r}, not counting "
                f"difficult ones; training needs {FEWEST_OBJECTS} for each pair of components"
            )
        if all(_is_crop(sample) for sample in self.samples):
            raise InputError(
                f"no background to learn from: one {self.label!r} fills each image; "
                "add uncropped images, or images without the object"
            )
        self.boundaries = initialization.aspect_boundaries(boxes, self.pairs)
        roots = initialization.choose_roots(boxes, self.pairs)

        # The cache gets half, since resuming holds it twice; the searches get the other half.
        self.cache_bytes = int(settings.memory * 1e9 - _OVERHEAD_BYTES) // 2
        self.threads = workers or available_cores()
        search_bytes = _SEARCH_BYTES * max(math.prod(s.image.size) for s in self.samples)
        room = max(self.cache_bytes // search_bytes, 1)
        self.workers = workers if scheduler else min(self.threads, room)
        full = replace(roots, anchors=(((0, 0),) * settings.parts,) * self.pairs)
        kept = set(self._holding(self.cache_bytes // full.row_bytes // 3))
        self.samples = [
            sample for sample in self.samples if sample in kept or not len(sample.objects)
        ]
        self.objects = sum(len(sample.objects) for sample in kept)
        self.cost = settings.cost_for(self.objects)
        self.state = State(Cache(roots, self.cache_bytes), roots.zeros())

    def identity(self) -> dict[str, Any]:
        """What the model depends on, as JSON values."""
        digest = hashlib.sha256()
        for image in (sample.image for sample in self.samples):
            with reading(image.path):
                about = image.id, image.size, image.path.stat().st_size, image.objects
            digest.update(ascii(about).encode())
        settings = {k: np.asarray(v).tolist() for k, v in asdict(self.settings).items()}
        return {"label": self.label, "images": digest.hexdigest(), **settings}

    def summary(self) -> str:
        roots = ", ".join(f"{rows}x{columns}" for rows, columns in self.state.cache.layout.sizes)
        share = "" if self.objects == self.annotated else f" (of {self.annotated}: memory is short)"
        images = len(self.samples)
        return f"{self.label}: {self.objects} objects{share}, {images} images, roots {roots}"

    def steps(self) -> list[tuple[str, Callable[[], str]]]:
        schedule = plan_rounds(self.samples, self.settings.rounds)
        roots, parts = ([(r.name, partial(self.run_round, r)) for r in stage] for stage in schedule)
        grow = [("placing parts", self.add_parts)] if self.settings.parts else []
        ending = [("folds", self.fit_folds), ("boxes", self.fit_boxes)]
        return [("warped roots", self.fit_warped), *roots, *grow, *parts, *ending]

    def fit_warped(self) -> str:
        cache, samples = self.state.cache, self._holding(_WARPED_OBJECTS)
        samples += [s for s in self.samples if not len(s.objects)][:100]
        windows = math.ceil(min(_RANDOM_WINDOWS, 10 * self.objects) / len(samples))
        fixed = cache.layout, self.boundaries, windows, self.settings.seed
        for examples in self._map(partial(initialization.warped_examples, *fixed), samples, "warp"):
            cache.add(examples, self.state.weights)
        initialization.face_one_way(cache)
        return self._improve(_ROUGH)

    def run_round(self, batch: Round) -> str:
        cache, weights = self.state.cache, self.state.weights
        searcher = Searcher(cache.layout.model(weights, self.label, batch.interval))
        mined = sum(sample.index in batch.pool for sample in batch.samples)
        limit = min(max(_NEGATIVES_IN_A_ROUND // (mined * self.pairs), 8), 40)
        cache.drop_objects_of(np.array([sample.index for sample in batch.samples]))
        work = partial(mine, searcher, cache.layout, batch.pool, limit)
        for examples in self._map(work, batch.samples, batch.name):
            cache.add(examples, weights)
        return self._improve(_ROUGH)

    def add_parts(self) -> str:
        state, parts = self.state, self.settings.parts
        layout, state.weights = initialization.add_parts(state.cache.layout, state.weights, parts)
        state.cache = Cache(layout, self.cache_bytes)
        return f"{parts} of {PART_SIDE}x{PART_SIDE} cells on each root"

    def fit_folds(self) -> str:
        """Settle the weights; then fit them again from nothing, without each fold in turn."""
        outcome, cache = self._improve(_FINE), self.state.cache
        fold_of_row = self._folds()[cache.image[: len(cache)]]
        cost, start = self.cost * FOLDS / (FOLDS - 1), cache.layout.zeros()
        fit = partial(solve, cache, start=start, cost=cost, tolerance=_ROUGH, threads=self.threads)
        stand_ins = [fit(np.flatnonzero(fold_of_row != fold)).weights for fold in range(FOLDS)]
        self.state.results["folds"] = np.array(stand_ins)
        return outcome

    def fit_boxes(self) -> str:
        stand_ins = [Searcher(self._model(weights)) for weights in self.state.results["folds"]]
        work = partial(finishing.sight, stand_ins, self._folds())
        sightings = self._map(work, self._holding(_SIGHTED_OBJECTS), "boxes")
        predictors, threshold = finishing.fit_boxes_and_threshold(sightings, self.pairs)
        self.state.results |= {"predictors": predictors, "threshold": np.array(threshold)}
        return f"threshold {threshold:.2f}"

    def result(self) -> Training:
        results, folds = self.state.results, self._folds()
        provenance = {
            "method": "latent SVM",
            "settings": self.identity() | {"pairs": self.pairs, "cost": self.cost},
            "images": len(self.samples),
            "objects": self.objects,
        }

        def finished(weights: Floats) -> Model:
            model = finishing.with_predictors(self._model(weights), results["predictors"])
            return replace(model, threshold=float(results["threshold"]), provenance=provenance)

        def images(fold: int) -> Dataset:
            chosen = np.flatnonzero(folds == fold).tolist()
            return Dataset((self.dataset[index] for index in chosen), self.dataset.label_ids)

        stand_ins = [(finished(w), images(fold)) for fold, w in enumerate(results["folds"])]
        return Training(finished(self.state.weights), [fold for fold in stand_ins if len(fold[1])])

    def _improve(self, tolerance: float) -> str:
        """The convex step."""
        state, cache = self.state, self.state.cache
        positives = int(cache.positive.sum())
        if positives < FEWEST_OBJECTS // 2:
            smallest = min(cache.layout.sizes, key=math.prod)
            height, width = (cells * cache.layout.cell_size for cells in smallest)
            raise InputError(
                f"too few examples: the detector's windows fit only {positives} of the objects; "
                f"the others are much smaller than {width} x {height} pixels, or of other shapes"
            )
        rows: Ints = np.arange(len(cache))
        state.weights, objectives = solve(
            cache, rows, state.weights, self.cost, tolerance=tolerance, threads=self.threads
        )
        cache.drop_easy(state.weights)
        return (
            f"{positives} positives, {len(cache) - positives} hard negatives, objective "
            f"{objectives[0]:.3f} -> {objectives[-1]:.3f} in {len(objectives) - 1} iterations"
        )

    def _model(self, weights: Floats) -> Model:
        return self.state.cache.layout.model(weights, self.label, DETECTION_INTERVAL)

    def _holding(self, objects: int) -> list[Sample]:
        """The first samples with objects, until they hold that many."""
        samples = [sample for sample in self.samples if len(sample.objects)]
        counts = np.cumsum([len(sample.objects) for sample in samples])
        return samples[: np.searchsorted(counts, objects) + 1]

    def _folds(self) -> Ints:
        """Each image's fold. Those with objects are dealt first, so that every fold has some."""
        dealt = sorted(self.samples, key=lambda sample: not len(sample.objects))
        folds = np.full(len(self.dataset), -1)
        folds[[sample.index for sample in dealt]] = np.arange(len(dealt)) % FOLDS
        return folds

    def _map(
        self, work: Callable[[Sample], Result], samples: list[Sample], name: str
    ) -> Iterable[Result]:
        results = parallel_map(work, samples, workers=self.workers, scheduler=self.scheduler)
        return self.progress(results, len(samples), name)


def _is_crop(sample: Sample) -> bool:
    return bool(area(sample.objects).max(initial=0) >= _CROP_SHARE * math.prod(sample.image.size))
