"""The `ooc-diffcorr` command: finds a subcommand, and turns a user's mistake into one message."""

import errno
import logging
import signal
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib import import_module
from typing import Any

import click

from ooc_diffcorr.cli import analyses
from ooc_diffcorr.cli.options import flags_of
from ooc_diffcorr.credentials import without_credentials
from ooc_diffcorr.errors import DesignWarning, UserError
from ooc_diffcorr.options.flags import with_flags
from ooc_diffcorr.version import __version__

# The others are modules of this package with a click `command`. All import heavy libraries late.
COMMANDS = (
    "demo",
    *analyses.COMMANDS,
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

    def __init__(self, message: str) -> None:
        super().__init__(without_credentials(message))


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        if cmd_name in analyses.COMMANDS:
            return analyses.COMMANDS[cmd_name]
        command: click.Command = import_module(f"ooc_diffcorr.cli.{cmd_name}").command
        return command

    def _with_flags(self, ctx: click.Context, message: object) -> str:
        command = self.get_command(ctx, ctx.invoked_subcommand or "")
        return with_flags(str(message), dict(flags_of(command))) if command else str(message)

    def _show_warning(self, ctx: click.Context, message: object, *_: object, **__: object) -> None:
        click.echo(f"Warning: {self._with_flags(ctx, message)}", err=True)

    def invoke(self, ctx: click.Context) -> Any:
        with warnings.catch_warnings(), _termination_as_interrupt():
            warnings.simplefilter("default", DesignWarning)
            warnings.showwarning = partial(self._show_warning, ctx)
            try:
                return super().invoke(ctx)
            except UserError as error:
                raise _Refusal(self._with_flags(ctx, error)) from error
            except BrokenPipeError:
                raise
            except OSError as error:
                raise _Refusal(_explain(error)) from error
            except KeyboardInterrupt:
                click.echo("\nStopped. The same command carries on from here.", err=True)
                ctx.exit(128 + signal.SIGINT)
            except Exception as error:
                if not type(error).__module__.startswith("botocore"):  # these are no OSErrors
                    raise
                raise _Refusal(
                    f"S3 cannot be used: {error}. Check the AWS credentials and endpoint."
                ) from error


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """A queue system ends a job with SIGTERM. Workers that we started must end with it."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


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
