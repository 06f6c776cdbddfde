"""Time submod beside apricot, submodlib and dfs-solver-rs, from the user's array to the picks.

    pip install apricot-select submodlib-py dfs-solver-rs
    python -m benchmarks.optimizers [WORD ...] [--limit SECONDS] [--peers NAME ...]

Only the workloads whose name holds one of the words are run, and likewise the tables `overheads`
and `growth`. Times are warm CPU seconds on one thread, with input checks.
A peer is stopped at the limit, and left out if it is not installed.
"""

import argparse
import multiprocessing
import signal
import subprocess
import sys
import timeit
from importlib.util import find_spec

import networkx as nx
import numpy as np
from threadpoolctl import threadpool_limits

import submod
from benchmarks.optimizer_growth import growth
from benchmarks.optimizer_tables import row, table, timed
from benchmarks.optimizer_workloads import WORKLOADS, random_edges
from tests.measuring import peak_bytes

PEER_MODULES = {"apricot": "apricot", "submodlib": "submodlib", "dfs-solver-rs": "dfs_solver"}


def time_peer(peer, workload, limit):
    """Run a peer in a process that the system ends after ``limit`` seconds."""

    def child():
        def run():
            # A timer of CPU time would make the CPU clock tick in steps of 4 ms.
            signal.setitimer(signal.ITIMER_REAL, limit)
            return list(peer(workload.data, workload.k))

        sender.send(timed(run, patience=2))

    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=child)
    process.start()
    sender.close()
    try:
        return receiver.recv()
    except EOFError:
        process.join()
        return (limit, None) if process.exitcode == -signal.SIGALRM else None
    finally:
        process.join()


def peer_cell(outcome, ours, result):
    if outcome is None:
        return "failed"
    seconds, picks = outcome
    if picks is None:
        return f"over {seconds:g} (over {seconds / ours:.0f}x)"
    share = result.function(picks) / result.value
    note = "" if abs(share - 1) < 1e-4 else f", value {share:.4f} of ours"
    return f"{seconds:.3g} ({seconds / ours:.1f}x{note})"


def against_peers(names, peers, limit):
    for peer in peers:
        __import__(PEER_MODULES[peer])
    table("Workload", "submod", "Extra memory / input", *peers)
    for name in names:
        workload = WORKLOADS[name]()
        data = workload.data

        def run(workload=workload):
            return submod.maximize(workload.function(workload.data), k=workload.k)

        ours, result = timed(run)
        arrays = [data] if isinstance(data, np.ndarray) else [data.data, data.indices, data.indptr]
        memory = peak_bytes(run) / sum(array.nbytes for array in arrays)
        cells = [
            peer_cell(time_peer(workload.peers[peer], workload, limit), ours, result)
            if peer in workload.peers
            else ""
            for peer in peers
        ]
        row(name, f"{ours:.3g}", f"{memory:.2f}", *cells)


def overheads():
    table("Overhead", "submod", "Baseline")
    for size in (50, 20_000):
        graph = nx.gnm_random_graph(size, 10 * size, seed=0)
        nx.set_edge_attributes(graph, 0.5, "weight")
        ours = timed(lambda graph=graph: submod.FacilityLocation.from_networkx(graph))[0]
        theirs = timed(lambda graph=graph: nx.to_scipy_sparse_array(graph))[0]
        row(
            f"from_networkx, {10 * size:,} edges",
            f"{ours * 1e3:.3g} ms",
            f"to_scipy_sparse_array {theirs * 1e3:.3g} ms",
        )
    for k, submodular in [(10, None), (500, None), (1000, None), (2000, True)]:
        f = submod.SetFunction(len, 5000, submodular=submodular)
        seconds, result = timed(lambda f=f, k=k: submod.maximize(f, k=k))
        name = f"A Python callable, {'lazy' if submodular else 'naive'}, k={k}, a call"
        row(name, f"{seconds / (result.evaluations + k) * 1e6:.2f} us", "")
    small = random_edges(50, 50, 500)
    seconds = timeit.repeat(
        lambda: submod.maximize(submod.FacilityLocation(small), k=10), number=1, repeat=500
    )
    row("50 items, k=10, warm", f"{min(seconds) * 1e6:.0f} us", "")
    solve = "import submod, numpy as n; submod.maximize(submod.FacilityLocation(n.eye(50)), k=10)"
    cold, bare = (
        min(
            timeit.repeat(
                lambda c=c: subprocess.run([sys.executable, "-c", c], check=True), number=1
            )
        )
        for c in (solve, "import numpy")
    )
    row("50 items, whole cold process", f"{cold:.2f} s", f"import numpy {bare:.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--limit", type=float, default=8)
    parser.add_argument("--peers", nargs="*", choices=PEER_MODULES, default=list(PEER_MODULES))
    arguments = parser.parse_args()

    def wanted(name):
        return any(word in name for word in arguments.words)

    with threadpool_limits(1):
        if names := list(filter(wanted, WORKLOADS)):
            peers = [peer for peer in arguments.peers if find_spec(PEER_MODULES[peer])]
            against_peers(names, peers, arguments.limit)
        for extra in (overheads, growth):
            if wanted(extra.__name__):
                extra()


if __name__ == "__main__":
    main()
