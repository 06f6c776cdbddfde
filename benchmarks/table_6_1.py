"""Table 6.1 of the thesis: every person detector at 5, 8, 10 and 16 detections an image."""

from dataclasses import replace

import dpm
from benchmarks.accuracy import LIMIT, evaluate_methods, parse_arguments
from bridge.cli.terminal import table
from bridge.methods.greedy import Clustering, Expansion, Greedy, Influence
from bridge.methods.nms import NMS
from bridge.methods.passive import Pixel, Window

LIMITS = (5, 8, 10, LIMIT)
MEASURES = ("ap", "ap11", "auc", "max_recall")


def detectors(folder):
    base = dpm.load_model(folder / "release3/VOC2008/person_final.mat")
    others = {
        "voc-release4": "release4/VOC2007/person_final.mat",
        "voc-release5": "release5/VOC2007/person_final.mat",
        "voc-grammar": "release5/VOC2007/person_grammar_final.mat",
    }
    return {
        "baseline": (base, NMS()),
        "greedy": (base, Greedy()),
        "greedy-clust": (base, Greedy(clustering=Clustering())),
        "passive, window": (base, Window()),
        "passive, pixel": (base, Pixel()),
        **{name: (dpm.load_model(folder / path), NMS()) for name, path in others.items()},
    }


def ablations(base):
    """The tuned greedy detector with a feature taken away, or set as in the thesis."""
    tuned = Greedy()
    return {
        "greedy, no expansion": (base, replace(tuned, expansion=None)),
        "greedy, no overlap discount": (base, replace(tuned, overlap=None)),
        "greedy, no map discounts": (base, replace(tuned, roots=None, parts=None)),
        "greedy, expansion with power 2": (base, replace(tuned, expansion=Expansion(power=2))),
        "greedy, discs of radius 2 alone": (base, Greedy(Influence(2), Influence(2), None, None)),
    }


def figures(evaluations):
    """The mean of each measure on all images, then on the images with people."""
    protocols = evaluations, [each.where_present() for each in evaluations]
    return [
        f"{sum(getattr(each, measure) for each in protocol) / len(protocol):.3f}"
        for protocol in protocols
        for measure in MEASURES
    ]


def main():
    arguments = parse_arguments(__doc__)
    methods = detectors(arguments.models)
    results = evaluate_methods(
        arguments.dataset, methods | ablations(methods["baseline"][0]), arguments.workers
    )
    groups = {limit: [limit] for limit in LIMITS} | {"Average": LIMITS}
    rows = [
        [group, name, *figures([results[name].top(limit) for limit in limits])]
        for group, limits in groups.items()
        for name in methods
    ]
    names = "AP", "11-point AP", "AUC", "recall"
    header = [f"{images}: {name}" for images in ("All", "People") for name in names]
    print(table(["Most", "Detector", *header], rows), end="\n\n")
    baseline = results["baseline"]
    leads = [
        [
            name,
            dpm.bootstrap_ap(result, baseline),
            dpm.bootstrap_ap(result.where_present(), baseline.where_present()),
            f"{result.where_present().ap11 - baseline.where_present().ap11:+.3f}",
        ]
        for name, result in results.items()
        if name.startswith(("greedy", "passive"))
    ]
    print(table([f"Lead over the baseline at {LIMIT}", *header[::4], header[5]], leads))


if __name__ == "__main__":
    main()
