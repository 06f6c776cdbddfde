"""A detector's votes as graphs that `submod` can maximize (chapter 4 of the thesis)."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
