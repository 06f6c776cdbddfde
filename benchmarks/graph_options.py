"""Accuracy of the window and the pixel method with each way of building their graphs."""

from typing import get_args

import dpm
from benchmarks.accuracy import evaluate_methods, parse_arguments
from bridge.cli.terminal import table
from bridge.graphs import Merged, Separate, Weighting
from bridge.graphs.options import Bias
from bridge.methods.passive import Pixel, Window

METHODS = {
    "Window()": Window(),
    "Window, size_corrected=True": Window(weighting=Weighting(size_corrected=True)),
    "Window, centring=3": Window(weighting=Weighting(centring=3)),
    **{f'Window, Merged("{bias}")': Window(Merged(bias)) for bias in get_args(Bias)},
    "Window, Separate()": Window(Separate()),
    "Pixel()": Pixel(),
    "Pixel, size_corrected=True": Pixel(weighting=Weighting(size_corrected=True)),
    "Pixel, centring=3": Pixel(weighting=Weighting(centring=3)),
    "Pixel, Merged()": Pixel(Merged()),
    'Pixel, objective="sum-max"': Pixel(objective="sum-max"),
    'Pixel, objective="edge-count"': Pixel(objective="edge-count"),
}


def main():
    arguments = parse_arguments(__doc__)
    model = dpm.load_model(arguments.models / "release3/VOC2008/person_final.mat")
    methods = {name: (model, method) for name, method in METHODS.items()}
    rows = [
        [name, *(f"{value:.3f}" for value in (each.ap, each.where_present().ap, each.max_recall))]
        for name, each in evaluate_methods(arguments.dataset, methods, arguments.workers).items()
    ]
    print(table(["Graph", "AP, all images", "AP, images with people", "Recall"], rows))


if __name__ == "__main__":
    main()
