"""Searching a function for a counterexample to monotonicity or submodularity."""
