from .candidates import placements as placements
