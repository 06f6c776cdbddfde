"""Choosing rows of a data set."""
