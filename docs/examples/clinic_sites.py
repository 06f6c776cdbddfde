"""Place clinics on a street grid so that the most people live within a ten-minute walk."""

import networkx as nx
import numpy as np

import submod

random = np.random.default_rng(0)
town = nx.grid_2d_graph(20, 20)
for street in town.edges.values():
    street["minutes"] = random.uniform(1, 4)
for corner in town.nodes.values():
    corner["people"] = int(random.lognormal(4, 1))
    corner["rent"] = int(random.integers(10, 40))

sites = submod.maximal_covering_location(
    town, radius=10, distance="minutes", weights="people", costs="rent", budget=100, improve=True
)

everyone = sum(people for _, people in town.nodes(data="people"))
print(f"clinics at {sites.items}, for a rent of {sites.cost:.0f}")
print(f"{sites.value:.0f} of {everyone} people are within ten minutes")
print(f"no choice within the budget reaches more than {sites.upper_bound():.0f}")
