"""Networks.

From a networkx graph to 50 seeds under independent cascades (IC) and linear thresholds (LT), beside
pynetim's IMM and judged by cynetdiff's simulations; or to 10 central nodes, beside NetworKit.
"""

from functools import partial

import networkit
import networkx as nx
import numpy as np
from cynetdiff.utils import networkx_to_ic_model, networkx_to_lt_model
from pynetim import IMGraph, IMMAlgorithm

import submod
from benchmarks.measuring import duration, once, row, table

K = 50
MODELS = {
    "IC": ("independent_cascade", networkx_to_ic_model),
    "LT": ("linear_threshold", networkx_to_lt_model),
}


def imm(graph, model, epsilon):
    chances = [chance for *_, chance in graph.edges(data="influence")]
    network = IMGraph(list(graph.edges), chances, directed=True, renumber=False)
    return list(IMMAlgorithm(network, model, epsilon, random_seed=0).run(K))


def influence(name, graph, models, *, epsilon, simulations):
    for _, head, edge in graph.edges(data=True):
        edge["activation_prob"] = edge["influence"] = 1 / len(graph.pred[head])
    for model in models:
        full_name, simulator = MODELS[model]
        options = {"model": full_name, "probability": "weighted_cascade"}
        ours, result = once(partial(submod.influence_seeds, graph, K, **options))
        theirs, seeds = once(partial(imm, graph, model, epsilon))
        judge = simulator(graph, rng=0)[0]
        spreads = [
            judge.compute_marginal_gains(each, [], simulations)[0] for each in (result.items, seeds)
        ]
        report(f"{name}, {model}", ours, theirs, spreads[0] / spreads[1])


def closeness(name, graph):
    def peer():
        converted = networkit.nxadapter.nx2nk(graph)
        group = networkit.centrality.GroupHarmonicCloseness(converted, 10).run()
        return group.scoreOfGroup(converted, group.groupMaxHarmonicCloseness())

    networkit.setNumberOfThreads(1)
    ours, result = once(partial(submod.group_closeness, graph, 10))
    theirs, value = once(peer)
    report(f"{name}, closeness", ours, theirs, result.value / value)


def report(problem, ours, theirs, value):
    row(problem, duration(ours), f"{theirs / ours:.1f}x", f"{value:.2f}")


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


def main(data):
    submod.influence_seeds(nx.path_graph(3), 1)  # imports
    table("Problem", "Ours", "Lead", "Value over theirs")
    votes = snap(data, "Wiki-Vote.txt", nx.DiGraph)
    influence("Wiki-Vote", votes, MODELS, epsilon=0.1, simulations=5000)
    influence("1M edges", followers(400_000, 1_000_000), ["LT"], epsilon=0.3, simulations=200)
    closeness("Facebook", snap(data, "facebook_combined.txt", nx.Graph))
