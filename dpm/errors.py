"""The one error that bad input raises."""


class InputError(ValueError):
    """A file or an argument cannot be used. The message is one line and names the cause."""
