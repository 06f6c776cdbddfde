"""How something spreads along a graph's edges, and the seeds from which it spreads furthest.

A seed set reaches a node exactly when it meets the set found by running a cascade backwards from
that node. So the share of such sets that the seeds cover estimates their expected spread.
"""

import math
from functools import partial
from itertools import islice
from numbers import Real
from typing import Any

import numpy as np

from submod import AmbiguousInputError, Function, InputError, Selection, SetCover, maximize
from submod.applications.networks import sampling
from submod.applications.networks._cascades import Cascades
from submod.applications.networks.network import Network, network_of
from submod.applications.networks.sampling import Measurement, SampledResult, Samples
from submod.inputs import as_number, check_options, group

WEIGHTED_CASCADE = "weighted_cascade"
USUAL_PROBABILITY = {"independent_cascade": 0.1, "linear_threshold": WEIGHTED_CASCADE}
MODELS = tuple(USUAL_PROBABILITY)
# What edges call their probabilities. The last two are cynetdiff's names.
PROBABILITY_NAMES = ("p", "prob", "probability", "activation_prob", "influence")
ROUNDING = 1e-6  # of weights that were normalized in float32
LEAST_RUNS = 32  # for a standard error


class Diffusion:
    """A graph with each edge's probability, and for linear thresholds the `lows` of `Cascades`.

    A `probability` of None takes the network's weights.
    """

    def __init__(self, network: Network, model: str, probability: float | str | None) -> None:
        if not network.is_graph:
            question = "cascades spread in a graph; which way do its edges lead?"
            raise AmbiguousInputError(question, {"kind": "directed"}, {"kind": "undirected"})
        heads, probabilities = network.targets, network.weights
        if probability == WEIGHTED_CASCADE:
            probabilities = 1 / np.bincount(heads)[heads]
        elif probability is not None:
            probabilities = np.full(len(heads), as_number(probability, "probability", high=1))
        if probabilities is None or probabilities.max(initial=0) > 1:
            raise InputError("each edge needs a probability from 0 to 1")
        self.network, self.probabilities = network, probabilities
        self.lows = _lows(network, probabilities) if model == MODELS[1] else None

    def cascades(self, random: "np.random.Generator", *, backwards: bool = False) -> Cascades:
        network, seed = self.network, int(random.integers(2**63))
        edges = network.sources, network.targets, self.probabilities, self.lows
        return Cascades(len(network.elements), *edges, backwards, seed)


def diffusion_in(graph: Any, model: str, probability: Any, **nodes: Any) -> Diffusion:
    """The diffusion in a networkx graph, whose `nodes` are as for `network_of`."""
    if model not in MODELS:
        raise InputError(f"model must be one of {', '.join(MODELS)}, not {model!r}")
    if probability is None:
        probability = USUAL_PROBABILITY[model]
        _refuse_own_probabilities(graph, model, probability)
    if isinstance(probability, str) and probability != WEIGHTED_CASCADE:
        return Diffusion(network_of(graph, weight=probability, **nodes), model, None)
    return Diffusion(network_of(graph, **nodes), model, probability)


def _refuse_own_probabilities(graph: Any, model: str, usual: Any) -> None:
    """A default must not silently stand in for the probabilities that the edges hold."""
    edges = graph.edges(data=True) if hasattr(graph, "adjacency") else ()
    for *_, data in islice(edges, 1):
        for name, value in data.items():
            is_named = name in PROBABILITY_NAMES or (name == "weight" and model == MODELS[1])
            if is_named and isinstance(value, Real) and 0 <= float(value) <= 1:
                question = f"do the edges hold their probabilities, as {name!r}?"
                raise AmbiguousInputError(question, {"probability": name}, {"probability": usual})


def _lows(network: Network, probabilities: np.ndarray) -> np.ndarray:
    """For each edge, the sum of the probabilities of the earlier edges into the same node."""
    heads = network.targets
    for node in np.flatnonzero((sums := np.bincount(heads, probabilities)) > 1 + ROUNDING)[:1]:
        raise InputError(
            f"the edges into {network.elements[node]!r} weigh {sums[node]:g} together, "
            "but linear thresholds allow at most 1"
        )
    first, order = group(heads, len(network.elements))
    before, lows = np.r_[0, probabilities[order].cumsum()], np.empty(len(heads))
    lows[order] = before[:-1] - before[first[heads[order]]]
    return lows


def influence_seeds(
    graph: Any,
    k: int | None = None,
    *,
    model: str = "independent_cascade",
    probability: float | str | None = None,
    candidates: Any = None,
    weights: Any = None,
    precision: float = 0.02,
    seed: int | None = 0,
    **options: Any,
) -> SampledResult:
    """The `k` nodes from which a cascade is expected to spread furthest.

    On the sampled cascades, greedy reaches at least 1 - 1/e of the optimum. Samples are added
    until the picks spread as far in fresh cascades, to within `precision`.

    Args:
        graph: Any networkx graph. Each of several parallel edges has its own probability.
        k: The most seeds to pick.
        model: `"independent_cascade"`, in which a new active node has one chance to activate each
            neighbour (if directed, each successor); or `"linear_threshold"`, in which a node
            turns active once the edges from active nodes outweigh its random threshold.
        probability: An edge's probability or weight: a number, the name of an edge attribute, or
            `"weighted_cascade"` for 1 / the number of edges into its head. By default 0.1 for
            independent cascades and `"weighted_cascade"` for linear thresholds.
        candidates: The nodes that can be seeds. By default all.
        weights: How much each activated node counts, as a mapping or a node attribute.
        precision: The share by which the samples may overrate the picks.
        seed: Of the random numbers. None gives new ones each time.
        **options: For `maximize`, such as `existing`, `barred`, `constraints`, `time_limit`,
            `improve`, `budget` and `quotas`. `costs` and `groups` may name node attributes.

    Returns:
        The seeds. Its `value` is their expected spread, seeds included, measured on fresh
        cascades with the standard error `error`. Its `upper_bound()` holds with 99.9% confidence.

    Raises:
        InputError: If an edge has no probability from 0 to 1, or under linear thresholds those
            into a node add up to more than 1.

    Example:
        >>> import networkx as nx
        >>> influence_seeds(nx.star_graph(10), 1, probability=0.5).items
        [0]
    """
    check_options(options, maximize, "influence_seeds")
    diffusion = diffusion_in(graph, model, probability, candidates=candidates, demands=weights)
    make = partial(Backwards, diffusion)
    return sampling.maximize_expectation(make, k, precision, seed, **options)


class Backwards(Samples):
    """Backward cascades, from nodes chosen in proportion to their demand."""

    def __init__(self, diffusion: Diffusion, seed: Any) -> None:
        network = self.network = diffusion.network
        self.random, size = np.random.default_rng(seed), len(network.elements)
        self.forwards = diffusion.cascades(self.random)
        self.backwards = diffusion.cascades(self.random, backwards=True)
        self.demands = np.ones(size) if network.demands is None else network.demands
        self.rows, self.most = network.candidate_nodes(), float(self.demands.sum())
        # A node that no edge leads to is reached only as a seed, which takes no samples to learn.
        is_sampled = np.bincount(network.targets, diffusion.probabilities, size) > 0
        self.cumulative = np.cumsum(self.demands * is_sampled)
        self.certain = self.demands * ~is_sampled
        # Most cascades may die at once. Those are only counted, for the node that they start at.
        self.alone = np.zeros(size)
        self.sizes, self.nodes = [np.empty(0, np.int32)], [np.empty(0, np.int32)]

    def _worth(self) -> float:
        """Of one sample."""
        return float(self.cumulative[-1]) / self.count if self.count else 0.0

    def draw(self, count: int) -> None:
        roots = sampling.spaced_draws(self.cumulative, count, self.random)
        sizes, nodes, _ = self.backwards.reach(roots)
        self.alone += np.bincount(roots[sizes == 1], minlength=len(self.alone))
        self.sizes.append(sizes[sizes > 1])
        self.nodes.append(nodes[np.repeat(sizes > 1, sizes)])
        self.count, self.entries = self.count + count, self.entries + len(nodes)

    def function(self) -> Function:
        own = self.certain + self.alone * self._worth()
        lonely = np.flatnonzero(own).astype(np.int32)
        sizes = np.concatenate([*self.sizes, np.ones_like(lonely)])
        weights = np.r_[np.full(len(sizes) - len(lonely), self._worth()), own[lonely]]
        matrix = self.network.by_candidate(sizes, np.concatenate([*self.nodes, lonely]))
        return self.network.as_function(SetCover, matrix, weights)

    def noise(self, result: Selection, fresh: Measurement) -> float:
        # The seeds themselves get their share of the samples almost exactly.
        others = max(result.value - self.demands[self.rows[result.indices]].sum(), 0)
        worth = self._worth()
        return math.sqrt(others * max(worth - others / self.count, 0) + worth**2)

    def measure(self, picks: np.ndarray, precision: float) -> Measurement:
        """By cascades that run forwards, which each tell more than one that runs backwards."""
        seeds, gains, totals, work = self.rows[picks], np.zeros(len(picks)), np.empty(0), 0
        efforts = 1 + np.bincount(self.network.sources, minlength=len(self.demands)) // 8
        while True:
            runs = max(LEAST_RUNS // 4, len(totals))
            sizes, nodes, _ = self.forwards.reach(np.tile(seeds, runs), together=len(seeds))
            owners = np.arange(len(sizes)).repeat(sizes)
            added = np.bincount(owners, self.demands[nodes], len(sizes)).reshape(runs, len(seeds))
            gains, totals = gains + added.sum(axis=0), np.r_[totals, added.sum(axis=1)]
            work += runs + len(sizes) + efforts[nodes].sum()
            error = float(totals.std(ddof=1) / math.sqrt(len(totals)))
            # A few runs may all miss a rare, wide cascade that the samples have seen.
            enough = error <= precision * totals.mean() and work > self.entries / 8
            if len(totals) >= LEAST_RUNS and (enough or work > sampling.MAX_ENTRIES / 4):
                return Measurement(gains / len(totals), error)
