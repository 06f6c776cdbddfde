"""Algorithms that choose a set. Each is written once, against the interface of a state."""
