"""Scoring, and the selection methods.

On one thread, with release 3's person model and 16 picks for each 500x375 photo. Windows that span
several photos of the mosaic overlap more than their share of others, so a graph outgrows the
pixels.
"""

from functools import partial

import bridge
import dpm
from benchmarks import inputs
from benchmarks.measuring import best_time, small_and_large

PICKS = 16


def jobs(model, paths, across):
    # Asking for the model's own smallest size keeps a large mosaic from being scaled down.
    smallest = model.cell_size * max(max(component.size) for component in model.components)
    scanner = dpm.Scanner(model, threads=1, min_size=smallest)
    image = inputs.wall(paths, across, (500, 375))
    (scene,) = scanner.scan(image, keep_responses=True)
    return {"Scoring": partial(scanner.scan, image)} | {
        f"`{name}`": partial(method.select, scene, PICKS * len(paths))
        for name, method in bridge.METHODS.items()
    }


def main(data):
    folder, paths = data / "models/release3/VOC2008", inputs.photos(data)
    person = dpm.load_model(folder / "person_final.mat")
    headings = "Step", "One photo", "A mosaic of 25"
    small_and_large(headings, jobs(person, paths[:1], 1), jobs(person, paths[:25], 5))

    models = [dpm.load_model(path) for path in sorted(folder.glob("*.mat"))]
    image = dpm.load_image(paths[0])

    def seconds(some):
        return best_time(partial(bridge.Detector(some, threads=1).detect, image))[0]

    ratio = seconds(models) * len(models) / sum(map(seconds, models))
    print(f"\nRelease 3's {len(models)} classes together take {ratio:.1f} times the mean class.")
