"""The errors and the warning that submod raises."""


class InputError(ValueError):
    """An argument cannot be used. The message names the place and, if there is one, the remedy."""


class ResultWarning(UserWarning):
    """An answer was given, but it means less than it seems to."""


class InfeasibleError(InputError):
    """No set of items meets all the constraints. The message names some that conflict."""
