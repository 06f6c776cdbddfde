"""Images and other files: finding them, reading them within limits, and writing them safely."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
