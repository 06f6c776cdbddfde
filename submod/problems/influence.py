"""Influence maximization, as coverage of sampled cascades.

A seed set reaches a node exactly when it meets the set found by running a cascade backwards from
that node. So the share of such sets that the seeds cover estimates their expected spread.
"""

import math
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from submod.doubt import Doubt
from submod.errors import InputError
from submod.functions.base import Function
from submod.functions.covers import SetCover
from submod.inputs.graphs import node_values
from submod.inputs.values import as_number
from submod.problems._cascades import Cascades
from submod.problems.conversion import network_of
from submod.problems.network import Network
from submod.problems.sampling import (
    MAX_ENTRIES,
    Estimate,
    Measurement,
    Samples,
    maximize_expectation,
    spaced_draws,
)
from submod.result import Result

FIRST_RUNS = 32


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
) -> Estimate:
    """The `k` nodes from which an independent cascade is expected to spread furthest.

    On the sampled cascades, greedy reaches at least 1 - 1/e of the optimum. Samples are added
    until the picks spread as far in fresh cascades, to within `precision`.

    Args:
        graph: Any networkx graph. Each of several parallel edges has its own chance.
        k: The most seeds to pick.
        probability: The chance that a node activates a neighbour (if directed, a successor):
            a number, or the name of an edge attribute.
        candidates: The nodes that can be seeds. By default all.
        weights: How much each activated node counts, as a mapping or a node attribute.
        costs: The price of each seed, for a `budget`.
        groups: The group of each seed, for `quotas`.
        precision: The share by which the samples may overrate the picks.
        seed: Of the random numbers. None gives new ones each time.
        **options: For `maximize`, such as `budget` and `improve`.

    Returns:
        The seeds. Its `value` is their expected spread, seeds included, measured on fresh
        cascades with the standard error `error`. Its `upper_bound()` holds with 99.9% confidence.

    Raises:
        InputError: If an edge has no probability from 0 to 1.

    Example:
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
    make = partial(Backwards, with_chances(network, None if attribute else probability))
    return maximize_expectation(
        make, k, precision, seed, costs=network.costs, groups=groups, **options
    )


def with_chances(network: Network, probability: Any) -> Network:
    """The graph with a probability as each edge's weight. None takes the weights that it has."""
    if not network.is_graph:
        kinds = {"kind": "directed"}, {"kind": "undirected"}
        raise Doubt("cascades spread in a graph; which way do its edges lead?", *kinds)
    chances = network.weights
    if probability is not None:
        chances = np.full(len(network.sources), as_number(probability, "probability", high=1))
    if chances is None or chances.max(initial=0) > 1:
        raise InputError("each edge needs a probability from 0 to 1")
    return replace(network, weights=chances)


class _Reached(SetCover):
    """Its elements are samples, which mean nothing to someone who asks what is uncovered."""

    missed, demand_met = Function.missed, Function.demand_met


class Backwards(Samples):
    """Backward cascades, from nodes chosen in proportion to their demand."""

    def __init__(self, network: Network, random: "np.random.Generator") -> None:
        self.network, self.random, size = network, random, len(network.elements)
        ends, seeds = (network.sources, network.targets), random.integers(2**63, size=2).tolist()
        self.forwards = Cascades(size, *ends, network.weights, seeds[0])
        self.backwards = Cascades(size, *ends[::-1], network.weights, seeds[1])
        self.demands = np.ones(size) if network.demands is None else network.demands
        self.cumulative, self.rows = np.cumsum(self.demands), network.candidate_nodes()
        self.most = float(self.cumulative[-1]) if size else 0.0
        # Most cascades may die at once. Those are only counted, for the node that they start at.
        self.alone = np.zeros(size)
        self.sizes, self.nodes = [np.empty(0, np.int32)], [np.empty(0, np.int32)]

    def draw(self, count: int) -> None:
        roots = spaced_draws(self.cumulative, count, self.random)
        indptr, nodes = self.backwards.reach(roots)
        sizes = np.diff(indptr)
        self.alone += np.bincount(roots[sizes == 1], minlength=len(self.alone))
        self.sizes.append(sizes[sizes > 1].astype(np.int32))
        self.nodes.append(nodes[np.repeat(sizes > 1, sizes)])
        self.count, self.entries = self.count + count, self.entries + len(nodes)

    def function(self) -> Function:
        lonely = np.flatnonzero(self.alone).astype(np.int32)
        sizes = np.concatenate([*self.sizes, np.ones_like(lonely)])
        counts = np.r_[np.ones(len(sizes) - len(lonely)), self.alone[lonely]]
        matrix = self.network.by_candidate(sizes, np.concatenate([*self.nodes, lonely]))
        weights = counts * (self.most / max(self.count, 1))
        return _Reached(matrix, weights, candidates=self.network.labels())

    def noise(self, result: Result) -> float:
        # The seeds themselves get their share of the samples almost exactly.
        others = max(result.value - self.demands[self.rows[result.indices]].sum(), 0)
        worth = self.most / self.count
        return math.sqrt(others / self.count * max(self.most - result.value, 0) + worth**2)

    def measure(self, picks: np.ndarray, precision: float) -> Measurement:
        gains, totals, work = np.zeros(len(picks)), np.empty(0), 0
        while True:
            runs = max(FIRST_RUNS, len(totals))
            added, more, done = self.forwards.gains(self.rows[picks], self.demands, runs)
            gains, totals, work = gains + added, np.r_[totals, more], work + done + runs
            error = float(totals.std(ddof=1) / math.sqrt(len(totals)))
            # A few runs may all miss a rare, wide cascade that the samples have seen.
            enough = error <= precision * totals.mean() and work > self.entries / 8
            if enough or work > MAX_ENTRIES / 4:
                return Measurement(gains / len(totals), error)
