"""The classic problems of coverage and closeness, each as one call on a networkx graph.

Edges lead from a node to those that it covers; an undirected edge leads both ways. An argument
that gives a number for each node is a mapping, or the name of a node attribute.
"""

from dataclasses import replace
from typing import Any

import numpy as np

import submod
from submod import CoverResult, InputError, Selection, cover, maximize
from submod.applications.networks._traversal import ClosenessState, Traversal
from submod.applications.networks.network import Network, length_attribute, network_of
from submod.constraints import Limits, as_constraints
from submod.inputs import as_count, check_options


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
    function = submod.SetCover.from_networkx(graph, candidates, weight=None, weights=weights)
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


def group_closeness(
    graph: Any,
    k: int,
    *,
    distance: str | None = "length",
    candidates: Any = None,
    existing: Any = None,
    barred: Any = None,
    constraints: Any = None,
    improve: bool = False,
    time_limit: float | None = None,
) -> Selection:
    """The `k` nodes with the highest harmonic closeness as a group.

    That is the sum, over all other nodes, of 1 / the distance from the nearest of the `k`. A node
    that none reaches adds 0, so the graph need not be connected. If `c` is `k` / the length of the
    shortest edge, greedy's value plus `c` is at least 1 - 1/e of the optimum plus `c`.

    Args:
        graph: Any networkx graph. If it is directed, paths lead from the group.
        k: How many nodes to pick.
        distance: The edge attribute that holds lengths, or None to count hops. By default the one
            named like a length, and hops only if the edges hold no numbers.
        candidates: The nodes that can be picked. By default all.
        existing: Nodes that the group holds. They count towards `k`.
        barred: Nodes that it does not hold.
        constraints: Further limits, as for `maximize`. They must allow a group of `k`.
        improve: Spend more time on a better answer.
        time_limit: Seconds to spend on a better answer and a bound.

    Returns:
        The group. Its `value` is the closeness, and its `upper_bound()` holds for all groups of
        the same size. A late gain can be negative, because a picked node no longer counts.

    Raises:
        InputError: If a length is missing or not above 0, or it is not clear which attribute is
            the length.

    Example:
        >>> import networkx as nx
        >>> result = group_closeness(nx.path_graph(5), 1)
        >>> result.items, result.value
        ([2], 3.0)
    """
    lengths = length_attribute(graph, distance, "length")
    network = network_of(graph, candidates, distance=lengths)
    function, limits = _Closeness(network), as_constraints(constraints, existing, barred)
    size = min(as_count(k, "k"), int(Limits(function, limits).usable.sum()))
    function.empty_value = -size * function.own
    limits = [*limits, submod.Exactly(size)]
    result = maximize(function, constraints=limits, improve=improve, time_limit=time_limit)
    return replace(result, gains=result.gains - function.own)


class _Closeness(submod.Function):
    """The closeness of groups of `k`.

    A pick counts as if it were the shortest edge away, which makes the function monotone. The
    value of the empty set takes that back for all `k`.
    """

    monotone = True
    submodular = True

    def __init__(self, network: Network) -> None:
        super().__init__(network.labels())
        network = self.network = network.with_edges(network.sources != network.targets)
        self.lengths = network.lengths
        for at in np.flatnonzero(self.lengths < 1e-100)[:1]:
            raise InputError(f"the edge {network.edge(at)} has no length, and no closeness")
        self.own = 1 / float(self.lengths.min(initial=np.inf))
        self.node_data = network.node_data

    def start(self) -> submod.State:
        network = self.network
        graph = Traversal(len(network.elements), network.sources, network.targets, self.lengths)
        return ClosenessState(graph, network.candidate_nodes(), self.own)
