"""How something spreads along a graph's edges: by independent cascades or linear thresholds."""

from dataclasses import dataclass
from itertools import islice
from numbers import Real
from typing import Any, Self

import numpy as np

from submod import AmbiguousInputError, InputError
from submod.applications.networks._cascades import Cascades
from submod.applications.networks.conversion import network_of
from submod.applications.networks.network import Network
from submod.inputs import as_number, group

WEIGHTED_CASCADE = "weighted_cascade"
USUAL_PROBABILITY = {"independent_cascade": 0.1, "linear_threshold": WEIGHTED_CASCADE}
MODELS = tuple(USUAL_PROBABILITY)
# What edges call their probabilities. The last two are cynetdiff's names.
CHANCES = ("p", "prob", "probability", "activation_prob", "influence")
ROUNDING = 1e-6  # of weights that were normalized in float32


@dataclass(frozen=True, eq=False)
class Diffusion:
    """A graph with the chance of each edge, and for linear thresholds the `lows` of `Cascades`."""

    network: Network
    chances: np.ndarray
    lows: np.ndarray | None

    @classmethod
    def in_graph(
        cls, graph: Any, model: str, probability: Any, candidates: Any, weights: Any
    ) -> Self:
        """The diffusion that the arguments of `influence_seeds` describe."""
        if model not in MODELS:
            raise InputError(f"model must be one of {', '.join(MODELS)}, not {model!r}")
        if probability is None:
            probability = USUAL_PROBABILITY[model]
            _refuse_own_chances(graph, model, probability)
        is_attribute = isinstance(probability, str) and probability != WEIGHTED_CASCADE
        name = probability if is_attribute else None
        network = network_of(graph, candidates, weight=name, demands=weights)
        return cls.of(network, model, None if is_attribute else probability)

    @classmethod
    def of(cls, network: Network, model: str, probability: float | str | None) -> Self:
        """A `probability` of None takes the network's weights."""
        if not network.is_graph:
            question = "cascades spread in a graph; which way do its edges lead?"
            raise AmbiguousInputError(question, {"kind": "directed"}, {"kind": "undirected"})
        heads, chances = network.targets, network.weights
        if probability == WEIGHTED_CASCADE:
            chances = 1 / np.bincount(heads)[heads]
        elif probability is not None:
            chances = np.full(len(heads), as_number(probability, "probability", high=1))
        if chances is None or chances.max(initial=0) > 1:
            raise InputError("each edge needs a probability from 0 to 1")
        return cls(network, chances, _lows(network, chances) if model == MODELS[1] else None)

    def cascades(self, random: "np.random.Generator", *, backwards: bool = False) -> Cascades:
        network, seed = self.network, int(random.integers(2**63))
        edges = network.sources, network.targets, self.chances, self.lows
        return Cascades(len(network.elements), *edges, backwards, seed)


def _refuse_own_chances(graph: Any, model: str, usual: Any) -> None:
    """A default must not silently stand in for the probabilities that the edges hold."""
    edges = graph.edges(data=True) if hasattr(graph, "adjacency") else ()
    for *_, data in islice(edges, 1):
        for name, value in data.items():
            is_named = name in CHANCES or (name == "weight" and model == MODELS[1])
            if is_named and isinstance(value, Real) and 0 <= float(value) <= 1:
                question = f"do the edges hold their probabilities, as {name!r}?"
                raise AmbiguousInputError(question, {"probability": name}, {"probability": usual})


def _lows(network: Network, chances: np.ndarray) -> np.ndarray:
    """For each edge, the sum of the chances of the earlier edges into the same node."""
    heads = network.targets
    for node in np.flatnonzero((sums := np.bincount(heads, chances)) > 1 + ROUNDING)[:1]:
        raise InputError(
            f"the edges into {network.elements[node]!r} weigh {sums[node]:g} together, "
            "but linear thresholds allow at most 1"
        )
    first, order = group(heads, len(network.elements))
    before, lows = np.r_[0, chances[order].cumsum()], np.empty(len(heads))
    lows[order] = before[:-1] - before[first[heads[order]]]
    return lows
