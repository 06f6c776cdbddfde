"""Detectors from a few boxes, on a pretrained network's patches.

    view --network--> last layer --> similarity --pretrained head--> channels --root--> windows
                      four layers --trained head--> a box and a score for each cell

Two detectors read the network, and fail on different photos. The *closed-form* one (`fitting`) is
fitted in a moment, and leans on weights that were `pretrained` on many classes. The `head` is
trained on `crops` of the user's photos alone. `model` scans with both, and selection averages them.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
