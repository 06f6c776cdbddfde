"""How near optimal submod's answers are, and how much of that its certificates prove.

python -m benchmarks.optimizer_quality COVERAGE_FOLDER

The folder holds orlib/ (OR-Library's scp files with optima.csv) and san_francisco/ (PySAL spopt).
"""

import csv
import sys
import time
from pathlib import Path

import numpy as np

import submod
from benchmarks.measuring import row, table
from benchmarks.optimizer_workloads import WORKLOADS


def records(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def orlib(folder, listing="optima.csv"):
    """Each instance's name, function, costs and best known cost."""
    for record in records(folder / listing):
        network = submod.read_network(folder / f"{record['instance']}.txt")
        yield record["instance"], network.function(), network.costs, float(record["best_known"])


def san_francisco(folder, radius):
    """The demand within a distance of the chosen sites."""
    pairs = records(next(folder.glob("SF_network_distance*.csv")))
    sites, tracts = (
        np.unique([pair[key] for pair in pairs], return_inverse=True)[1]
        for key in ("name", "DestinationName")
    )
    near, demand = np.zeros((sites.max() + 1, tracts.max() + 1)), np.zeros(tracts.max() + 1)
    near[sites, tracts] = [float(pair["distance"]) <= radius for pair in pairs]
    demand[tracts] = [float(pair["demand"]) for pair in pairs]
    return submod.SetCover(near, demand)


def main(folder):
    table("Instance", "Best known", "Greedy", "improve=True", "Seconds", "Lower bound")
    excess = []
    for name, f, costs, best in orlib(folder / "orlib"):
        plain, start = submod.cover(f, costs), time.process_time()
        better = submod.cover(f, costs, improve=True)
        seconds = time.process_time() - start
        excess.append(
            [plain.cost / best - 1, better.cost / best - 1, better.lower_bound() / best - 1]
        )
        row(
            name,
            *(
                f"{x:g}"
                for x in (best, plain.cost, better.cost, round(seconds, 2), better.lower_bound())
            ),
        )
    plain, better, bound = (f"{mean:+.2%}" for mean in np.mean(excess, axis=0))
    row("Mean against the best known", "", plain, better, "", bound)

    table("San Francisco, radius", "Greedy is optimal", "improve=True is optimal")
    for radius in (2000, 3000, 4000, 5000):
        f, sizes = san_francisco(folder / "san_francisco", radius), range(1, 17)
        optima = [submod.maximize(f, k=k, method="exact").value for k in sizes]
        found = [[submod.maximize(f, k=k, improve=i).value for k in sizes] for i in (False, True)]
        row(str(radius), *(f"{np.equal(values, optima).sum()} of 16" for values in found))

    table("Workload", "Proved share", "With steps=0", "Seconds", "improve=True adds", "Seconds")
    for name in WORKLOADS:
        if name.startswith(("Digits", "Neighbours", "Coverage", "Features")):
            workload = WORKLOADS[name]()
            f = workload.function(workload.data)
            result, start = submod.maximize(f, k=workload.k), time.process_time()
            proved, middle = result.value / result.upper_bound(), time.process_time()
            better, end = submod.maximize(f, k=workload.k, improve=True), time.process_time()
            online = result.value / result.upper_bound(steps=0)
            more = f"{better.value / result.value - 1:.2%}"
            row(
                name,
                f"{proved:.5f}",
                f"{online:.3f}",
                f"{middle - start:.1f}",
                more,
                f"{end - middle:.1f}",
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
