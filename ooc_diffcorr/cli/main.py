"""The `ooc-diffcorr` command: finds a subcommand, and turns a user's mistake into one message."""

import errno
import logging
import warnings
from importlib import import_module
from typing import Any

import click

from ooc_diffcorr.errors import DesignWarning, UserError
from ooc_diffcorr.version import __version__

# Each is a module of this package with a click `command`, and imports the heavy libraries late.
COMMANDS = (
    "demo",
    "run",
    "pairs",
    "genes",
    "clustering",
    "enrich",
    "report",
    "convert",
    "info",
    "simulate",
    "reproduce",
    "cache",
)


class _Refusal(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"ooc_diffcorr.cli.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings():
            warnings.simplefilter("default", DesignWarning)
            warnings.showwarning = _show_warning
            try:
                return super().invoke(ctx)
            except UserError as error:
                raise _Refusal(str(error)) from error
            except BrokenPipeError:
                raise
            except OSError as error:
                raise _Refusal(_explain(error)) from error


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    click.echo(f"Warning: {message}", err=True)


def _explain(error: OSError) -> str:
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full ({error}). Free some space, or choose another --cache or output "
            "folder, and run the same command again: finished blocks are kept."
        )
    return f"{error}. Check that the location exists and that you may use it."


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="ooc-diffcorr")
def main() -> None:
    """Find the genes whose relationships change between conditions."""
    log = logging.getLogger("ooc_diffcorr")  # passing remarks, such as that it is compiling
    log.handlers = [logging.StreamHandler()]
    log.setLevel(logging.INFO)
