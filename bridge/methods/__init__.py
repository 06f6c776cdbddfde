"""The selection methods, one module each, and their names."""

from bridge.methods.base import Counted, Method
from bridge.methods.coverage import Coverage
from bridge.methods.greedy import Greedy
from bridge.methods.nms import NMS, SoftNMS
from bridge.methods.passive import Pixel, Window
from dpm.arguments import look_up

METHODS: dict[str, Method] = {
    "nms": NMS(),
    "soft-nms": SoftNMS(),
    "greedy": Greedy(),
    "window": Window(),
    "pixel": Pixel(),
    "coverage": Coverage(),
}
"""Each method with its default options, by name."""

DEFAULT_METHOD = "coverage"


def as_method(method: str | Method) -> Method:
    """The method of that name with its default options, or the method itself."""
    return method if isinstance(method, Method) else look_up(METHODS, method, "method")


def without_clutter(method: str) -> Method:
    """The method of that name as the commands run it, when no least confidence is asked for."""
    return as_method(method) if method == DEFAULT_METHOD else Counted(as_method(method))
