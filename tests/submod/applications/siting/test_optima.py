"""Every problem, with every kind of limit, against a search of all plans."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.optimize import linprog

import submod

SEEDS = range(40)


@dataclass
class Case:
    lengths: np.ndarray
    demand: np.ndarray
    costs: np.ndarray
    k: int
    radius: float
    times: int = 1
    capacities: np.ndarray | None = None
    options: dict = field(default_factory=dict)

    def plans(self, k):
        """All allowed sets of sites."""
        options, sites = self.options, range(len(self.lengths))
        for count in range(min(k, len(sites)) + 1):
            for picks in map(list, itertools.combinations(sites, count)):
                held = [
                    sum(options["groups"][at] == g for at in picks)
                    for g in options.get("quotas", ())
                ]
                quotas = zip(held, options.get("quotas", {}).values(), strict=True)
                if (
                    set(options.get("existing", ())) <= set(picks)
                    and not set(options.get("barred", ())) & set(picks)
                    and self.costs[picks].sum() <= options.get("budget", math.inf) + 1e-9
                    and all(least <= number <= most for number, (least, most) in quotas)
                ):
                    yield picks

    def flow(self, picks, radius, *, everyone=False):
        """The most demand served, or the least distance that serves everyone."""
        sites, clients = np.nonzero(self.lengths[picks] <= min(radius, 1e300))
        if not len(sites):
            return math.inf if everyone and self.demand.any() else 0.0
        of_site = sites == np.arange(len(picks))[:, None]
        of_client = clients == np.arange(len(self.demand))[:, None]
        unit = self.demand.max() or 1
        capacities, demand = self.capacities[picks] / unit, self.demand / unit
        if everyone:
            lengths = self.lengths[picks][sites, clients]
            found = linprog(lengths, of_site, capacities, of_client, demand)
            return unit * found.fun if found.success else math.inf
        room = np.r_[capacities, demand]
        return -unit * linprog(-np.ones(len(sites)), np.r_[of_site, of_client], room).fun

    def covered(self, picks, radius):
        if self.capacities is not None:
            return self.flow(picks, radius)
        counts = (self.lengths[picks] <= radius).sum(axis=0)
        return self.demand @ np.minimum(counts, self.times) / self.times

    def covers(self, picks, radius):
        return self.covered(picks, radius) >= self.demand.sum() * (1 - 1e-9)

    def total_distance(self, picks):
        if self.capacities is not None:
            return self.flow(picks, math.inf, everyone=True)
        needy = self.demand > 0
        return self.demand[needy] @ self.lengths[picks].min(axis=0, initial=math.inf)[needy]

    def longest(self, picks, below=math.inf):
        radii = np.unique(np.r_[0, self.lengths[picks].ravel()])
        found = math.inf
        for radius in radii[radii < below][::-1]:
            if not self.covers(picks, radius):
                break
            found = radius
        return found


def case_of(seed, *, backup=True, budget=True):
    random = np.random.default_rng(seed)
    capacitated = seed % 5 == 4
    sites, clients = random.integers(2, 6 if capacitated else 10), random.integers(1, 14)
    whole = random.random() < 0.5
    lengths = random.integers(0, 9, (sites, clients)) + (not whole) * random.random(
        (sites, clients)
    )
    lengths = np.where(random.random(lengths.shape) < random.choice([0, 0.3]), np.inf, lengths)
    demand = random.integers(0, 6, clients) * random.choice([1, 0.37, 1e-7, 1e6])
    costs = random.integers(0, 30, sites) / random.choice([1, 10])
    case = Case(lengths, demand, costs, int(random.integers(1, 5)), random.uniform(2, 9))
    if capacitated:
        case.capacities = random.uniform(0.2, 0.9, sites) * demand.sum()
    elif backup and random.random() < 0.3:
        case.times = 2
    order = random.permutation(sites).tolist()
    if random.random() < 0.3:
        case.options["existing"] = order[:1]
    if random.random() < 0.3:
        case.options["barred"] = order[-1:]
    if random.random() < 0.3 and budget:
        case.options["budget"] = round(costs.sum() * random.uniform(0.3, 0.7), 1)
    if random.random() < 0.4:
        groups = case.options["groups"] = random.choice(list("ab"), sites).tolist()
        sides = {name: (int(random.integers(2)), int(random.integers(1, 4))) for name in "ab"}
        sides["b"] = (0, 0) if random.random() < 0.2 else sides["b"]
        case.options["quotas"] = {name: sides[name] for name in sorted(set(groups))}
    return case


def check(case, solve, measure, optimum, k, *, least, **arguments):
    """The plan is allowed and optimal; without time it is allowed, and its bound and flag hold."""
    arguments |= {"weights": case.demand, "capacities": case.capacities, **case.options}
    if "budget" in arguments:
        arguments["costs"] = case.costs
    if not math.isfinite(optimum):
        with pytest.raises(submod.InfeasibleError):
            solve(case.lengths, **arguments)
        return
    best = pytest.approx(optimum, rel=1e-7, abs=1e-13)
    plan = solve(case.lengths, **arguments)
    assert (plan.value, plan.bound, plan.optimal, plan.gap) == (best, plan.value, True, 0)
    plans = [plan]
    try:
        plans.append(solve(case.lengths, time_limit=0, **arguments))
    except submod.InputError as error:
        assert "time_limit" in str(error)  # noqa: PT017
    for plan in plans:
        assert sorted(plan.items) in list(case.plans(k))
        assert plan.value == pytest.approx(measure(plan.items), rel=1e-7, abs=1e-13)
        assert plan.bound == best or (plan.bound < optimum) == least
        assert plan.value == best or not plan.optimal
        check_service(case, plan)


def check_service(case, plan):
    pairs = plan.to_frame("pair")
    assert set(pairs.site) <= set(plan.items)
    for client, site, length, _ in pairs.itertuples(index=False):
        assert length == case.lengths[site, client] <= plan.radius
    for client, site in plan.assignment.items():
        nearest = case.lengths[plan.items, client].min(initial=math.inf)
        if case.capacities is None and site is None:
            assert nearest > plan.radius or nearest == math.inf
        elif case.capacities is None:
            assert plan.distances[client] == case.lengths[site, client] == nearest
    if case.capacities is not None:
        assert (plan.to_frame("site").served <= case.capacities[plan.items] * (1 + 1e-9)).all()
        assert pairs.served.sum() == pytest.approx(plan.share * case.demand.sum())


@pytest.mark.parametrize("seed", SEEDS)
def test_p_median(seed):
    case = case_of(seed, backup=False)
    optimum = min(map(case.total_distance, case.plans(case.k)), default=math.inf)
    check(
        case,
        lambda d, **a: submod.p_median(d, case.k, **a),
        case.total_distance,
        optimum,
        case.k,
        least=True,
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_p_center(seed):
    case, optimum = case_of(seed), math.inf
    for picks in reversed(list(case.plans(case.k))):
        optimum = min(optimum, case.longest(picks, optimum))
    check(
        case,
        lambda d, **a: submod.p_center(d, case.k, **a),
        case.longest,
        optimum,
        case.k,
        least=True,
        times=case.times,
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_maximal_covering(seed):
    case = case_of(seed)

    def covered(picks):
        return case.covered(picks, case.radius)

    optimum = max(map(covered, case.plans(case.k)), default=math.inf)
    check(
        case,
        lambda d, **a: submod.maximal_covering_location(d, case.k, **a),
        covered,
        optimum,
        case.k,
        least=False,
        radius=case.radius,
        times=case.times,
    )


@pytest.mark.parametrize("seed", SEEDS)
def test_set_covering(seed):
    case = case_of(seed, budget=False)
    fraction = 0.7 if seed % 3 == 0 and case.times == 1 else 1

    def cost(picks):
        enough = case.covered(picks, case.radius) >= fraction * case.demand.sum() * (1 - 1e-9)
        return case.costs[picks].sum() if enough else math.inf

    optimum = min(map(cost, case.plans(99)), default=math.inf)
    check(
        case,
        submod.set_covering_location,
        cost,
        optimum,
        99,
        least=True,
        radius=case.radius,
        times=case.times,
        costs=case.costs,
        fraction=fraction,
    )
