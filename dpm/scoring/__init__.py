"""From an image to candidates: the pyramid, responses, score tables and votes."""

from dpm.scoring.candidates import placements as placements
