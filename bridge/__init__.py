"""Object detection as a coverage problem: votes to graphs, picks to detections."""

from bridge.detector import Detector
from bridge.methods import METHODS, Method
from bridge.methods.suppression import NMS, SoftNMS
from bridge.selection.suppression import suppress

__all__ = [
    "METHODS",
    "NMS",
    "Detector",
    "Method",
    "SoftNMS",
    "suppress",
]
