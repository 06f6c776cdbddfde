"""From an image to maps of cells at every scale: all that scoring and training see of it."""

from dpm.features.base import CHANNELS as CHANNELS
from dpm.features.base import Cells as Cells
from dpm.features.base import Features as Features
from dpm.features.base import Geometry as Geometry
from dpm.features.base import Photo as Photo
from dpm.features.base import Pyramid as Pyramid
from dpm.features.base import Spacing as Spacing
from dpm.features.hog import HOG as HOG
from dpm.features.hog import UNSIGNED_ORIENTATIONS as UNSIGNED_ORIENTATIONS
from dpm.features.hog import Hog as Hog
from dpm.features.hog import mirror as mirror
