from .calibration.models import calibrate
from .calibration.raw_boxes import calibrate_boxes
from .counting import Counter, detect_like
from .detector import Detector
from .methods import METHODS, Method
from .methods.coverage import Calibration, Coverage, load_calibration, save_calibration, suppress
from .methods.nms import NMS, SoftNMS
from .review.start import teach

__all__ = [
    "METHODS",
    "NMS",
    "Calibration",
    "Counter",
    "Coverage",
    "Detector",
    "Method",
    "SoftNMS",
    "calibrate",
    "calibrate_boxes",
    "detect_like",
    "load_calibration",
    "save_calibration",
    "suppress",
    "teach",
]
