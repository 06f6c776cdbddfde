"""What selection needs of a detector: scored boxes for an image, and optionally their votes."""

from dpm.sources.candidates import Candidates, Measures, VoteMatrix
from dpm.sources.protocol import Scene, Source
from dpm.sources.raw_boxes import RawBoxes

__all__ = ["Candidates", "Measures", "RawBoxes", "Scene", "Source", "VoteMatrix"]
