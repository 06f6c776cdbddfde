"""What the accuracy tables share: every method's detections from one pass over the images."""

import argparse
from collections import defaultdict
from pathlib import Path

import dpm
from bridge.cli.terminal import progress

LIMIT = 16


def parse_arguments(description):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("dataset", type=Path, help="a VOC folder")
    parser.add_argument("models", type=Path, help="the folder of release3, release4 and release5")
    parser.add_argument("--split", default="test")
    parser.add_argument("--images", type=int, help="use only this many of the first images")
    parser.add_argument("--workers", type=int, help="cores to use; by default all")
    arguments = parser.parse_args()
    arguments.dataset = dpm.load_dataset(arguments.dataset, arguments.split)[: arguments.images]
    return arguments


def evaluate_methods(dataset, methods, workers=None):
    """Evaluations by name, for `{name: (model, method)}`. All the models share one pyramid."""
    models = list(dict.fromkeys(model for model, _ in methods.values()))
    scanner = dpm.Scanner(models, threads=1)

    def detect(image):
        scenes = dict(zip(models, scanner.scan(image.path, keep_responses=True), strict=True))
        return {name: each.select(scenes[model], LIMIT) for name, (model, each) in methods.items()}

    found = defaultdict(list)
    results = dpm.parallel_map(detect, dataset, workers=workers)
    for result in progress(results, len(dataset), "Detecting"):
        for name, detections in result.items():
            found[name].append(detections)
    return {
        name: dpm.evaluate(dataset, found[name], model.label)
        for name, (model, _) in methods.items()
    }
