"""The selection methods, one module each, and their names."""

from bridge.methods.base import Method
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
