"""The steps of training a mixture of stars on HOG, in order."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import TypeVar

import numpy as np

from dpm.boxes import Floats, Ints
from dpm.datasets import Dataset
from dpm.errors import InputError
from dpm.io.files import StrPath
from dpm.model.structure import Model
from dpm.parallel import Progress, available_cores, parallel_map
from dpm.training import finishing, initialization
from dpm.training.cache import Cache
from dpm.training.checkpoint import Checkpoint, RunState
from dpm.training.mining import Sample, mine, scanner_for
from dpm.training.result import Training
from dpm.training.settings import FEWEST_OBJECTS
from dpm.training.shape import PART_SIDE
from dpm.training.solver import Solution, solve
from dpm.training.workload import DETECTION_INTERVAL, Round, Workload, plan_rounds

Result = TypeVar("Result")

_WARPED_OBJECTS = 2000
_RANDOM_WINDOWS = 4000
_SIGHTED_OBJECTS = 2000
_NEGATIVES_IN_A_ROUND = 12_000
_ROUGH, _FINE = 2e-3, 2e-4

# A calibration fitted with fold models holds for the model only if they score as it does. Fitted
# roughly on four fifths of the images, they raise twice as many false alarms.
FOLDS = 20


class StarTrainer:
    """Each step changes `state`, depends on nothing else that changes, and says how it went.

    The arguments are those of `train`.
    """

    def __init__(
        self,
        workload: Workload,
        checkpoint: StrPath | None,
        workers: int | None,
        scheduler: str | None,
        progress: Progress,
    ) -> None:
        self.workload, self.scheduler, self.progress = workload, scheduler, progress
        self.store = None if checkpoint is None else Checkpoint(checkpoint)
        self.threads = workers or available_cores()
        self.workers = workers if scheduler else min(self.threads, workload.searches)
        self.state = RunState(Cache(workload.roots, workload.cache_bytes), workload.roots.zeros())

    def run(self, report: Callable[[str], object]) -> Training:
        """Run the steps that the checkpoint lacks, and `report` each."""
        identity, steps = self.workload.identity(), self.steps()
        report(self.workload.summary())
        if self.store and (stored := self.store.load(identity, self.workload.cache_bytes)):
            self.state = stored
            report(f"resuming after step {stored.done} of {len(steps)}")
        for name, step in steps[self.state.done :]:
            outcome = step()
            self.state.done += 1
            if self.store:
                self.store.save(self.state, identity)
            report(f"[{self.state.done}/{len(steps)}] {name}: {outcome}")
        return self.result()

    def steps(self) -> list[tuple[str, Callable[[], str]]]:
        schedule = plan_rounds(self.workload.samples, self.workload.settings.rounds)
        roots, parts, sweeps = (
            [(r.name, partial(self.run_round, r)) for r in stage] for stage in schedule
        )
        halve = [("halving channels", self.halve_channels)] if self.workload.settings.quick else []
        grow = [("placing parts", self.add_parts)] if self.workload.settings.parts else []
        ending = [("folds", self.fit_folds), ("boxes", self.fit_boxes)]
        return [("warped roots", self.fit_warped), *roots, *grow, *parts, *halve, *sweeps, *ending]

    def fit_warped(self) -> str:
        cache, samples = self.state.cache, self.workload.holding(_WARPED_OBJECTS)
        samples += [s for s in self.workload.samples if not len(s.objects)][:100]
        windows = math.ceil(min(_RANDOM_WINDOWS, 10 * self.workload.objects) / len(samples))
        fixed = cache.shape, self.workload.boundaries, windows, self.workload.settings.seed
        for examples in self._map(partial(initialization.warped_examples, *fixed), samples, "warp"):
            cache.add(examples, self.state.weights)
        initialization.face_one_way(cache)
        return self._improve(_ROUGH)

    def run_round(self, batch: Round) -> str:
        cache, weights = self.state.cache, self.state.weights
        scanner = scanner_for(cache.shape.model(weights, self.workload.label, batch.interval))
        mined = sum(sample.index in batch.pool for sample in batch.samples)
        limit = min(max(_NEGATIVES_IN_A_ROUND // (mined * self.workload.pairs), 8), 40)
        cache.drop_objects_of(np.array([sample.index for sample in batch.samples]))
        work = partial(mine, scanner, cache.shape, batch.pool, limit)
        for examples in self._map(work, batch.samples, batch.name):
            cache.add(examples, weights)
        return self._improve(_ROUGH)

    def add_parts(self) -> str:
        state, parts = self.state, self.workload.settings.parts
        shape, state.weights = initialization.add_parts(state.cache.shape, state.weights, parts)
        state.cache = Cache(shape, self.workload.cache_bytes)
        return f"{parts} of {PART_SIDE}x{PART_SIDE} cells on each root"

    def halve_channels(self) -> str:
        self.state.results["projection"] = self.state.cache.shape.main_channels(self.state.weights)
        return self._improve(_ROUGH)

    def fit_folds(self) -> str:
        """Settle the weights; then fit them again from nothing, without each fold in turn."""
        outcome, cache = self._improve(_FINE), self.state.cache
        fold_of_row = self.workload.folds(FOLDS)[cache.image[: len(cache)]]
        cost, start = self.workload.cost * FOLDS / (FOLDS - 1), cache.shape.zeros()
        others = (np.flatnonzero(fold_of_row != fold) for fold in range(FOLDS))
        fold_models = [self._solve(rows, start, cost, _FINE).weights for rows in others]
        self.state.results["folds"] = np.array(fold_models)
        return outcome

    def fit_boxes(self) -> str:
        fold_models = [scanner_for(self._model(weights)) for weights in self.state.results["folds"]]
        work = partial(finishing.sight, fold_models, self.workload.folds(len(fold_models)))
        sightings = self._map(work, self.workload.holding(_SIGHTED_OBJECTS), "boxes")
        predictors, threshold = finishing.fit_boxes_and_threshold(sightings, self.workload.pairs)
        self.state.results |= {"predictors": predictors, "threshold": np.array(threshold)}
        return f"threshold {threshold:.2f}"

    def result(self) -> Training:
        workload, results = self.workload, self.state.results
        dataset, folds = workload.dataset, workload.folds(len(results["folds"]))
        provenance = {
            "method": "latent SVM",
            "settings": workload.identity() | {"pairs": workload.pairs, "cost": workload.cost},
            "images": workload.images,
            "objects": workload.objects,
        }

        def finished(weights: Floats) -> Model:
            model = self._model(weights, results["predictors"])
            threshold, features = float(results["threshold"]), workload.features
            return replace(model, threshold=threshold, features=features, provenance=provenance)

        def images(fold: int) -> Dataset:
            chosen = np.flatnonzero(folds[: len(dataset)] == fold).tolist()
            return Dataset((dataset[index] for index in chosen), dataset.label_ids)

        fold_models = [(finished(w), images(fold)) for fold, w in enumerate(results["folds"])]
        return Training(
            finished(self.state.weights), [fold for fold in fold_models if len(fold[1])]
        )

    def _improve(self, tolerance: float) -> str:
        """The convex step."""
        state, cache = self.state, self.state.cache
        positives = int(cache.positive.sum())
        if positives < FEWEST_OBJECTS // 2:
            smallest = min(cache.shape.sizes, key=math.prod)
            height, width = (cells * cache.shape.cell_size for cells in smallest)
            if self.store:  # resuming would fail alike, and it would block another run
                self.store.remove()
            raise InputError(
                f"too few examples: the detector's windows fit only {positives} of the objects; "
                f"the others are much smaller than {width} x {height} pixels, or of other shapes"
            )
        rows = np.arange(len(cache))
        state.weights, objectives = self._solve(rows, state.weights, self.workload.cost, tolerance)
        cache.drop_easy(state.weights)
        return (
            f"{positives} positives, {len(cache) - positives} hard negatives, objective "
            f"{objectives[0]:.3f} -> {objectives[-1]:.3f} in {len(objectives) - 1} iterations"
        )

    def _solve(self, rows: Ints, start: Floats, cost: float, tolerance: float) -> Solution:
        cache, projection = self.state.cache, self.state.results.get("projection")
        fit = partial(solve, tolerance=tolerance, threads=self.threads, projection=projection)
        return fit(cache, rows, start, cost)

    def _model(self, weights: Floats, predictors: Floats | None = None) -> Model:
        shape = self.state.cache.shape
        return shape.model(weights, self.workload.label, DETECTION_INTERVAL, predictors)

    def _map(
        self, work: Callable[[Sample], Result], samples: list[Sample], name: str
    ) -> Iterable[Result]:
        results = parallel_map(work, samples, workers=self.workers, scheduler=self.scheduler)
        return self.progress(results, len(samples), name)
