"""The default method: greedy facility location on the votes, then a box and a confidence.

Start at `method`. `CalibratedCoverage` gathers each pick's `evidence` for a `calibration`, which
`storage` keeps in files. `RankCoverage` is in `merging`.
"""

from bridge.methods.coverage.calibration import DEFAULT_WEIGHTS, Calibration
from bridge.methods.coverage.evidence import Voting, gather
from bridge.methods.coverage.method import (
    CalibratedCoverage,
    Coverage,
    RankCoverage,
    VoteMatrixCoverage,
)
from bridge.methods.coverage.raw_boxes import suppress
from bridge.methods.coverage.storage import load_calibration, save_calibration

__all__ = [
    "DEFAULT_WEIGHTS",
    "CalibratedCoverage",
    "Calibration",
    "Coverage",
    "RankCoverage",
    "VoteMatrixCoverage",
    "Voting",
    "gather",
    "load_calibration",
    "save_calibration",
    "suppress",
]
