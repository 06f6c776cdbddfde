"""Greedy over shards of the candidates that never have to fit on one machine."""
