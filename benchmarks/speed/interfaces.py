"""Graphs, rows, shards and checks.

Beside what a user would write without the library, on random inputs.
"""

import random
from collections import defaultdict
from functools import cache, partial
from itertools import combinations, permutations, product

import networkx as nx
import numpy as np
from scipy import sparse

import submod
from benchmarks.baselines import cover_sets, header, neighbourhoods, row
from benchmarks.inputs import clustered_rows
from benchmarks.measuring import small_and_large
from benchmarks.plain_command import facility_location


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
    for labels, named in [("numbers", graph), ("text", nx.relabel_nodes(graph, "n{}".format))]:
        row(
            f"maximum_coverage, {labels} as labels",
            size,
            lambda named=named: submod.maximum_coverage(named, k).value,
            "sets and heapq",
            lambda named=named: cover_sets(neighbourhoods(named), k)[0],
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
        lambda: submod.maximal_covering_location(streets, k, radius=10, method="lazy").value,
        "networkx Dijkstra and heapq",
        lambda: cover_sets(balls(streets, 10), k)[0],
    )


def row_jobs(count):
    rows, scores = clustered_rows(count, 384), np.random.default_rng(0).random(count)
    return {
        "`rerank`": partial(submod.rerank, scores, rows, 10),
        "`similar_rows`": partial(submod.similar_rows, rows, rows[:5] + 0.1, 10),
        "`farthest_points`": partial(submod.farthest_points, rows, 10),
    }


def two_rounds(shards, k):
    """RandGreeDi, one shard after another."""
    winners = []
    for rows, _ in shards:
        picks = []
        facility_location(rows, k, picks.append)
        winners.append(rows[picks])
    return facility_location(sparse.vstack(winners, format="csr"), k)[0]


def distributed_rows(count):
    matrix = sparse.random_array((count, 5000), density=0.02, rng=0, format="csr")
    shards = submod.random_shards(matrix, 8)
    for name, baseline in [
        ("the same two rounds with heapq", lambda: two_rounds(shards, 100)),
        (
            "maximize on the whole",
            lambda: submod.maximize(submod.FacilityLocation(matrix), 100).value,
        ),
    ]:
        row(
            "distributed_maximize, 8 shards",
            f"{matrix.nnz:,} edges",
            lambda: submod.distributed_maximize(shards, 100).value,
            name,
            baseline,
        )


def subsets(size):
    return (frozenset(each) for n in range(size + 1) for each in combinations(range(size), n))


def is_submodular(value, size):
    """The definition, on every set and pair of other items. Each value is computed once."""
    value = cache(value)
    return all(
        value(given | {a}) - value(given) >= value(given | {a, b}) - value(given | {b}) - 1e-9
        for given in subsets(size)
        for a, b in combinations(set(range(size)) - given, 2)
    )


def seems_submodular(value, size, gains=20_000):
    """The definition on random nested sets, for as many gains as the check computes."""
    draw = random.Random(0)
    for _ in range(gains // 2):
        item, *larger = draw.sample(range(size), int(size ** draw.random()) + 1)
        early, late = (
            value(frozenset([item, *given])) - value(frozenset(given))
            for given in (larger[:-1], larger)
        )
        if late > early + 1e-9:
            return False
    return True


def is_adaptive_submodular(value, size):
    """The same for expected gains, after any answers to items that are equally likely to work."""

    @cache
    def gain(item, answers):
        given = dict(answers)
        return (value(given | {item: True}) + value(given | {item: False})) / 2 - value(given)

    return all(
        gain(a, answers) >= gain(a, answers | {(b, outcome)}) - 1e-9
        for given in subsets(size)
        for outcomes in product((True, False), repeat=len(given))
        for answers in [frozenset(zip(given, outcomes, strict=True))]
        for a, b in permutations(set(range(size)) - given, 2)
        for outcome in (True, False)
    )


def check_rows(size):
    """Up to 14 items every subset is tried, and beyond that a sample."""
    votes = np.random.default_rng(0).random((size, 200))

    def value(items):
        return votes[list(items)].max(axis=0, initial=0).sum()

    plain = is_submodular if size <= 14 else seems_submodular
    for kind, function in [
        ("FacilityLocation", submod.FacilityLocation(votes)),
        ("a user's function", submod.SetFunction(value, size)),
    ]:
        row(
            f"check_submodular, {kind}",
            f"{size:,} items",
            lambda function=function: bool(submod.check_submodular(function)),
            "the definition, " + ("with cached values" if size <= 14 else "on random sets"),
            lambda: plain(value, size),
        )


def adaptive_check_row(size):
    votes = np.random.default_rng(0).random((size, 200))

    def value(answers):
        return votes[[at for at, works in answers.items() if works]].max(axis=0, initial=0).sum()

    row(
        "check_adaptive_submodular",
        f"{size} items",
        lambda: bool(submod.check_adaptive_submodular(submod.StochasticCoverage(votes))),
        "the definition, with cached gains",
        lambda: is_adaptive_submodular(value, size),
    )


def main(_):
    header()
    for rows, sizes in [
        (graph_rows, (500, 20_000)),
        (distributed_rows, (1000, 50_000)),
        (check_rows, (12, 300)),
        (adaptive_check_row, (7,)),
    ]:
        for size in sizes:
            rows(size)
    headings = "Ten picks, 384 columns", "1,000 rows", "20,000 rows"
    small_and_large(headings, row_jobs(1000), row_jobs(20_000))
