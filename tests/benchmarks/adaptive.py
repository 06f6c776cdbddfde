"""Time adaptive greedy on a synthetic folder: 1,000 images, 40,000 hypotheses, 3 million votes.

python -m tests.benchmarks.adaptive
"""

import time

import numpy as np
import scipy.sparse as sp

import submod

IMAGES, HYPOTHESES, WINDOWS, QUESTIONS = 1000, 40, 100, 100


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


def main():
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


if __name__ == "__main__":
    main()
