"""Influence maximization beside its peers, judged by cynetdiff's simulations; and group closeness.

    python -m benchmarks.networks DATA [--million]

Every time includes the conversion from networkx. On the generated graph lazy greedy is stopped
once it has taken 11 times as long as submod.
"""

import argparse
import heapq
import time
from pathlib import Path

import networkx as nx
import numpy as np

import submod

K = 50
MODELS = {"IC": "independent_cascade", "LT": "linear_threshold"}


def timed(work, *arguments, **options):
    start = time.perf_counter()
    outcome = work(*arguments, **options)
    return time.perf_counter() - start, outcome


def simulator(graph, model):
    from cynetdiff.utils import networkx_to_ic_model, networkx_to_lt_model

    return (networkx_to_ic_model if model == "IC" else networkx_to_lt_model)(graph, rng=0)[0]


def lazy_greedy(graph, model, trials, seconds):
    """CELF over cynetdiff, with no seeds if it runs out of time."""
    deadline, cascades, seeds = time.perf_counter() + seconds, simulator(graph, model), []
    heap = [(-np.inf, node, -1) for node in graph]
    while len(seeds) < K and time.perf_counter() < deadline:
        _, node, seen_at = heapq.heappop(heap)
        if seen_at == len(seeds):
            seeds.append(node)
        else:
            gain = cascades.compute_marginal_gains(seeds, [node], trials)[1]
            heapq.heappush(heap, (-gain, node, len(seeds)))
    return seeds if len(seeds) == K else None


def imm(graph, model, epsilon):
    from pynetim import IMGraph, IMMAlgorithm

    chances = [chance for *_, chance in graph.edges(data="influence")]
    network = IMGraph(list(graph.edges), chances, directed=True, renumber=False)
    return list(IMMAlgorithm(network, model, epsilon, random_seed=0).run(K))


def influence(name, graph, *, trials, epsilon, runs, patience):
    for _, head, edge in graph.edges(data=True):
        edge["activation_prob"] = edge["influence"] = 1 / len(graph.pred[head])
    for model, full in MODELS.items():
        judge = simulator(graph, model)
        options = {"model": full, "probability": "weighted_cascade"}
        ours, result = timed(submod.influence_seeds, graph, K, **options)
        for method, (seconds, seeds) in {
            "submod": (ours, result.items),
            f"lazy greedy over cynetdiff, {trials} trials": timed(
                lazy_greedy, graph, model, trials, patience * ours
            ),
            f"pynetim IMM, epsilon {epsilon}": timed(imm, graph, model, epsilon),
            "highest degree": timed(heapq.nlargest, K, graph, key=graph.out_degree),
        }.items():
            value = "stopped"
            if seeds:
                tenths = [judge.compute_marginal_gains(seeds, [], runs // 10)[0] for _ in range(10)]
                value = f"{np.mean(tenths):.0f} ± {np.std(tenths, ddof=1) / 10**0.5:.0f}"
            row(name, model, method, seconds, ours, value)


def row(name, problem, method, seconds, ours, value):
    cells = name, problem, method, f"{seconds:.3g}", f"{seconds / ours:.1f}x", value
    print("|", " | ".join(cells), "|", flush=True)


def closeness(name, graph):
    import networkit

    def peer():
        converted = networkit.nxadapter.nx2nk(graph)
        group = networkit.centrality.GroupHarmonicCloseness(converted, 10).run()
        return group.scoreOfGroup(converted, group.groupMaxHarmonicCloseness())

    networkit.setNumberOfThreads(1)
    ours, result = timed(submod.group_closeness, graph, 10)
    row(name, "closeness", "submod", ours, ours, f"{result.value:.1f}")
    seconds, value = timed(peer)
    row(name, "closeness", "NetworKit", seconds, ours, f"{value:.1f}")


def snap(data, name, kind):
    graph = nx.read_edgelist(data / "coverage/snap" / name, create_using=kind)
    return nx.convert_node_labels_to_integers(graph)


def followers(nodes, edges):
    """A directed graph whose in-degrees and out-degrees have long tails, and are unrelated."""
    draw, fame = np.random.default_rng(0), np.arange(10, nodes + 10) ** -0.6
    ends = [draw.choice(nodes, 2 * edges, p=draw.permutation(fame) / fame.sum()) for _ in range(2)]
    pairs = dict.fromkeys(zip(ends[0].tolist(), ends[1].tolist(), strict=True))
    graph = nx.empty_graph(nodes, nx.DiGraph)
    graph.add_edges_from([pair for pair in pairs if pair[0] != pair[1]][:edges])
    return graph


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--million", action="store_true", help="a generated graph instead")
    arguments = parser.parse_args()
    submod.influence_seeds(nx.path_graph(3), 1)  # imports
    print("| Graph | Problem | Method | Seconds | Beside submod | Value |\n" + "|---" * 6 + "|")
    if arguments.million:
        graph = followers(400_000, 1_000_000)
        influence(f"{graph.size():,} edges", graph, trials=100, epsilon=0.3, runs=400, patience=11)
        return
    graph = snap(arguments.data, "Wiki-Vote.txt", nx.DiGraph)
    influence("Wiki-Vote", graph, trials=200, epsilon=0.1, runs=5000, patience=np.inf)
    closeness("Facebook", snap(arguments.data, "facebook_combined.txt", nx.Graph))
    closeness("30,000 nodes", nx.barabasi_albert_graph(30_000, 5, seed=0))


if __name__ == "__main__":
    main()
