"""Facility location and maximum coverage, solved to a proof by bounds, swaps and branching."""

from submod.exact.facility.search import solve_facility

__all__ = ["solve_facility"]
