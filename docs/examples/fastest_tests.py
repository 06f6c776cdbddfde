"""Find a quick subset of a test suite that still runs every line, and prove it nearly quickest."""

import networkx as nx
import numpy as np

import submod

random = np.random.default_rng(0)
suite = nx.Graph()
for number in range(300):
    module = random.integers(10)
    lines = [(f"module_{module}.py", line) for line in random.choice(60, 15).tolist()]
    suite.add_node(f"test_{number}", seconds=random.uniform(0.1, 5))
    suite.add_edges_from((f"test_{number}", line) for line in lines)
seconds = nx.get_node_attributes(suite, "seconds")

lines_run = submod.SetCover.from_networkx(suite, candidates=list(seconds))
quick = submod.cover(lines_run, costs="seconds", improve=True)

print(f"{len(quick.items)} of {len(seconds)} tests run all {quick.value:.0f} lines")
print(f"they take {quick.cost:.0f} s instead of {sum(seconds.values()):.0f} s")
print(f"no such subset takes less than {quick.lower_bound():.0f} s")
