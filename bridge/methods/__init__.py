"""The selection methods, by name."""

from pkgutil import resolve_name

from bridge.methods.base import Method
from dpm import InputError

METHODS = {
    "nms": "bridge.methods.suppression:NMS",
    "soft-nms": "bridge.methods.suppression:SoftNMS",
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
    if not isinstance(method, str) or method not in METHODS:
        raise InputError(f"there is no method {method!r}; choose from {', '.join(METHODS)}")
    return resolve_name(METHODS[method])()
