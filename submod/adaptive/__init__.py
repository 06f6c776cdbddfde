"""Picking items one at a time, when each pick reveals an outcome."""
