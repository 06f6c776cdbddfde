"""What a user would write in place of the `submod` command. Prints the value, or a cover's cost.

python -m benchmarks.plain_command FILE [K]
"""

import sys
from pathlib import Path

from benchmarks.baselines import cover_sets, lazy_greedy, neighbourhoods


def edge_list(path):
    import numpy as np
    import pandas as pd
    from scipy.sparse import csr_array

    table = pd.read_csv(path, sep=" " if path.endswith(".txt") else ",")
    rows, columns = (pd.factorize(table[name])[0] for name in ("source", "target"))
    return csr_array((table.get("weight", np.ones(len(table))), (rows, columns)))


def facility_location(matrix, k, on_pick=lambda row: None):
    import numpy as np

    best = np.zeros(matrix.shape[1])

    def votes(row):
        span = slice(matrix.indptr[row], matrix.indptr[row + 1])
        return matrix.indices[span], matrix.data[span]

    def gain(row):
        at, values = votes(row)
        return np.maximum(values - best[at], 0).sum()

    def add(row):
        at, values = votes(row)
        best[at] = np.maximum(best[at], values)
        on_pick(row)

    return lazy_greedy(gain, add, dict(enumerate(matrix.sum(axis=1).tolist())), k)


def solve(path, k):
    if path.endswith(".graphml"):
        import networkx as nx

        return cover_sets(neighbourhoods(nx.read_graphml(path)), k)
    if path.endswith(".rail"):
        with Path(path).open() as lines:
            next(lines)
            return cover_sets({at: set(line.split()[2:]) for at, line in enumerate(lines)}, k)
    if path.endswith(".mtx"):
        from scipy.io import mmread

        return facility_location(mmread(path, spmatrix=False).tocsr(), k)
    return facility_location(edge_list(path), k)


if __name__ == "__main__":
    limit = int(sys.argv[2]) if sys.argv[2:] else None
    value, count = solve(sys.argv[1], limit)
    print(value if limit else count)
