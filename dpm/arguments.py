"""Checks of single arguments, whose errors name the argument."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, TypeVar, get_args

from dpm.errors import InputError

Entry = TypeVar("Entry")


def check_count(value: object, name: str, least: int, most: float = math.inf) -> None:
    """Raise `InputError` unless `value` is a whole number in the range."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def check_number(value: object, name: str, least: float = -1e12, most: float = 1e12) -> None:
    """Raise `InputError` unless `value` is a number in the range. NaN never passes."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"from {least:g} to {most:g}"
        raise InputError(f"{name} must be a number {span}, not {value!r}")


def check_choice(value: object, name: str, choices: Any) -> None:
    """Raise `InputError` unless `value` is one of a `Literal`'s strings."""
    if not isinstance(value, str) or value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


def check_type(value: object, name: str, *kinds: type) -> None:
    """Raise `InputError` unless `value` is an instance of one of `kinds`."""
    if not isinstance(value, kinds):
        names = " or ".join(kind.__name__ for kind in kinds)
        raise InputError(f"{name} must be of type {names}, not {type(value).__name__}")


def look_up(table: Mapping[str, Entry], name: object, kind: str) -> Entry:
    """The entry with this name, or an `InputError` that lists the names. `kind` says of what."""
    if not isinstance(name, str) or name not in table:
        raise InputError(f"there is no {kind} {name!r}; choose from {', '.join(table)}")
    return table[name]
