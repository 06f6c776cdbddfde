"""The one error that bad input raises, and the one warning that doubtful input gives."""

import warnings
from collections.abc import Collection


class InputError(ValueError):
    """A file or an argument cannot be used. The message is one line and names the cause."""


class InputWarning(UserWarning):
    """Some input was left out or looks mistaken. The `dpm` command prints these as notes."""


def warn(message: str) -> None:
    """Give an `InputWarning`."""
    warnings.warn(message, InputWarning, stacklevel=2)


def some(names: Collection[object], most: int = 3) -> str:
    """The first few names, for a message: `a, b, c and 4 more`."""
    listed = ", ".join(map(str, list(names)[:most]))
    return f"{listed} and {len(names) - most:,} more" if len(names) > most else listed
