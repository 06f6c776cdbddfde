from .calibration.fitting import calibrate
from .detector import Detector
from .methods import METHODS, Method
from .methods.coverage import Coverage
from .methods.nms import NMS, SoftNMS
from .raw_boxes import suppress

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
