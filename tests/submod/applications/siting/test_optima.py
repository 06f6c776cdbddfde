"""Every problem, with every kind of limit, against a search of all plans."""

import itertools
import math
from dataclasses import dataclass, field

import numpy as np
import pytest
from scipy.optimize import linprog

import submod

# Cases in which each client goes whole to one site, and those whose numbers nearly tie.
WHOLE, NEAR_TIES = range(40, 64), range(52, 88)
SEEDS = range(88)


@dataclass
class Case:
    lengths: np.ndarray
    demand: np.ndarray
    costs: np.ndarray
    k: int
    radius: float
    times: int = 1
    capacities: np.ndarray | None = None
    whole: bool = False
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
        if self.whole:
            return self.assigned(picks, radius, everyone)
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

    def assigned(self, picks, radius, everyone):
        """The same, by trying every way to send each client whole to a site or to none."""
        demand = self.demand[self.demand > 0]
        lengths = np.r_[self.lengths[picks][:, self.demand > 0], [0 * demand]]
        ways = (
            np.indices([len(lengths)] * len(demand)).reshape(len(demand), -1).T
            if len(demand)
            else np.zeros((1, 0), int)
        )
        travel, served = lengths[ways, np.arange(len(demand))], ways < len(picks)
        fits = (travel <= min(radius, 1e300)).all(axis=1)
        for at, site in enumerate(picks):
            fits &= (ways == at) @ demand <= self.capacities[site]
        if everyone:
            return (travel[fits & served.all(axis=1)] @ demand).min(initial=math.inf)
        return (served[fits] @ demand).max()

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


def nearly_tied(random, count):
    """Large whole numbers that differ by a few units, at times of several magnitudes."""
    powers = random.integers(0, 9, count) if random.random() < 0.4 else random.integers(5, 9)
    return 10.0**powers + random.integers(0, 20, count)


def case_of(seed, *, backup=True, budget=True):
    random = np.random.default_rng(seed)
    capacitated = seed % 5 == 4 or seed in WHOLE
    sites, clients = random.integers(2, 6 if capacitated else 10), random.integers(1, 14)
    clients = clients % 3 + 3 if seed in WHOLE else clients
    whole = random.random() < 0.5
    lengths = random.integers(0, 9, (sites, clients)) + (not whole) * random.random(
        (sites, clients)
    )
    lengths = np.where(random.random(lengths.shape) < random.choice([0, 0.3]), np.inf, lengths)
    demand = random.integers(0, 6, clients) * random.choice([1, 0.37, 1e-7, 1e6])
    costs = random.integers(0, 30, sites) / random.choice([1, 10])
    case = Case(lengths, demand, costs, int(random.integers(1, 5)), random.uniform(2, 9))
    if seed in NEAR_TIES:
        case.demand = nearly_tied(random, clients)
        case.costs = nearly_tied(random, sites)
        case.lengths = np.where(
            lengths < np.inf, lengths + random.choice([0, 1e6]) * (lengths > case.radius), np.inf
        )
    demand, costs, case.whole = case.demand, case.costs, seed in WHOLE
    if seed in NEAR_TIES and seed in WHOLE:
        sums = (random.random((sites, clients)) < 0.6) @ demand
        case.capacities = (sums + random.integers(-1, 2, sites)).clip(min=0)
    elif capacitated:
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
    if seed in NEAR_TIES and budget and random.random() < 0.7:
        case.options["budget"] = costs[order[:2]].sum() + random.integers(-1, 2)
    if random.random() < 0.4:
        groups = case.options["groups"] = random.choice(list("ab"), sites).tolist()
        sides = {name: (int(random.integers(2)), int(random.integers(1, 4))) for name in "ab"}
        sides["b"] = (0, 0) if random.random() < 0.2 else sides["b"]
        case.options["quotas"] = {name: sides[name] for name in sorted(set(groups))}
    return case


def check(case, solve, measure, optimum, k, *, least, **arguments):
    """The plan is allowed and optimal; without time it is allowed, and its bound and flag hold."""
    arguments |= {"weights": case.demand, "capacities": case.capacities, **case.options}
    arguments["single_source"] = case.whole
    if "budget" in arguments:
        arguments["costs"] = case.costs
    if not math.isfinite(optimum):
        with pytest.raises(submod.InfeasibleError):
            solve(case.lengths, **arguments)
        return
    # The linear programs that check a flow have tolerances of their own.
    is_flow = case.capacities is not None and not case.whole
    best = pytest.approx(optimum, rel=1e-7 if is_flow else 2e-9, abs=1e-13)
    plan = solve(case.lengths, **arguments)
    assert (plan.value, plan.bound, plan.optimal, plan.gap) == (best, plan.value, True, 0)
    plans = [plan]
    try:
        plans.append(solve(case.lengths, time_limit=0, **arguments))
    except submod.InputError as error:
        assert "time_limit" in str(error)  # noqa: PT017
    for plan in plans:
        assert sorted(plan.items) in list(case.plans(k))
        # To send whole clients to given sites is itself a search, which may be cut short.
        cut_short = case.whole and not plan.optimal and (measure(plan.items) < plan.value) == least
        assert cut_short or plan.value == pytest.approx(measure(plan.items), rel=1e-7, abs=1e-13)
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
    if case.whole:
        assert pairs.client.is_unique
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


@pytest.mark.parametrize("seed", SEEDS)
def test_fixed_charge(seed):
    case, rate = case_of(seed, backup=False), [1, 0.25][seed % 2]
    k = case.k if seed % 3 == 0 else None

    def cost(picks):
        return case.costs[picks].sum() + rate * case.total_distance(picks)

    check(
        case,
        lambda d, **a: submod.fixed_charge_location(d, k, rate=rate, **a),
        cost,
        min(map(cost, case.plans(k or 99)), default=math.inf),
        k or 99,
        least=True,
        costs=case.costs,
    )


@pytest.mark.parametrize("seed", range(30))
def test_p_dispersion(seed, monkeypatch):
    monkeypatch.setattr("submod.applications.siting.dispersion.STARTS", seed % 2)
    case = case_of(seed)
    size, k = len(case.lengths), max(case.k, 2)
    lengths = np.random.default_rng(seed).integers(1, 30, (size, size)) + 1e8 * (seed % 3 == 0)
    options = case.options | ({"costs": case.costs} if "budget" in case.options else {})

    def least(picks):
        return min(lengths[pair] for pair in itertools.permutations(picks, 2))

    if not (plans := [picks for picks in case.plans(k) if len(picks) == k]):
        with pytest.raises(submod.InfeasibleError):
            submod.p_dispersion(lengths, k, **options)
        return
    plan = submod.p_dispersion(lengths, k, **options)
    hurried = submod.p_dispersion(lengths, k, time_limit=0, **options)
    assert (plan.value, plan.optimal) == (max(map(least, plans)), True)
    for each in plan, hurried:
        assert each.items in plans
        assert least(each.items) == each.value <= plan.value <= each.bound
