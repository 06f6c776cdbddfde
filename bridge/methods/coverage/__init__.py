"""The default method: greedy facility location on the votes, then a box and a confidence.

Start at `method`. `CalibratedCoverage` gathers each pick's `evidence` for a `calibration`, which
`storage` keeps in files. `RankCoverage` is in `ranks`.
"""

from bridge.methods.coverage.method import CalibratedCoverage, Coverage, VoteMatrixCoverage
from bridge.methods.coverage.ranks import RankCoverage

__all__ = ["CalibratedCoverage", "Coverage", "RankCoverage", "VoteMatrixCoverage"]
