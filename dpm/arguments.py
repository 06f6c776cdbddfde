"""Checks of arguments and of a dataclass's fields, whose errors name the one at fault."""

import math
from collections.abc import Mapping
from numbers import Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin

import numpy as np

from dpm.errors import InputError

Entry = TypeVar("Entry")

ABOVE_ZERO = math.ulp(0)
"""The least of a number that must be positive."""


class Checked:
    """A dataclass that checks each field against its annotation when it is made.

    `Annotated[int, 1, 9]` gives a number's least and most. Fields that hold collections are left
    to the class.
    """

    def __post_init__(self) -> None:
        for name, field in self.__dataclass_fields__.items():  # type: ignore[attr-defined]
            is_union = get_origin(field.type) in (Union, UnionType)
            value, kinds = getattr(self, name), get_args(field.type) if is_union else [field.type]
            kind, *limits = get_args(kinds[0]) if get_origin(kinds[0]) is Annotated else kinds[:1]
            if value is None and NoneType in kinds:
                continue
            if kind in (int, float):
                (check_count if kind is int else check_number)(value, name, *limits)
            elif get_origin(kind) is Literal:
                check_choice(value, name, kind)
            elif kind is bool:
                if not isinstance(value, bool | np.bool_):
                    raise InputError(f"{name} must be true or false, not {value!r}")
            elif isinstance(kind, type) and kind is not Any:
                check_type(value, name, *kinds)


def check_count(value: Any, name: str, least: int = 0, most: float = math.inf) -> None:
    """Raise `InputError` unless `value` is a whole number in the range."""
    is_whole = isinstance(value, int | np.integer) and not isinstance(value, bool)
    if not (is_whole and least <= value <= most):
        span = f"of at least {least}" if most == math.inf else f"from {least} to {most:,}"
        raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def check_number(value: object, name: str, least: float = -1e12, most: float = 1e12) -> None:
    """Raise `InputError` unless `value` is a number in the range. NaN never passes."""
    if not isinstance(value, Real) or not least <= float(value) <= most:
        span = f"above 0, up to {most:g}" if least == ABOVE_ZERO else f"from {least:g} to {most:g}"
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
