"""Fixed-charge, single-source and dispersion plans.

CPU times to the proof, beside HiGHS on the textbook model and spopt with HiGHS. A peer is stopped
after 5 s, and then counts as having taken that long.
"""

import time
from functools import partial
from pathlib import Path
from statistics import geometric_mean
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

import submod
from benchmarks.measuring import best_time, duration, row, table, whole_process
from benchmarks.siting_problems import highs_fixed_charge, read_fixed_charge, town

PEER_SECONDS = 5
# Sites, clients, k, and the share of the capacity that the demand fills.
SCHOOLS = [(15, 60, 3, 0.95), (25, 100, 5, 0.9), (60, 60, 6, 0.9), (30, 200, 6, 0.9)]


def cpu_time(work):
    return best_time(work, most=1, clock=time.process_time)


def with_spopt(model, lengths, *arguments, **options):
    import pulp
    import spopt.locate

    built = getattr(spopt.locate, model).from_cost_matrix(lengths.T, *arguments, **options)
    built.problem.solve(pulp.HiGHS(msg=False, gapRel=0, threads=1, timeLimit=PEER_SECONDS))
    return built.problem.objective.value(), built.problem.sol_status == pulp.LpSolutionOptimal


def compare(name, ours, theirs):
    """Print a row, and return our lead. Two proofs must agree."""
    (seconds, plan), (their_seconds, (value, proved)) = cpu_time(ours), cpu_time(theirs)
    assert not (proved and plan.optimal) or np.isclose(value, plan.value, rtol=1e-6)
    gap = "" if plan.optimal else f", gap {plan.gap:.1%}"
    peer = duration(their_seconds) + ("" if proved else ", stopped")
    row(name, f"{plan.value:,.3f}", duration(seconds) + gap, peer)
    return their_seconds / seconds if plan.optimal else None


def print_lead(leads):
    lead = geometric_mean(filter(None, leads))
    print(f"\nWhere ours is proved, at least {lead:.1f} times as fast in the geometric mean.")


def fixed_charge(folder):
    table("Fixed charge", "Value", "Ours", "HiGHS")
    leads = []
    for name in pd.read_csv(folder / "optima.csv").instance:
        lengths, costs = read_fixed_charge(folder / f"{name}.txt")
        ours = partial(submod.fixed_charge_location, lengths, costs=costs, time_limit=10)
        leads.append(compare(name, ours, partial(highs_fixed_charge, lengths, costs, PEER_SECONDS)))
    print_lead(leads)


def single_source(folder):
    trips = pd.read_csv(next(folder.glob("SF_network*")))
    lengths = trips.pivot(index="name", columns="DestinationName", values="distance").to_numpy()
    people = trips.groupby("DestinationName").demand.first().to_numpy()
    problems = {"San Francisco, k=5": (lengths, people, 5, 210_000)}
    for seed, (sites, clients, k, filled) in enumerate(SCHOOLS, 10):
        points, people = town(clients, seed)
        problem = cdist(points[:sites], points), people, k, np.ceil(people.sum() / k / filled)
        problems[f"{sites} x {clients}, k={k}"] = problem
    table("Single source", "Value", "Ours", "spopt")
    leads = []
    for name, (lengths, people, k, room) in problems.items():
        options = {"weights": people, "capacities": room, "single_source": True}
        rooms = np.full(len(lengths), room)
        theirs = partial(with_spopt, "PMedian", lengths, people, k, facility_capacities=rooms)
        leads.append(compare(name, partial(submod.p_median, lengths, k, **options), theirs))
    print_lead(leads)


def dispersion():
    table("Dispersion", "Value", "Ours", "spopt")
    for count, k in (25, 5), (200, 10):
        lengths = cdist(*[town(count, 0)[0]] * 2)
        ours = partial(submod.p_dispersion, lengths, k)
        compare(f"{count} sites, k={k}", ours, partial(with_spopt, "PDispersion", lengths, k))


def commands():
    table("`submod site`, 200 sites and 2,000 clients", "Whole process")
    points, people = town(2000, 0)
    homes = pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "population": people})
    with TemporaryDirectory() as folder:
        lots, clients = Path(folder, "lots.csv"), Path(folder, "homes.csv")
        homes[:200].assign(cost=1e7, beds=people.sum() / 7).to_csv(lots, index=False)
        homes.to_csv(clients, index=False)
        for model in (
            f"fixed-charge --clients {clients}",
            f"p-median -k 10 --capacity beds --single-source --time-limit 2 --clients {clients}",
            "p-dispersion -k 10",
        ):
            seconds, _ = whole_process("submod", "site", *model.split(), "--sites", lots)
            row(f"`{model.split(' --clients')[0]}`", duration(seconds))


def main(data):
    commands()
    # Imports are not timed for anyone.
    submod.p_median(1 - np.eye(3), 2, capacities=2, weights=[2, 1, 1], single_source=True)
    submod.p_dispersion(submod.Points(town(30, 1)[0]), 5)
    highs_fixed_charge(np.eye(2), np.ones(2), 1)
    with_spopt("PMedian", np.eye(2), np.ones(2), 1)
    fixed_charge(data / "coverage/fixed_charge")
    single_source(data / "coverage/san_francisco")
    dispersion()
