"""From an image to maps of cells at every scale: all that scoring and training see of it."""

from dpm.features.base import CHANNELS, Cells, Features, Geometry, Photo, Spacing
from dpm.features.hog import HOG, UNSIGNED_ORIENTATIONS, Hog, mirror
from dpm.features.pyramid import Pyramid

__all__ = [
    "CHANNELS",
    "HOG",
    "UNSIGNED_ORIENTATIONS",
    "Cells",
    "Features",
    "Geometry",
    "Hog",
    "Photo",
    "Pyramid",
    "Spacing",
    "mirror",
]
