"""Time the `submod` command, as a whole process, on random files of every format.

    python -m benchmarks.files [--hard]

The baseline is benchmarks/plain_command.py, which needs pandas.
"""

import argparse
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

LINES = 5_000_000
NAMES = "source,target,weight\n"


def random_edges(count, sites=None, tracts=None):
    """The ids and the weights of distinct edges, as three lists."""
    draw = np.random.default_rng(0)
    sites, tracts = sites or max(100, count // 25), tracts or max(100, count // 10)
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


def hard_rows(folder):
    edges, sparse = random_edges(LINES), random_edges(LINES, LINES // 2, 10 * LINES)
    long = "3f2504e0-4f89-11d3-9a0c-{:012},https://example.org/people/{},0.{:04}0123456789012\n"
    for task, name, line, columns in [
        ("gzip", "edges.csv.gz", "site_{},tract_{},0.{:04}\n", edges),
        ("quotes, accents and CRLF", "edges.csv", '"café {}","tract, {}",0.{:04}\r\n', edges),
        ("long ids and numbers", "edges.csv", long, edges),
        ("7 million ids", "edges.csv", "site_{},tract_{},0.{:04}\n", sparse),
    ]:
        path = write(folder / name, NAMES, line, columns)
        compare(task, f"{LINES:,} lines", path, "pandas, scipy", 100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hard", action="store_true", help="time awkward edge lists instead")
    hard = parser.parse_args().hard
    header()
    with tempfile.TemporaryDirectory() as folder:
        if hard:
            hard_rows(Path(folder))
        else:
            for count in (1000, LINES):
                usual_rows(Path(folder), count)


if __name__ == "__main__":
    main()
