"""Submodular maximization on weighted bipartite graphs."""
