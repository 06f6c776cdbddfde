"""Adaptive greedy.

Beside baselines, and then question by question on a generated folder of 1,000 images, with 40,000
hypotheses and 3 million votes. The objectives have the thesis's numbers.
"""

import time

import numpy as np
import scipy.sparse as sp

import submod
from benchmarks.baselines import header, lazy_greedy, row

IMAGES, HYPOTHESES, WINDOWS, QUESTIONS = 1000, 40, 100, 50


def folder(rng):
    shape = (HYPOTHESES, WINDOWS)
    blocks = [rng.random(shape) * (rng.random(shape) < 0.75) * rng.random() for _ in range(IMAGES)]
    return sp.block_diag([sp.csr_array(block) for block in blocks], format="csr")


def measure(votes, clusters, lazy, rng, **options):
    start = time.process_time()
    policy = submod.AdaptiveGreedy(submod.ActiveCoverage(votes, clusters, **options), lazy=lazy)
    item = policy.ask()
    times = [time.process_time() - start]
    for _ in range(QUESTIONS if policy.lazy else QUESTIONS // 5):
        start = time.process_time()
        policy.tell(item, rng.random() < 0.3)
        policy.set_probabilities(0.3 + 0.01 * rng.random(votes.shape[0]))
        item = policy.ask()
        times.append(time.process_time() - start)
    first, later = times[0] * 1000, np.array(times[1:]) * 1000
    return f"{first:.0f} | {np.median(later):.1f} | {later.max():.0f}"


def baseline_rows(size):
    """Sensors that each watch 20 places if they work, which half of them do."""
    rng, k = np.random.default_rng(0), min(size // 10, 1000)
    reach = sp.random_array((size, 2 * size), density=10 / size, rng=rng, format="csr").sign()
    sets = [set(places.tolist()) for places in np.split(reach.indices, reach.indptr[1:-1])]
    works, chance = (rng.random(size) < 0.5).tolist(), rng.uniform(0.2, 0.8, size)
    chances = chance.tolist()

    def ours(function):
        policy = submod.AdaptiveGreedy(function, k)
        policy.run(works.__getitem__)
        return policy.value

    def with_sets():
        covered = set()
        lazy_greedy(
            lambda at: chances[at] * len(sets[at] - covered),
            lambda at: covered.update(sets[at] if works[at] else ()),
            {at: chances[at] * len(sets[at]) for at in range(size)},
            k,
        )
        return len(covered)

    def value(answers):
        return len(set().union(*(sets[at] for at, outcome in answers.items() if outcome)))

    def with_calls():
        answers, now = {}, 0

        def gain(at):
            yes, no = (value(answers | {at: outcome}) - now for outcome in (True, False))
            return chances[at] * yes + (1 - chances[at]) * no

        def add(at):
            nonlocal now
            answers[at] = works[at]
            now = value(answers)

        lazy_greedy(gain, add, {at: gain(at) for at in range(size)}, k)
        return now

    row(
        "AdaptiveGreedy, StochasticCoverage",
        f"{size:,} items, k={k:,}",
        lambda: ours(submod.StochasticCoverage(reach, chance)),
        "sets and heapq",
        with_sets,
    )
    if size <= 10_000:
        row(
            "AdaptiveGreedy, a user's function",
            f"{size:,} items, k={k:,}",
            lambda: ours(
                submod.AdaptiveSetFunction(value, size, chance, pointwise_submodular=True)
            ),
            "the same function and heapq",
            with_calls,
        )


def folder_table():
    rng = np.random.default_rng(0)
    votes = folder(rng)
    by_edge = votes.copy()
    by_edge.data = rng.integers(1, 20_000, votes.nnz).astype(float)
    clusterings = {
        "500, by hypothesis": rng.integers(500, size=votes.shape[0]),
        "20,000, by vote": by_edge,
    }
    sigma = rng.uniform(0.5, 1, votes.shape[0])
    print("| Objective | Clusters | First question, ms | Next: median, ms | Next: worst, ms |")
    print("|---|---|---|---|---|")
    for name, lazy, options in [
        ("5.10, lazy", True, {}),
        ("5.10, plain", False, {}),
        ("5.12R, lazy", True, {"sigma": sigma}),
        ("5.12, plain", False, {"objective": "5.12", "sigma": sigma}),
        ("5.13, plain", False, {"objective": "5.13"}),
    ]:
        for label, clusters in clusterings.items():
            print(f"| {name} | {label} | {measure(votes, clusters, lazy, rng, **options)} |")


def main(_):
    header()
    for size in (300, 30_000):
        baseline_rows(size)
    print()
    folder_table()
