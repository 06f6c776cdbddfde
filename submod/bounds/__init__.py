"""Bounds on the optimum, which show how good an answer is."""
