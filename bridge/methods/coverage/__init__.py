"""The default method: greedy facility location on the votes, then a box and a confidence.

`method` chooses one of two ways to judge the picks: `calibration` learns from their `evidence`,
and `merging` needs nothing but the order of the scores.
"""

from bridge.methods.coverage.method import Coverage, suppress

__all__ = ["Coverage", "suppress"]
