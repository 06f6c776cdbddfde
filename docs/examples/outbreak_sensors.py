"""Choose whom to test among the Les Miserables characters, to notice outbreaks early."""

import networkx as nx

import submod

cast = nx.les_miserables_graph()  # Knuth's graph: a weight counts the chapters that two share
for link in cast.edges.values():
    link["probability"] = 1 - 0.95 ** link["weight"]

outbreak = {"probability": "probability", "objective": "time", "horizon": 5}
sensors = submod.outbreak_sensors(cast, 5, **outbreak)

best_connected = sorted(cast, key=cast.degree)[-5:]
hubs = submod.outbreak_sensors(cast, 5, candidates=best_connected, **outbreak)

for name, result in [("placed", sensors), ("best connected", hubs)]:
    print(f"{name}: {result.items} notice {result.detected:.0%}, after {result.time:.1f} steps")
