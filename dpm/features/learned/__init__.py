"""Features from a pretrained network, fitted to one class from a few boxes.

    photo --backbone--> patches --cues--> likeness to the class --head--> where in an object
    each patch lies --pooling--> levels of 32 channels

The `backbone` runs once for a photo, whatever the number of classes. A class's `cues` are fitted to
its boxes in closed form. The head of the `prior` is the same for every class.
"""

from dpm.features.learned.backbone import Backbone
from dpm.features.learned.dinov2 import Dinov2
from dpm.features.learned.features import Learned

__all__ = ["Backbone", "Dinov2", "Learned"]
