"""What selection needs of a detector: scored boxes for an image, and optionally their votes."""

from dpm.sources.candidates import Candidates, Measures, VoteMatrix
from dpm.sources.protocol import Scene, Source
from dpm.sources.raw_boxes import RawBoxes, scale_of
from dpm.sources.tiles import complete_cut_boxes

__all__ = [
    "Candidates",
    "Measures",
    "RawBoxes",
    "Scene",
    "Source",
    "VoteMatrix",
    "complete_cut_boxes",
    "scale_of",
]
