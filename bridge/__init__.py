"""Object detection as a coverage problem: votes to graphs, picks to detections."""

import lazy_loader
import numpy  # noqa: F401 (its own import fails if two threads enter it by different modules)

# The public names are listed in __init__.pyi. Each is imported on first use, for a quick start.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
