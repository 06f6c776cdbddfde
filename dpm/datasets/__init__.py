"""Datasets of images with boxes, in the layouts of benchmarks and labelling tools."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
