"""The selection methods, by name."""

from pkgutil import resolve_name

from bridge.methods.base import Method
from dpm.arguments import look_up

METHODS = {
    "nms": "bridge.methods.nms:NMS",
    "soft-nms": "bridge.methods.nms:SoftNMS",
    "greedy": "bridge.methods.greedy:Greedy",
    "window": "bridge.methods.passive:Window",
    "pixel": "bridge.methods.passive:Pixel",
    "coverage": "bridge.methods.coverage:Coverage",
}
"""What builds each method. They are imported on use, so that commands start quickly."""

DEFAULT_METHOD = "coverage"


def as_method(method: str | Method) -> Method:
    """The method of that name with its default options, or the method itself."""
    if isinstance(method, Method):
        return method
    return resolve_name(look_up(METHODS, method, "method"))()
