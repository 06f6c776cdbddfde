"""The errors and the warning that submod raises."""

from collections.abc import Callable
from typing import Any

MAX_CHOICES = 12  # the most answers that one message lists, so that it stays a line or two


class InputError(ValueError):
    """An argument cannot be used. The message names the place and, if there is one, the remedy."""


class ResultWarning(UserWarning):
    """An answer was given, but it means less than it seems to."""


class InfeasibleError(InputError):
    """No set of items meets all the constraints. The message names some that conflict."""


class AmbiguousInputError(InputError):
    """An input can be read in more than one way. The message gives the arguments for each.

    Args:
        question: What is unclear.
        *choices: For each answer, the arguments that give it.
    """

    def __init__(self, question: str, *choices: dict[str, Any]) -> None:
        super().__init__(question, *choices)

    def worded(self, argument: Callable[[str, Any], str], between: str) -> str:
        """The message, with each argument spelled as Python or a command line has it."""
        question, *choices = self.args
        options = [between.join(argument(*pair) for pair in each.items()) for each in choices]
        more = ", and so on" if len(options) > MAX_CHOICES else ""
        return f"{question} Give {' or '.join(options[:MAX_CHOICES])}{more}"

    def __str__(self) -> str:
        return self.worded(lambda name, value: f"{name}={value!r}", ", ")
