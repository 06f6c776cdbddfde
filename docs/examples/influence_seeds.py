"""Choose whom to tell first, so that news spreads furthest among the Les Miserables characters."""

import networkx as nx

import submod

cast = nx.les_miserables_graph()  # Knuth's graph: a weight counts the chapters that two share
for link in cast.edges.values():
    link["probability"] = 1 - 0.95 ** link["weight"]

seeds = submod.influence_seeds(cast, 4, probability="probability")

for name, gain in zip(seeds.items, seeds.gains, strict=True):
    print(f"{name} adds {gain:.1f}")
print(f"expected to hear: {seeds.value:.1f} of {len(cast)}")
