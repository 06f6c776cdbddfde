"""Place clinics on a street grid so that the most people live within a ten-minute walk."""

import networkx as nx
import numpy as np

import submod

random = np.random.default_rng(0)
town = nx.grid_2d_graph(20, 20)
for street in town.edges.values():
    street["minutes"] = random.uniform(1, 4)
for (x, y), corner in town.nodes.items():
    corner.update(x=x, y=y, people=int(random.lognormal(4, 1)), rent=int(random.integers(10, 40)))

sites = submod.maximal_covering_location(
    town, radius=10, distance="minutes", weights="people", costs="rent", budget=100
)

print(sites.to_frame("site"))
print(f"{sites.value:.0f} people, {sites.share:.0%} of all, are within ten minutes")
print(
    f"the rent is {sites.cost:.0f}, and no choice within the budget reaches over {sites.bound:.0f}"
)
# sites.plot().figure.savefig("clinics.png") draws the map.
