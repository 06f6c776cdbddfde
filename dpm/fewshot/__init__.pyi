from .backbone import Backbone
from .channels import ClassFeatures, on_device
from .counting.photo import ScaledPhoto, zoom_for
from .dinov2 import Device, Dinov2
from .fitting import fit
from .model import FewShotModel, FewShotScanner
from .photos import shared_detail
from .settings import FewShotSettings

__all__ = [
    "Backbone",
    "ClassFeatures",
    "Device",
    "Dinov2",
    "FewShotModel",
    "FewShotScanner",
    "FewShotSettings",
    "ScaledPhoto",
    "fit",
    "on_device",
    "shared_detail",
    "zoom_for",
]
