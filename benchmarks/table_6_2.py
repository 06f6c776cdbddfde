"""Table 6.2 of the thesis: the greedy detector on the 20 VOC classes, from one pyramid an image."""

import numpy as np

import dpm
from benchmarks.accuracy import LIMIT, evaluate_methods, parse_arguments
from bridge.cli.terminal import table
from bridge.methods.greedy import Greedy
from bridge.methods.nms import NMS

LIMITS = (5, 8, LIMIT)


def detectors(folder):
    methods = {}
    for path in sorted((folder / "release3/VOC2008").glob("*_final.mat")):
        model = dpm.load_model(path)
        methods[model.label, "greedy"] = model, Greedy()
        methods[model.label, "voc-release3"] = model, NMS()
        if (later := folder / "release5/VOC2007" / path.name).exists():
            methods[model.label, "voc-release5"] = dpm.load_model(later), NMS()
    return methods


def figures(evaluation):
    """AP and AUC at each limit on the images that hold the class, then on all images."""
    parts = [evaluation.where_present().top(limit) for limit in LIMITS] + [evaluation]
    return [value for each in parts for value in (each.ap, each.auc)]


def main():
    arguments = parse_arguments(__doc__)
    results = evaluate_methods(arguments.dataset, detectors(arguments.models), arguments.workers)
    values = {key: figures(result) for key, result in results.items()}
    for name in ("greedy", "voc-release3"):
        values["Mean", name] = np.mean([row for key, row in values.items() if key[1] == name], 0)
    columns = [*map(str, LIMITS), f"{LIMIT}, all images"]
    header = [f"{column}: {measure}" for column in columns for measure in ("AP", "AUC")]
    rows = [[*key, *(f"{value:.3f}" for value in row)] for key, row in values.items()]
    print(table(["Class", "Detector", *header], rows))


if __name__ == "__main__":
    main()
