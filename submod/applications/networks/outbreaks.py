"""Where to put sensors so that outbreaks are noticed (Leskovec and others, 2007).

Each outbreak is an element. A sensor is worth to it what noticing it then and there achieves, and
only the first to notice counts: facility location.
"""

import math
import re
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Any, NamedTuple, cast

import numpy as np

from submod import FacilityLocation, Function, InputError, inputs, maximize
from submod.applications.networks import sampling
from submod.applications.networks.influence import MODELS, Diffusion, diffusion_in
from submod.applications.networks.network import Network, network_of
from submod.applications.networks.sampling import Measurement, SampledResult, Samples

NO_NODE = re.compile(r"(?i)(scenario|outbreak|run|node|time)([ _]?id)?|unnamed: 0")
OBJECTIVES = ("detection", "time", "spared")


@dataclass(frozen=True, eq=False)
class Sensors(SampledResult):
    """The result of `outbreak_sensors`: its `items`, and how they do by each objective.

    It also has the `gains`, `value`, `error`, `cost`, `guarantee`, `indices`, `evaluations`,
    `stopped`, `function` and `samples` of a `SampledResult`.

    Attributes:
        detected: The probability that some sensor notices an outbreak.
        time: The mean time until one does, over the outbreaks that are noticed. NaN if none is.
        spared: The mean weight of the nodes that an outbreak would reach only after that time.
    """

    detected: float = field(kw_only=True)
    time: float = field(kw_only=True)
    spared: float = field(kw_only=True)


class Arrivals(NamedTuple):
    """How many nodes each outbreak reaches; and those nodes with their times, earliest first."""

    sizes: np.ndarray
    nodes: np.ndarray
    times: np.ndarray


class Outbreaks(Samples):
    """Outbreaks in a network. `shares` holds the probability of each, unless all are alike."""

    result_type = Sensors

    def __init__(self, network: Network, objective: str, horizon: float) -> None:
        self.network, self.objective, self.horizon = network, objective, horizon
        given = network.demands
        self.demands = np.ones(len(network.elements)) if given is None else given
        self.most = {"detection": 1.0, "time": horizon, "spared": self.demands.sum()}[objective]
        self.arrivals = Arrivals(*np.empty((3, 0), np.int32))
        self.shares: np.ndarray | None = None

    def add(self, more: Arrivals) -> None:
        self.arrivals = Arrivals(*map(np.concatenate, zip(self.arrivals, more, strict=True)))
        self.count = len(self.arrivals.sizes)
        self.entries = 3 * len(self.arrivals.nodes)  # each has a time and a worth too

    def _probabilities(self) -> np.ndarray:
        return np.full(self.count, 1 / max(self.count, 1)) if self.shares is None else self.shares

    def _worth(self, objective: str, entries: Any) -> np.ndarray:
        """What it achieves to notice an outbreak at these of the arrivals."""
        sizes, nodes, times = self.arrivals
        if objective == "detection":
            return np.ones_like(nodes[entries], np.float32)
        if objective == "time":
            return self.horizon - times[entries]
        # The nodes that an outbreak reaches at one moment are all lost, whichever notices it.
        last = sizes.cumsum()[sizes > 0] - 1
        ends_moment = np.diff(times, append=0) != 0
        ends_moment[last] = True
        moments, reached = np.flatnonzero(ends_moment), self.demands[nodes].cumsum()
        spared = reached[last[last.searchsorted(moments)]] - reached[moments]
        return spared.repeat(np.diff(moments, prepend=-1))[entries]

    def function(self) -> Function:
        worth = self._worth(self.objective, slice(None))
        matrix = self.network.by_candidate(self.arrivals.sizes, self.arrivals.nodes, worth)
        return self.network.as_function(FacilityLocation, matrix, self._probabilities())

    def judge(self, picks: np.ndarray) -> Measurement:
        """How some sensors do on these outbreaks."""
        sizes, nodes, times = self.arrivals
        turn = np.full(len(self.demands), -1, np.int32)
        turn[self.network.candidate_nodes()[picks]] = np.arange(len(picks))
        hits = np.flatnonzero(turn[nodes] >= 0)
        outbreaks, probabilities = sizes.cumsum().searchsorted(hits, "right"), self._probabilities()
        worth, best = self._worth(self.objective, hits), np.zeros(self.count)
        votes = inputs.to_csr(
            turn[nodes[hits]], outbreaks, worth, (len(picks), self.count), add=False
        )
        gains = np.array(
            FacilityLocation(votes, weights=probabilities).gains_along(range(len(picks)))
        )
        np.maximum.at(best, outbreaks, worth)
        noticed, first = np.unique(outbreaks, return_index=True)
        detected = float(probabilities[noticed].sum())
        means = {
            "detected": min(detected, 1.0),
            "time": float(probabilities[noticed] @ times[hits[first]]) / (detected or math.nan),
            "spared": float(probabilities[noticed] @ self._worth("spared", hits[first])),
        }
        error = float(best.std() / math.sqrt(self.count)) if self.count else 0.0
        return Measurement(gains, error, means)


class Simulated(Outbreaks):
    """Cascades from nodes that are drawn by their `starts`."""

    def __init__(
        self, diffusion: Diffusion, starts: np.ndarray, objective: str, horizon: float, seed: Any
    ) -> None:
        super().__init__(diffusion.network, objective, horizon)
        self.diffusion, self.starts, self.random = diffusion, starts, np.random.default_rng(seed)
        self.cascades = diffusion.cascades(self.random)
        self.most = self.most if len(starts) else 0.0

    def draw(self, count: int) -> None:
        roots = sampling.spaced_draws(self.starts.cumsum(), count, self.random)
        self.add(Arrivals(*self.cascades.reach(roots, self.horizon)))

    def measure(self, picks: np.ndarray, precision: float) -> Measurement:
        fresh = Simulated(self.diffusion, self.starts, self.objective, self.horizon, self.random)
        fresh.grow_to(self.count)
        return fresh.judge(picks)


def read_scenarios(
    scenarios: Any, needs_times: bool
) -> tuple[Sequence[Hashable], list[dict[Hashable, Any]]]:
    """The name of each scenario, and the time at which it reaches each node."""
    if hasattr(scenarios, "columns"):
        nodes = inputs.as_labels(scenarios.columns, "the columns of scenarios")
        for name in (name for name in nodes if NO_NODE.fullmatch(str(name))):
            raise InputError(
                f"scenarios needs a column for each node, but has {name!r}; give "
                f".set_index({name!r}), or for a long table .pivot(index=..., columns=...)"
            )
        rows = inputs.as_floats(scenarios.astype(object).where(scenarios.notna()), "scenarios")
        if np.isin(rows, [0, 1]).all():
            raise InputError(
                "scenarios holds only 0 and 1, which would be read as times; "
                "give NaN for a node that is never reached"
            )
        timelines = [dict(zip(nodes, row, strict=True)) for row in rows.tolist()]
        index = scenarios.index
        return inputs.axis_labels(index, "scenarios") if index.is_unique else list(index), timelines
    rule = "scenarios must hold mappings from nodes to times, one or more, and not rows of times"
    try:
        named = dict(scenarios if hasattr(scenarios, "keys") else enumerate(scenarios))
        sets = [each for each in named.values() if not hasattr(each, "keys")]
        timelines = [
            dict(each) if hasattr(each, "keys") else dict.fromkeys(each, 0)
            for each in named.values()
        ]
    except TypeError:
        raise InputError(rule) from None
    has_rows = any(isinstance(each, str | np.ndarray) for each in sets)
    if not named or has_rows or any(isinstance(node, float) for node in chain(*sets)):
        raise InputError(rule)
    if needs_times and sets:
        raise InputError("scenarios need a time for each node, unless only detection counts")
    return list(named) if hasattr(scenarios, "keys") else range(len(named)), timelines


def as_arrivals(
    names: Sequence[Hashable],
    timelines: list[dict[Hashable, Any]],
    among: Sequence[Hashable],
    horizon: float,
) -> Arrivals:
    """A time that is None, NaN or past the horizon means never."""
    labels = list(chain.from_iterable(timelines))
    owners = np.repeat(np.arange(len(timelines)), list(map(len, timelines)))
    nodes = inputs.positions(labels, among)
    times = inputs.as_floats(inputs.all_values(timelines), "the scenarios' times")
    for at in np.flatnonzero((nodes < 0) | (times < 0))[:1]:
        problem = "which is not a node of the graph" if nodes[at] < 0 else f"at time {times[at]:g}"
        raise InputError(f"scenario {names[owners[at]]!r} reaches {labels[at]!r}, {problem}")
    order = np.lexsort((times, owners))
    order = order[(np.isfinite(times) & (times <= horizon))[order]]
    sizes = np.bincount(owners[order], minlength=len(timelines))
    return Arrivals(sizes, nodes[order], times[order])


def outbreak_sensors(
    graph: Any,
    k: int | None = None,
    *,
    objective: str = "detection",
    horizon: float | None = None,
    scenarios: Any = None,
    likelihoods: Any = None,
    model: str = "independent_cascade",
    probability: float | str | None = None,
    candidates: Any = None,
    weights: Any = None,
    precision: float = 0.02,
    seed: int | None = 0,
    **options: Any,
) -> Sensors:
    """The `k` nodes at which sensors best notice an outbreak, simulated or given.

    A sensor notices an outbreak when that reaches its node. A simulated outbreak starts at one
    random node at time 0, and crosses an edge in one step. On the outbreaks that it sees, greedy
    reaches at least 1 - 1/e of the optimum.

    Args:
        graph: Any networkx graph. With `scenarios` only its nodes are used, and it may be None.
        k: The most sensors to place.
        objective: `"detection"` for the probability of noticing; `"time"` for the mean time that is
            then left until the `horizon`; `"spared"` for the mean weight of the nodes that the
            outbreak has yet to reach. An outbreak that goes unnoticed adds 0 to each.
        horizon: The time after which nothing counts. `"time"` needs one.
        scenarios: Outbreaks from your own records or simulator. Each maps the nodes that it
            reaches to the time since its start. A data frame has a row for each outbreak and a
            column for each node, with NaN for never. For `"detection"`, sets of nodes will do.
        likelihoods: How likely each of the `scenarios` is; or without them, each node as the
            start, as a mapping or a node attribute. By default all are alike.
        model: How a simulated outbreak spreads, as for `influence_seeds`.
        probability: The probability of an edge, as for `influence_seeds`.
        candidates: The nodes that can hold a sensor. By default all.
        weights: How much each spared node counts, as a mapping or a node attribute.
        precision: The share by which the simulated outbreaks may overrate the picks.
        seed: Of the random numbers. None gives new ones each time.
        **options: For `maximize`, such as `existing`, `barred`, `constraints`, `time_limit`,
            `improve`, `budget` and `quotas`. `costs` and `groups` may name node attributes.

    Returns:
        The sensors. Its `value` is the objective, and `detected`, `time` and `spared` describe
        the same picks in each way. With `scenarios` these are exact, as is `upper_bound()`.
        Otherwise they are measured on fresh outbreaks, and the bound has 99.9% confidence.

    Raises:
        InputError: If a scenario names an unknown node or a negative time, or an edge has no
            probability from 0 to 1.

    Example:
        >>> leaks = [{"a": 0, "b": 2}, {"c": 0, "b": 1}]
        >>> sensors = outbreak_sensors(None, 1, scenarios=leaks)
        >>> sensors.items, sensors.detected, sensors.time
        (['b'], 1.0, 1.5)
    """
    inputs.check_options(options, maximize, "outbreak_sensors")
    if objective not in OBJECTIVES:
        raise InputError(f"objective must be one of {', '.join(OBJECTIVES)}, not {objective!r}")
    horizon = math.inf if horizon is None else inputs.as_number(horizon, "horizon")
    if objective == "time" and not 0 < horizon < math.inf:
        raise InputError("objective='time' needs a horizon above 0, at which a miss is counted")
    if scenarios is None:
        diffusion = diffusion_in(graph, model, probability, candidates=candidates, demands=weights)
        network = diffusion.network
        shares = _shares(inputs.node_values(graph, network.elements, likelihoods), network.elements)
        make = partial(Simulated, diffusion, shares, objective, horizon)
        return cast(Sensors, sampling.maximize_expectation(make, k, precision, seed, **options))

    if probability is not None or model != MODELS[0]:
        raise InputError("give scenarios, or a model and a probability to simulate them, not both")
    names, timelines = read_scenarios(scenarios, objective != "detection" or horizon < math.inf)
    if graph is None:
        import networkx as nx

        graph = nx.empty_graph(node for timeline in timelines for node in timeline)
    network = network_of(graph, candidates, demands=weights)
    outbreaks = Outbreaks(network, objective, horizon)
    outbreaks.add(as_arrivals(names, timelines, network.elements, horizon))
    outbreaks.shares = _shares(likelihoods, names)
    result = maximize(outbreaks.function(), k, **options)
    measured = outbreaks.judge(result.indices)._replace(error=0.0)
    return cast(Sensors, sampling.estimate(result, outbreaks, measured, None))


def _shares(likelihoods: Any, labels: Sequence[Hashable]) -> np.ndarray:
    shares = inputs.as_vector(1 if likelihoods is None else likelihoods, labels, "likelihoods")
    if len(shares) and not shares.any():
        raise InputError("likelihoods must not all be 0")
    shares /= shares.max(initial=0)
    return shares / shares.sum()
