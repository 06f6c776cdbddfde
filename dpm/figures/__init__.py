"""Pictures of detections, models and response maps."""

import lazy_loader

# Drawing detections must not wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
