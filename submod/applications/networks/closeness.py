"""The group of nodes that is closest to all the others."""

from dataclasses import replace
from typing import Any

import numpy as np

from submod.applications.networks._traversal import ClosenessState, Traversal
from submod.applications.networks.conversion import length_attribute, network_of
from submod.applications.networks.network import Network
from submod.constraints.fixed import Fixed
from submod.errors import InputError
from submod.functions.base import Function
from submod.inputs.values import as_count
from submod.maximizers.maximize import maximize
from submod.result import Selection
from submod.state import State


def group_closeness(
    graph: Any,
    k: int,
    *,
    distance: str | None = "length",
    candidates: Any = None,
    improve: bool = False,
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
        improve: Spend more time on swaps. The answer is never worse.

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
    chosen = graph if candidates is None else candidates
    network = network_of(graph, chosen, distance=lengths, two_sided=False)
    function = _Closeness(network, min(as_count(k, "k"), len(network.candidates)))
    result = maximize(function, k, improve=improve)
    if len(result.items) < min(k, len(network.candidates)):  # Swaps drop picks that gain nothing.
        whole = maximize(function, k, constraints=[Fixed(result.items)])
        result = replace(whole, _limits=result._limits, guarantee=result.guarantee)
    return replace(result, gains=result.gains - function.own)


class _Closeness(Function):
    """The closeness of groups of `k`.

    A pick counts as if it were the shortest edge away, which makes the function monotone. The
    value of the empty set takes that back for all `k`.
    """

    monotone = True
    submodular = True

    def __init__(self, network: Network, k: int) -> None:
        super().__init__(network.labels())
        network = self.network = network.with_edges(network.sources != network.targets)
        ones = np.ones(len(network.sources))
        self.lengths = ones if network.distances is None else network.distances
        for at in np.flatnonzero(self.lengths < 1e-100)[:1]:
            edge = network.elements[network.sources[at]], network.elements[network.targets[at]]
            raise InputError(f"the edge {edge} has no length, so its closeness is infinite")
        self.own = 1 / float(self.lengths.min(initial=np.inf))
        self.empty_value = -k * self.own

    def start(self) -> State:
        network = self.network
        graph = Traversal(len(network.elements), network.sources, network.targets, self.lengths)
        return ClosenessState(graph, network.candidate_nodes(), self.own)
