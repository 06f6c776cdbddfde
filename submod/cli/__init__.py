"""The ``submod`` command."""

from submod.cli.commands import main

__all__ = ["main"]
