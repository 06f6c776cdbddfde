from .detector import Detector
from .methods import METHODS, Method
from .methods.coverage import Coverage
from .methods.suppression import NMS, SoftNMS
from .selection.fitting import calibrate
from .selection.suppression import suppress

__all__ = [
    "METHODS",
    "NMS",
    "Coverage",
    "Detector",
    "Method",
    "SoftNMS",
    "calibrate",
    "suppress",
]
