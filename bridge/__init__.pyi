from .calibration.fitting import calibrate
from .detector import Detector
from .methods import METHODS, Method
from .methods.coverage import Coverage, suppress
from .methods.nms import NMS, SoftNMS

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
