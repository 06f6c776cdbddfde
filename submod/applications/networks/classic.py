"""The classic coverage problems, each as one call on a networkx graph.

Edges lead from a node to those that it covers; an undirected edge leads both ways. An argument
that gives a number for each node is a mapping, or the name of a node attribute.
"""

from typing import Any

from submod import CoverResult, InputError, Selection, SetCover, cover, maximize
from submod.applications.networks.conversion import length_attribute, network_of
from submod.inputs import check_options


def maximum_coverage(
    graph: Any,
    k: int | None = None,
    *,
    candidates: Any = None,
    weights: Any = None,
    **options: Any,
) -> Selection:
    """The `k` nodes that cover the most: their neighbours and, in a plain graph, themselves.

    Greedy reaches at least 1 - 1/e of the optimum, in about the time needed to read the edges.

    Args:
        graph: Any networkx graph. If it is directed, a node covers its successors.
        k: The most nodes to pick.
        candidates: The nodes that can be picked. By default those with `bipartite=0` if every
            node has that attribute, and otherwise all. One side of a bipartite graph covers only
            the other side.
        weights: How much each covered node counts, as a mapping or a node attribute. By default 1.
        **options: For `maximize`, such as `existing`, `barred`, `constraints`, `time_limit`,
            `improve`, `budget` and `quotas`. `costs` and `groups` may name node attributes.

    Returns:
        The nodes. Its `value` is the weight that they cover.

    Raises:
        InputError: If a candidate is no node, or a weight is missing or negative.

    Example:
        >>> import networkx as nx
        >>> maximum_coverage(nx.path_graph("abcdef"), 2).items
        ['b', 'e']
    """
    check_options(options, maximize, "maximum_coverage")
    function = SetCover.from_networkx(graph, candidates, weight=None, weights=weights)
    return maximize(function, k, **options)


def dominating_set(
    graph: Any,
    *,
    radius: float | None = None,
    distance: str | None = "length",
    weights: Any = None,
    candidates: Any = None,
    **options: Any,
) -> CoverResult:
    """A cheap set of nodes such that every node is in the set, next to it, or within `radius`.

    Greedy costs at most 1 + ln(the most nodes that one dominates) times the optimum.

    Args:
        graph: Any networkx graph. If it is directed, a node dominates its successors.
        radius: How far a node dominates, along shortest paths. By default one edge.
        distance: The edge attribute that `radius` measures, or None to count hops. By default the
            one named like a length, and hops only if the edges hold no numbers.
        weights: How much each node counts towards a `fraction`, as a mapping or a node attribute.
            By default 1. A node of weight 0 need not be dominated.
        candidates: The nodes that can be picked. By default all, in a bipartite graph too.
        **options: For `cover`, such as `existing`, `barred`, `constraints`, `time_limit`,
            `improve` and `fraction`. `costs` may name a node attribute.

    Returns:
        The nodes and their `cost`. Its `uncovered` lists the nodes that no candidate dominates.

    Raises:
        InputError: If a candidate is no node, a cost or a length is missing or negative, or it
            is not clear which attribute is the length.

    Example:
        >>> import networkx as nx
        >>> dominating_set(nx.star_graph(5)).items
        [0]
    """
    check_options(options, cover, "dominating_set")
    if radius is None and distance not in ("length", None):
        raise InputError("distance is for a radius; give that too")
    lengths = None if radius is None else length_attribute(graph, distance, "length")
    network = network_of(graph, candidates, distance=lengths, demands=weights)
    return cover(network.function(radius), **options)
