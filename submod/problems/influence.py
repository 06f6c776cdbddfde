"""Influence maximization under independent cascades, as coverage of sampled cascades.

A seed set reaches a node exactly when it meets the set found by running a cascade backwards from
that node. So the share of such sets that the seeds cover estimates their expected spread.
"""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from submod.errors import InputError, ResultWarning
from submod.functions.base import Function
from submod.functions.covers import SetCover
from submod.inputs.graphs import node_values
from submod.inputs.values import as_count, as_number
from submod.maximizers.maximize import maximize
from submod.problems._traversal import Traversal
from submod.problems.conversion import network_of
from submod.problems.network import Network
from submod.result import Result

FIRST_SAMPLES = 1024
CHEAP_ENTRIES = 1 << 16  # so few take no time, however little precision is asked for
MAX_ENTRIES = 1 << 26


def influence_seeds(
    graph: Any,
    k: int | None = None,
    *,
    probability: float | str = 0.1,
    candidates: Any = None,
    weights: Any = None,
    costs: Any = None,
    groups: Any = None,
    precision: float = 0.02,
    seed: int | None = 0,
    **options: Any,
) -> Result:
    """The ``k`` nodes from which an independent cascade is expected to spread furthest.

    Samples double until the spread of the picks has a relative standard error below
    ``precision``, and fresh samples agree with it as closely. The result's ``value`` is that
    spread, seeds included. On the samples, greedy reaches at least 1 - 1/e of the optimum.

    Args:
        probability: The chance that a node activates a neighbour (if directed, a successor):
            a number, or the name of an edge attribute.
        candidates: The nodes that can be seeds. By default all.
        weights: How much each activated node counts, as a mapping or a node attribute.
        costs: The price of each seed, for a ``budget``.
        groups: The group of each seed, for ``quotas``.
        seed: Of the random numbers. None gives new ones each time.
        **options: For ``maximize``, such as ``budget`` and ``improve``.

    >>> import networkx as nx
    >>> influence_seeds(nx.star_graph(10), 1, probability=0.5).items
    [0]
    """
    attribute = probability if isinstance(probability, str) else None
    network = network_of(
        graph,
        graph if candidates is None else candidates,
        weight=attribute,
        demands=weights,
        costs=costs,
        two_sided=False,
    )
    groups = node_values(graph, network.candidates, groups)
    return solve_on_cascades(
        network,
        None if isinstance(probability, str) else probability,
        lambda function: maximize(function, k, costs=network.costs, groups=groups, **options),
        as_number(precision, "precision", low=1e-4, high=1),
        None if seed is None else as_count(seed, "seed"),
    )


def solve_on_cascades(
    network: Network,
    probability: float | None,
    solve: Callable[[Function], Result],
    precision: float = 0.02,
    seed: int | None = 0,
) -> Result:
    """Run ``solve`` on ever more samples. Without ``probability``, weights are the chances."""
    sampler = _Sampler(network, probability, np.random.default_rng(seed))
    function = sampler.draw(FIRST_SAMPLES)
    while sampler.total:
        count, entries = function.matrix.shape[1], sampler.entries
        if entries < CHEAP_ENTRIES:
            function = sampler.draw(count * -(-CHEAP_ENTRIES // entries))
            continue
        result = solve(function)
        if entries > MAX_ENTRIES // 2:
            message = f"stopped at {count:,} sampled cascades, short of the precision asked for"
            warnings.warn(message, ResultWarning, stacklevel=3)
            return result
        share = result.value / sampler.total
        function = sampler.draw(2 * count)
        if not result.items or (
            share * count * precision**2 >= 1 - share
            and function.value(result.indices.tolist()) >= (1 - precision) * result.value
        ):
            break
    return solve(function)


class _Cascades(SetCover):
    """Its elements are samples, which mean nothing to someone who asks what is uncovered."""

    missed = Function.missed


class _Sampler:
    """Draws backward cascades, from nodes chosen in proportion to their demand."""

    def __init__(
        self, network: Network, probability: float | None, random: "np.random.Generator"
    ) -> None:
        if not network.is_graph:
            raise InputError("cascades spread in a graph; give --directed or --undirected")
        chances = network.weights
        if probability is not None:
            chances = np.full(len(network.sources), as_number(probability, "probability", high=1))
        if chances is None or chances.max(initial=0) > 1:
            raise InputError("each edge needs a probability from 0 to 1")
        size = len(network.elements)
        self.backwards = Traversal(size, network.targets, network.sources, chances)
        self.cumulative = np.cumsum(np.ones(size) if network.demands is None else network.demands)
        self.total = float(self.cumulative[-1]) if size else 0.0
        self.network, self.random, self.entries = network, random, 0
        self.rows = network.candidate_nodes()

    def draw(self, count: int) -> SetCover:
        from scipy.sparse import csc_array

        count = count if self.total else 0
        # Evenly spaced draws give each node its share of the samples, which lowers the variance.
        spots = (self.random.permutation(count) + self.random.random()) * self.total / max(count, 1)
        roots = self.cumulative[:-1].searchsorted(spots, "right")
        seed = int(self.random.integers(2**63))
        indptr, nodes = self.backwards.cascades(roots, seed, MAX_ENTRIES)
        self.entries, count = len(nodes), len(indptr) - 1
        ones = np.ones(len(nodes), dtype=np.float32)
        reached = csc_array((ones, nodes, indptr.astype(np.int32)), (len(self.cumulative), count))
        weight = self.total / max(count, 1)
        return _Cascades(reached.tocsr()[self.rows], weight, candidates=self.network.candidates)
