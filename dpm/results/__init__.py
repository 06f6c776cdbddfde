"""Detections in files: reading them for a dataset, writing them, and a long run's journal."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
