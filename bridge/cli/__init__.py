"""The `dpm` command. Each subcommand is the `command` of the module with its name."""

import io
import sys
import warnings
from collections import Counter
from functools import partial
from importlib import import_module
from typing import Any

import click

from bridge.cli.terminal import note, one_line, with_flags
from dpm.errors import InputError, InputWarning

_SUBCOMMANDS = ("calibrate", "count", "demo", "detect", "evaluate", "review", "show", "train")


class _Subcommands(click.Group):
    """Imports only the subcommand that runs, and reports bad input in one line."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_SUBCOMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _SUBCOMMANDS:
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        name, command, arguments = super().resolve_command(ctx, args)
        if command and not ctx.resilient_parsing:
            ctx.meta["dpm.command"] = command
            _refuse_repeats(click.Context(command, ctx, name), arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings(action="default", category=InputWarning):
                # Odd metadata is not the user's problem, and load_image has its own size limit.
                warnings.filterwarnings("ignore", module="PIL")
                warnings.showwarning = partial(_show_warning, ctx)
                return super().invoke(ctx)
        except BrokenPipeError:
            raise  # Click ends quietly when the reader of a pipe has gone
        except InputError as error:
            raise click.ClickException(with_flags(error, ctx)) from error
        except OSError as error:
            reason = f"{error.filename}: {error.strerror}" if error.filename else error
            raise click.ClickException(one_line(reason)) from error


def _show_warning(ctx: click.Context, message: object, *_: object, **__: object) -> None:
    note(with_flags(message, ctx))


def _refuse_repeats(ctx: click.Context, arguments: list[str]) -> None:
    """Of an option that takes one value, Click would keep the last and drop the others."""
    ctx.resilient_parsing = True  # other mistakes are reported later
    _, _, given = ctx.command.make_parser(ctx).parse_args(list(arguments))
    for option, uses in Counter(given).items():
        if uses > 1 and not (option.multiple or getattr(option, "is_flag", False)):
            raise click.UsageError(f"{option.opts[0]} takes one value, but got {uses}", ctx)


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
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        sys.stdout.reconfigure(encoding="utf-8", errors=sys.stdout.errors)  # not Windows' code page
