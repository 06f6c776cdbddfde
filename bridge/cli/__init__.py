"""The `dpm` command. Each subcommand is the `command` of the module with its name."""

import warnings
from importlib import import_module
from typing import Any

import click

from bridge.cli.terminal import one_line
from dpm.errors import InputError

_SUBCOMMANDS = (
    "calibrate",
    "demo",
    "detect",
    "evaluate",
    "review",
    "show",
    "train",
)


class _Subcommands(click.Group):
    """Imports only the subcommand that runs, and reports bad input in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUBCOMMANDS:
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone
        except InputError as error:
            raise click.ClickException(one_line(error)) from error
        except OSError as error:
            reason = f"{error.filename}: {error.strerror}" if error.filename else error
            raise click.ClickException(one_line(reason)) from error


@click.group(cls=_Subcommands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="submod-dpm")
def main() -> None:
    """Detect objects with deformable part models and submodular selection.

    \b
    Examples:
      dpm demo
      dpm detect photos/ --out found.json --draw drawn/
      dpm evaluate VOC2007/ --split test --method nms --method window
    """
    # Odd metadata and large sizes are not the user's problem: load_image has its own limits.
    warnings.filterwarnings("ignore", module="PIL")
