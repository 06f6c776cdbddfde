"""What each piece of the search is worth: the answers without it, after the same fixed work.

python -m benchmarks.search_ablation COVERAGE_FOLDER
"""

import sys
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.spatial.distance import cdist

import submod
from benchmarks.measuring import row, table
from benchmarks.optimizer_quality import orlib
from benchmarks.siting_problems import read_pmed, town
from submod.exact import Effort

WORK = 1e9  # about a second
FACILITY, SET_COVER = "submod.exact.facility.goal", "submod.exact.set_cover"


def nothing(*_):
    return None


def no_steps(*_):
    return iter(())


def covering(count, seed, rural, radius):
    points, people = town(count, seed, rural)
    return cdist(points, points) <= radius, people


def maxima(folder):
    lengths, k = read_pmed(folder / "pmed/pmed39.txt")
    median = submod.FacilityLocation(lengths.max() - lengths)
    small, large = covering(1000, 4, 1, 1200), covering(5000, 0, 0.3, 500)
    problems = {
        "pmed39's savings": partial(submod.maximize, median, k),
        "Covering 1,000 points": partial(submod.maximize, submod.SetCover(*small), 20),
        "Covering 5,000 points": partial(submod.maximize, submod.SetCover(*large), 50),
    }
    return problems, {
        "The compiled pieces": patch("submod.maximizers.anytime.facility_goal", nothing),
        "Annealing": patch(f"{FACILITY}.anneal", nothing),
        "The tree": patch(f"{FACILITY}.Facility.tree", nothing),
        "Cutting the root down": patch(f"{FACILITY}.WORTH_CUTTING", 1),
    }


def covers(folder):
    hard = {
        name: (f, costs) for name, f, costs, _ in orlib(folder / "orlib_hard", "best_known.csv")
    }
    circles, odd = submod.SetCover(covering(1500, 3, 1, 800)[0]), np.arange(1500) % 2
    quota = submod.Quotas(odd, {0: None, 1: 25})
    problems = {
        "rail582": partial(submod.cover, *hard["rail582"]),
        "scpnrg1": partial(submod.cover, *hard["scpnrg1"]),
        "Wide circles": partial(submod.cover, submod.SetCover(covering(2000, 0, 0.3, 2500)[0])),
        "Circles and a quota": partial(submod.cover, circles, 3 - odd, constraints=[quota]),
    }
    return problems, {
        "Row weighting": patch(f"{SET_COVER}.SetCovering._weigh_rows", nothing),
        "Dropping nested sets": patch(f"{SET_COVER}.SetCovering._drop_nested", nothing),
        "Varied and shaken cores": patch.multiple(SET_COVER, BREADTHS=(5,), SHAKE=0),
    }


def others(_):
    near, people = covering(1000, 5, 0.3, 800)
    chances = submod.ProbabilisticCover(near * np.random.default_rng(0).random(near.shape), people)
    twice = submod.SaturatedCover(covering(100, 1, 1, 1700)[0], 2)
    problems = {
        "Probabilistic cover": partial(submod.maximize, chances, 30),
        "Covering 100 points twice": partial(submod.maximize, twice, 20),
    }
    return problems, {
        "Swaps": patch("submod.maximizers.anytime.more_value", no_steps),
        "HiGHS": patch("submod.exact.search.solve_core", nothing),
    }


def cell(solve):
    result = solve(time_limit=(effort := Effort(work=WORK)))
    found = result.cost if isinstance(result, submod.CoverResult) else result.value
    proof = f"proved with {1 - effort.work / WORK:.0%} of the work"
    return f"{found:,.0f}, " + (proof if result.optimal else f"gap {result.gap:.2%}")


def main(folder):
    for group in maxima, covers, others:
        problems, removals = group(folder)
        table("Without", *problems)
        for name, removal in {"Nothing": nullcontext(), **removals}.items():
            with removal:
                row(name, *map(cell, problems.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
