"""The group of nodes that is closest to all the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from submod import Exactly, Function, InputError, Selection, State, maximize
from submod.applications.networks._traversal import ClosenessState, Traversal
from submod.applications.networks.conversion import length_attribute, network_of
from submod.applications.networks.network import Network
from submod.constraints import Limits, as_constraints
from submod.inputs import as_count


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
    limits = [*limits, Exactly(size)]
    result = maximize(function, constraints=limits, improve=improve, time_limit=time_limit)
    return replace(result, gains=result.gains - function.own)


class _Closeness(Function):
    """The closeness of groups of `k`.

    A pick counts as if it were the shortest edge away, which makes the function monotone. The
    value of the empty set takes that back for all `k`.
    """

    monotone = True
    submodular = True

    def __init__(self, network: Network) -> None:
        super().__init__(network.labels())
        network = self.network = network.with_edges(network.sources != network.targets)
        ones = np.ones(len(network.sources))
        self.lengths = ones if network.distances is None else network.distances
        for at in np.flatnonzero(self.lengths < 1e-100)[:1]:
            raise InputError(f"the edge {network.edge(at)} has no length, and no closeness")
        self.own = 1 / float(self.lengths.min(initial=np.inf))
        self.node_data = network.node_data

    def start(self) -> State:
        network = self.network
        graph = Traversal(len(network.elements), network.sources, network.targets, self.lengths)
        return ClosenessState(graph, network.candidate_nodes(), self.own)
