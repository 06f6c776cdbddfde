"""Time submod's graph functions, selector, command and distributed greedy beside baselines.

    python -m tests.benchmarks.interfaces [--lines 5000000]

Inputs are random, and the command's baseline needs pandas. Times are wall-clock seconds,
the best of three where a run is under a second.
"""

import argparse
import heapq
import json
import random
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import networkx as nx
import numpy as np
from scipy import sparse
from sklearn.metrics import pairwise_distances

import submod

# What a user would write without this library: pandas, scipy and a heap.
SCRIPT = """
import heapq, sys, numpy as np, pandas as pd, scipy.sparse as sp
table = pd.read_csv(sys.argv[1], sep=sys.argv[2], dtype={"source": str, "target": str})
rows, columns = (pd.factorize(table[name])[0] for name in ("source", "target"))
W = sp.csr_array((table.get("weight", np.ones(len(table))), (rows, columns)))
best, heap, value = np.zeros(W.shape[1]), sorted(zip(-W.sum(1), range(W.shape[0]))), 0
for _ in range(int(sys.argv[3])):
    while True:
        row = heapq.heappop(heap)[1]
        span = slice(W.indptr[row], W.indptr[row + 1])
        at, votes = W.indices[span], W.data[span]
        gain = np.maximum(votes - best[at], 0).sum()
        if not heap or gain >= -heap[0][0]:
            break
        heapq.heappush(heap, (-gain, row))
    best[at] = np.maximum(best[at], votes)
print(best.sum())
"""


def timed(work):
    times = []
    while len(times) < 3 and sum(times) < 1:
        start = time.perf_counter()
        outcome = work()
        times.append(time.perf_counter() - start)
    return min(times), outcome


def row(task, size, ours, baseline_name, baseline):
    (mine, value), (theirs, their_value) = timed(ours), timed(baseline)
    print(
        f"| {task} | {size} | {mine:.3g} | {baseline_name} | {theirs:.3g} | {theirs / mine:.1f}x "
        f"| {value:.6g} / {their_value:.6g} |",
        flush=True,
    )


def lazy_greedy(gain, add, candidates, k=None):
    """The value and size of the textbook answer. Without `k`, it picks until nothing gains."""
    heap = sorted((-gain(each), each) for each in candidates)
    value = count = 0
    while heap and count != k:
        each = heapq.heappop(heap)[1]
        now = gain(each)
        if heap and now < -heap[0][0]:
            heapq.heappush(heap, (-now, each))
        elif now > 0:
            add(each)
            value, count = value + now, count + 1
    return value, count


def cover_sets(sets, k=None):
    covered = set()
    return lazy_greedy(
        lambda at: len(sets[at] - covered), lambda at: covered.update(sets[at]), sets, k
    )


def neighbourhoods(graph):
    return {node: {node, *near} for node, near in graph.adjacency()}


def balls(graph, radius):
    return {node: set(nx.single_source_dijkstra_path_length(graph, node, radius)) for node in graph}


def sampled_influence(graph, k, probability, samples):
    reached, nodes, draw = defaultdict(set), list(graph), random.Random(0)
    near = {node: list(others) for node, others in graph.adjacency()}
    for sample in range(samples):
        queue = [draw.choice(nodes)]
        reached[queue[0]].add(sample)
        for node in queue:
            for other in near[node]:
                if draw.random() < probability and sample not in reached[other]:
                    reached[other].add(sample)
                    queue.append(other)
    return cover_sets(reached, k)[0] * len(graph) / samples


def graph_rows(nodes):
    graph, size = nx.barabasi_albert_graph(nodes, 5, seed=1), f"{nodes:,} nodes"
    k = min(100, nodes // 100)
    row(
        "maximum_coverage",
        size,
        lambda: submod.maximum_coverage(graph, k).value,
        "sets and heapq",
        lambda: cover_sets(neighbourhoods(graph), k)[0],
    )
    row(
        "dominating_set",
        size,
        lambda: submod.dominating_set(graph).cost,
        "sets and heapq",
        lambda: cover_sets(neighbourhoods(graph))[1],
    )
    samples = submod.influence_seeds(graph, k, probability=0.03).function.matrix.shape[1]
    row(
        "influence_seeds",
        size,
        lambda: submod.influence_seeds(graph, k, probability=0.03).value,
        "as many samples in Python",
        lambda: sampled_influence(graph, k, 0.03, samples),
    )
    streets = nx.convert_node_labels_to_integers(nx.grid_2d_graph(nodes // 100, 100))
    draw = random.Random(0)
    nx.set_edge_attributes(streets, {edge: draw.uniform(1, 4) for edge in streets.edges}, "weight")
    row(
        "maximal_covering_location",
        size,
        lambda: submod.maximal_covering_location(streets, k, radius=10).value,
        "networkx Dijkstra and heapq",
        lambda: cover_sets(balls(streets, 10), k)[0],
    )


def selector_row(count):
    points = np.random.default_rng(0).normal(size=(count, 32))

    def error(rows):
        return pairwise_distances(points, points[rows], metric="sqeuclidean").min(axis=1).mean()

    def by_hand():
        distances = pairwise_distances(points) ** 2
        votes, best, picks = distances.max() - distances, np.zeros(count), []

        def add(at):
            picks.append(at)
            np.maximum(best, votes[at], out=best)

        lazy_greedy(lambda at: np.maximum(votes[at] - best, 0).sum(), add, range(count), 50)
        return error(picks)

    row(
        "SubsetSelector (mean squared distance)",
        f"{count:,} points",
        lambda: error(submod.SubsetSelector(50).fit(points).indices_),
        "scikit-learn, numpy and heapq",
        by_hand,
    )


def distributed_row(count):
    matrix = sparse.random_array((count, 5000), density=0.02, rng=0, format="csr")
    shards = submod.random_shards(matrix, 8)
    row(
        "distributed_maximize, 8 shards",
        f"{matrix.nnz:,} edges",
        lambda: submod.distributed_maximize(shards, 100).value,
        "maximize on the whole",
        lambda: submod.maximize(submod.FacilityLocation(matrix), 100).value,
    )


def command_rows(lines, folder):
    draw = np.random.default_rng(0)
    sites, tracts = max(100, lines // 25), max(100, lines // 10)
    pairs = draw.choice(sites * tracts, lines, replace=False)
    ids = [column.tolist() for column in np.divmod(pairs, tracts)]
    weights = draw.integers(1, 10_000, size=lines).tolist()
    files = {
        " ": ("source target\n", map("{} {}\n".format, *ids)),
        ",": ("source,target,weight\n", map("site_{},tract_{},0.{:04}\n".format, *ids, weights)),
    }
    for separator, (header, body) in files.items():
        path, k = folder / "edges.txt", str(min(100, lines // 100))
        path.write_text(header + "".join(body))
        ours = [sys.executable, "-m", "submod", "select", path, "-k", k, "--json"]
        theirs = [sys.executable, "-c", SCRIPT, path, separator, k]
        row(
            f"submod select, {'numeric ids' if separator == ' ' else 'text ids and weights'}",
            f"{lines:,} lines",
            lambda ours=ours: json.loads(subprocess.check_output(ours))["value"],
            "pandas, scipy and heapq",
            lambda theirs=theirs: float(subprocess.check_output(theirs)),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, default=5_000_000, help="of the large edge list")
    lines = parser.parse_args().lines
    print("| Interface | Input | submod, s | Baseline | Baseline, s | Speed-up | Values |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for count in (1000, lines):
            command_rows(count, Path(folder))
    for nodes in (500, 30_000):
        graph_rows(nodes)
    for count in (300, 5000):
        selector_row(count)
    for count in (1000, 100_000):
        distributed_row(count)


if __name__ == "__main__":
    main()
