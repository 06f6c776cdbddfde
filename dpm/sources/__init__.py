"""What selection needs of a detector: scored boxes for an image, and optionally their votes."""

from dpm.sources.candidates import Candidates as Candidates
from dpm.sources.candidates import Measures as Measures
from dpm.sources.candidates import Scene as Scene
from dpm.sources.candidates import Source as Source
from dpm.sources.candidates import VoteMatrix as VoteMatrix
from dpm.sources.raw_boxes import RawBoxes as RawBoxes
from dpm.sources.raw_boxes import complete_cut_boxes as complete_cut_boxes
from dpm.sources.raw_boxes import scale_of as scale_of
