"""Quick ways to good sites, for plans that are slow to evaluate."""

from typing import Any

import numpy as np

from submod.applications.siting.distances import Routes
from submod.applications.siting.problem import Problem
from submod.exact import TOLERANCE


def with_room(problem: Problem, picks: np.ndarray) -> np.ndarray:
    """Add the sites of the cheapest capacity until there is enough, then swap in larger ones."""
    capacities, chosen = problem.capacities, picks.tolist()
    assert capacities is not None
    others = np.setdiff1d(problem.usable, picks)
    prices = 1.0 if problem.costs is None else problem.costs[others] + TOLERANCE
    for site in others[np.argsort(-capacities[others] / prices, kind="stable")].tolist():
        if capacities[chosen].sum() >= (1 - TOLERANCE) * problem.demand.sum():
            break
        movable = [pick for pick in chosen if pick not in problem.existing]
        smallest = min(movable, key=capacities.__getitem__, default=site)
        swapped = [site if pick == smallest else pick for pick in chosen]
        if problem.limits.allows([*chosen, site]):
            chosen.append(site)
        elif capacities[smallest] < capacities[site] and problem.limits.allows(swapped):
            chosen = swapped
    return np.array(chosen, dtype=np.intp)


def relocated(
    problem: Problem,
    picks: np.ndarray,
    used: Routes,
    lengths: Any,
    amounts: np.ndarray | None = None,
    opening: np.ndarray | float = 0.0,
) -> np.ndarray:
    """Move each site to where it best serves the clients that it has (Cooper, 1964).

    Args:
        problem: The sites, their capacities and their limits.
        picks: The sites to move.
        used: The routes from them.
        lengths: The routes that may take their place, as a sparse matrix by columns.
        amounts: What each used route carries, to shorten the sum. None shortens the longest.
        opening: What each site adds to that sum.
    """
    moved, size = picks.copy(), len(problem.sites)
    for at in np.flatnonzero(~np.isin(picks, problem.existing)):
        own = used.sites == picks[at]
        offers = lengths[:, used.clients[own]]
        scores = np.zeros(size) if amounts is None else offers @ amounts[own] + opening
        if amounts is None:
            np.maximum.at(scores, offers.indices, offers.data)
        fits = np.bincount(offers.indices, minlength=size) >= max(own.sum(), 1)
        fits[np.delete(moved, at)] = False
        if (capacities := problem.capacities) is not None:
            load = capacities[picks[at]] if amounts is None else amounts[own].sum()
            fits &= capacities >= (1 - TOLERANCE) * load
        trial = moved.copy()
        trial[at] = np.where(fits, scores, np.inf).argmin()
        if fits.any() and problem.limits.allows(trial.tolist()):
            moved = trial
    return moved
