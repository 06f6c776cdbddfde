"""The gates: each turns every accepted form of one kind of input into one layout, checked.

`values` takes numbers and labels, `matrix` matrices, `points` rows with a metric, and `graphs`
networkx graphs. Applications may use the names in __init__.pyi.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
