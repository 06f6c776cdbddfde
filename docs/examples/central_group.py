"""Find the characters of Les Miserables who are together closest to all the others."""

import networkx as nx

import submod

cast = nx.les_miserables_graph()  # Its weights count shared chapters, and are no lengths.

group = submod.group_closeness(cast, 4, distance=None)
print(f"{group.items}: {group.value:.1f}; no four reach more than {group.upper_bound():.1f}")

alone = nx.harmonic_centrality(cast)
loners = submod.group_closeness(cast, 4, distance=None, candidates=sorted(cast, key=alone.get)[-4:])
print(f"the four who are most central alone: {loners.value:.1f}")

tellers = submod.dominating_set(cast, radius=2, distance=None, improve=True)
print(f"everyone is within two steps of {tellers.items}")
