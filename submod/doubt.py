"""The error for an input that can be read in more than one way."""

from collections.abc import Callable
from typing import Any

from submod.errors import InputError

MAX_CHOICES = 12


class Doubt(InputError):
    """A question about an input. Each of `choices` holds the arguments that give one answer."""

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
