"""Search the greedy detector's options by evolution. Give it a training split, never a test one.

Each round ranks a population on images drawn afresh, by the mean of AP on all images and on those
with people, and mutates the best. The survivors then meet on a larger draw.
"""

import argparse
import math
import random
from dataclasses import replace
from pathlib import Path

import dpm
from benchmarks.accuracy import evaluate_methods
from bridge.methods.greedy import Clustering, Expansion, Greedy, Influence, OverlapDiscount
from bridge.methods.nms import NMS

INFLUENCE = {
    "radius": [0, 1, 1.5, 2, 3, 4, 5, (1, 2), (2, 4), (2, 1)],
    "decay": ["flat", "linear", "quadratic"],
    "shift": [-1, -0.5, 0, 1],
    "octaves": [0.2, 0.5, 1, 1.5, math.inf],
}
SPACE = {
    "roots": INFLUENCE,
    "parts": INFLUENCE,
    "overlap": {
        "strength": [0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1, 1.5],
        "over": ["union", "larger", "smaller", "candidate", "detection"],
        "least": [0, 0.2, 0.3, 0.4, 0.5, 0.6],
        "combine": ["sum", "max"],
    },
    "expansion": {
        "max_area": [1.5, 2, 2.5, 3, 4, 6],
        "least": [0.7, 0.8, 0.9, 0.95, 0.99],
        "power": [0.25, 0.5, 0.75, 1, 2],
    },
}
START = Greedy(
    Influence(1, "flat", 0, math.inf),
    Influence(0, "flat", 0, 1),
    OverlapDiscount(0.6, "candidate", 0.4, "sum"),
    Expansion(2.5, 0.99, 0.5),
)
POPULATION, SURVIVORS = 36, 6


def mutated(method, draw):
    for _ in range(draw.randint(1, 3)):
        feature = draw.choice(list(SPACE))
        option, values = draw.choice(list(SPACE[feature].items()))
        changed = replace(getattr(method, feature), **{option: draw.choice(values)})
        method = replace(method, **{feature: changed})
    return method


def ranked(methods, model, images, workers):
    """The methods from best to worst. The best few are printed, after the baseline."""
    results = evaluate_methods(images, {each: (model, each) for each in [NMS(), *methods]}, workers)
    scores = {each: (r.ap + r.where_present().ap) / 2 for each, r in results.items()}
    order = sorted(set(methods), key=lambda each: (-scores[each], repr(each)))
    for each in [NMS(), *order[:SURVIVORS]]:
        print(f"{scores[each]:.4f}, recall {results[each].max_recall:.3f}: {each}")
    print(flush=True)
    return order


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dataset", type=Path)
    parser.add_argument("model")
    parser.add_argument("--split", default="trainval")
    parser.add_argument("--images", type=int, default=700, help="in each round")
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--workers", type=int)
    arguments = parser.parse_args()
    dataset, draw = list(dpm.load_dataset(arguments.dataset, arguments.split)), random.Random(0)
    model = dpm.load_model(arguments.model)

    def best_of(methods, count):
        images = draw.sample(dataset, min(count, len(dataset)))
        return ranked(methods, model, images, arguments.workers)[:SURVIVORS]

    best = [START]
    for _ in range(arguments.rounds):
        children = [mutated(draw.choice(best), draw) for _ in range(POPULATION - len(best))]
        best = best_of(best + children, arguments.images)
    winner = best_of(best, 4 * arguments.images)[0]
    clustered = [replace(winner, clustering=Clustering(pixels)) for pixels in (4, 8, 16, 32)]
    best_of([winner, *clustered], arguments.images)


if __name__ == "__main__":
    main()
