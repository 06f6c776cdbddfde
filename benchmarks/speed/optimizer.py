"""The optimizer.

On one thread, from the user's array to greedy's picks, input checks included. The cells give our
lead; a peer is stopped after 3 s. The dense sketch was not tuned on the matrices that are starred.
"""

from functools import partial

import apricot  # noqa: F401 (imports are not timed)
import dfs_solver  # noqa: F401
import submodlib  # noqa: F401
from threadpoolctl import threadpool_limits

import submod
from benchmarks.measuring import apart, best_time, duration, row, table
from benchmarks.optimizer_workloads import WORKLOADS

PEERS = "apricot", "submodlib", "dfs-solver-rs"
SECONDS = 3


def picks_of(peer, workload):
    return list(peer(workload.data, workload.k))


def lead(peer, workload, ours, result):
    outcome = apart(partial(best_time, partial(picks_of, peer, workload)), SECONDS)
    if outcome is None:
        return f">{SECONDS / ours:.0f}x"
    seconds, picks = outcome
    share = result.function(picks) / result.value
    note = "" if abs(share - 1) < 1e-3 else f", value {share:.3f}"
    return f"{seconds / ours:.{1 if seconds < 10 * ours else 0}f}x{note}"


def solve(workload):
    return submod.maximize(workload.function(workload.data), k=workload.k)


def main(_):
    threadpool_limits(1)
    table("Workload", "Ours", *PEERS)
    for name, make in WORKLOADS.items():
        workload = make()
        ours, result = best_time(partial(solve, workload))
        peers = (workload.peers.get(peer) for peer in PEERS)
        leads = [lead(peer, workload, ours, result) if peer else "" for peer in peers]
        row(name, duration(ours), *leads)
