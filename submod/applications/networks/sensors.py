"""Where to put sensors so that outbreaks are noticed (Leskovec and others, 2007)."""

import math
from collections.abc import Hashable, Sequence
from functools import partial
from typing import Any, cast

import numpy as np

from submod import InputError, maximize
from submod.applications.networks.conversion import network_of
from submod.applications.networks.diffusion import MODELS, Diffusion
from submod.applications.networks.outbreaks import (
    Outbreaks,
    Sensors,
    Simulated,
    as_arrivals,
    read_scenarios,
)
from submod.applications.networks.sampling import estimate, maximize_expectation
from submod.inputs import as_number, as_vector, check_options, node_values

OBJECTIVES = ("detection", "time", "spared")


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
        objective: `"detection"` for the chance of noticing; `"time"` for the mean time that is
            then left until the `horizon`; `"spared"` for the mean weight of the nodes that the
            outbreak has yet to reach. An outbreak that goes unnoticed adds 0 to each.
        horizon: The time after which nothing counts. `"time"` needs one.
        scenarios: Outbreaks from your own records or simulator. Each maps the nodes that it
            reaches to the time since its start. A data frame has a row for each outbreak and a
            column for each node, with NaN for never. For `"detection"`, sets of nodes will do.
        likelihoods: How likely each of the `scenarios` is; or without them, each node as the
            start, as a mapping or a node attribute. By default all are alike.
        model: How a simulated outbreak spreads, as for `influence_seeds`.
        probability: The chance of an edge, as for `influence_seeds`.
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
    check_options(options, maximize, "outbreak_sensors")
    if objective not in OBJECTIVES:
        raise InputError(f"objective must be one of {', '.join(OBJECTIVES)}, not {objective!r}")
    horizon = math.inf if horizon is None else as_number(horizon, "horizon")
    if objective == "time" and not 0 < horizon < math.inf:
        raise InputError("objective='time' needs a horizon above 0, at which a miss is counted")
    if scenarios is None:
        diffusion = Diffusion.in_graph(graph, model, probability, candidates, weights)
        network = diffusion.network
        shares = _shares(node_values(graph, network.elements, likelihoods), network.elements)
        make = partial(Simulated, diffusion, shares, objective, horizon)
        return cast(Sensors, maximize_expectation(make, k, precision, seed, **options))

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
    return cast(Sensors, estimate(result, outbreaks, measured, None))


def _shares(likelihoods: Any, labels: Sequence[Hashable]) -> np.ndarray:
    shares = as_vector(1 if likelihoods is None else likelihoods, labels, "likelihoods")
    if len(shares) and not shares.any():
        raise InputError("likelihoods must not all be 0")
    shares /= shares.max(initial=0)
    return shares / shares.sum()
