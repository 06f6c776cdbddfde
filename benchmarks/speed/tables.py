"""The `submod` command.

Whole processes on random files, beside `plain_command.py`, which a user might write instead.
"""

import gzip
import json
import os
import subprocess
import sys
import tempfile
from itertools import chain
from pathlib import Path

import networkx as nx
import numpy as np

from benchmarks.baselines import header, row

LINES = 1_000_000
NAMES = "source,target,weight\n"


def random_edges(count):
    """The ids and the weights of distinct edges, as three lists."""
    draw = np.random.default_rng(0)
    sites, tracts = max(100, count // 25), max(100, count // 10)
    ids = np.divmod(draw.choice(sites * tracts, count, replace=False), tracts)
    return [column.tolist() for column in (ids[0] + 1, ids[1] + 1, draw.integers(1, 10**4, count))]


def write(path, first, line, columns):
    content = "".join(chain([first], map(line.format, *columns))).encode()
    path.write_bytes(gzip.compress(content, 1) if path.suffix == ".gz" else content)
    return path


def compare(task, size, path, baseline, k=None):
    # Both sides keep their bytecode, as installed programs do.
    settings = os.environ | {"PYTHONPYCACHEPREFIX": str(path.parent), "PYTHONDONTWRITEBYTECODE": ""}

    def run(*arguments):
        command = [sys.executable, "-m", *map(str, arguments)]
        return json.loads(subprocess.check_output(command, env=settings))

    limit = ["-k", k] if k else []
    name, field = ("select", "value") if k else ("cover", "cost")
    row(
        f"submod {name}, {task}",
        size,
        lambda: run("submod", name, path, *limit, "--json")[field],
        f"{baseline} and heapq",
        lambda: run("benchmarks.plain_command", path, *limit[1:]),
    )


def usual_rows(folder, count):
    edges, size, k = random_edges(count), f"{count:,} lines", min(100, count // 100)
    path = write(folder / "edges.txt", "source target\n", "{} {}\n", edges)
    compare("numeric ids", size, path, "pandas, scipy", k)
    path = write(folder / "edges.csv", NAMES, "site_{},tract_{},0.{:04}\n", edges)
    compare("text ids and weights", size, path, "pandas, scipy", k)
    shape = f"{max(edges[0])} {max(edges[1])} {count}"
    first = f"%%MatrixMarket matrix coordinate real general\n{shape}\n"
    path = write(folder / "edges.mtx", first, "{} {} 0.{:04}\n", edges)
    compare("Matrix Market", size, path, "scipy", k)

    count = max(1000, count // 5)
    path = write(folder / "edges.csv", "source,target\n", "site_{},tract_{}\n", random_edges(count))
    compare("text ids", f"{count:,} lines", path, "pandas, scipy")
    elements = max(50, count // 200)
    members = np.random.default_rng(0).integers(1, elements + 1, (10, count // 10)).tolist()
    path = write(
        folder / "sets.rail", f"{elements} {count // 10}\n", "1 10" + " {}" * 10 + "\n", members
    )
    compare("OR-Library", f"{count:,} entries", path, "sets")

    graph = nx.barabasi_albert_graph(max(200, count // 50), 5, seed=1)
    nx.write_graphml(graph, path := folder / "graph.graphml")
    compare("GraphML", f"{graph.size():,} edges", path, "networkx, sets", k)


def awkward_rows(folder):
    edges = random_edges(LINES)
    for task, name, line in [
        ("gzip", "edges.csv.gz", "site_{},tract_{},0.{:04}\n"),
        ("quotes, accents and CRLF", "edges.csv", '"café {}","tract, {}",0.{:04}\r\n'),
    ]:
        path = write(folder / name, NAMES, line, edges)
        compare(task, f"{LINES:,} lines", path, "pandas, scipy", 100)


def main(_):
    header()
    with tempfile.TemporaryDirectory() as folder:
        for count in (1000, LINES):
            usual_rows(Path(folder), count)
        awkward_rows(Path(folder))
