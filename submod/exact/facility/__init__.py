"""Facility location and maximum coverage: a bound, swaps and a split of their own, compiled."""
