"""Object detection as a coverage problem: votes to graphs, picks to detections."""

from bridge.selection.suppression import suppress

__all__ = [
    "suppress",
]
