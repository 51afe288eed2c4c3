"""The commands that analyse a matrix: one for each step, and `run`."""

import shlex
import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from ooc_diffcorr.cli.options import (
    by_option,
    dry_run_option,
    flags,
    input_argument,
    output_option,
    within_option,
)
from ooc_diffcorr.kinds import STEPS
from ooc_diffcorr.options.run import StepOptions
from ooc_diffcorr.options.shared import DesignOptions, SharedOptions

if TYPE_CHECKING:
    from ooc_diffcorr.analysis.results import Savable


def _command(name: str, purpose: str, own: type, action: Callable[..., None]) -> click.Command:
    """With every shared flag, and the command's own placed after the design."""
    action = within_option(dry_run_option(flags(DesignOptions, own, SharedOptions)(action)))
    return click.command(name, help=purpose)(input_argument(output_option(by_option(action))))


def _analyse(function: str, result_class: str, source: str, output: str, **options: Any) -> None:
    import ooc_diffcorr

    saved_as = "WithinResult" if options["within"] else result_class
    getattr(ooc_diffcorr, saved_as).check_target(output)
    result = getattr(ooc_diffcorr, function)(source, **options)
    if options["dry_run"]:
        click.echo(result)
    else:
        write_and_tell(result, output)


COMMANDS = {
    "run": _command(
        "run",
        "Run every test, and write a report.",
        StepOptions,
        partial(_analyse, "run", "RunResult"),
    ),
    **{
        name: _command(
            name, kind.purpose, kind.options, partial(_analyse, kind.function, kind.result_class)
        )
        for name, kind in STEPS.items()
    },
}


def write_and_tell(result: "Savable", output: str, verdict: str = "") -> None:
    from ooc_diffcorr.analysis.results import REPORT

    result.record(_typed_command())
    result.write(output)
    start = f"start with {result.kind}.tsv"
    if REPORT in result.own_files():
        start = f"open {output.rstrip('/')}/{REPORT}"
    click.echo(f"{result}\n\n{verdict}Results are in {output}; {start}.")


def _typed_command() -> str:
    """The command line, quoted for a shell, to be saved with a result."""
    from ooc_diffcorr.credentials import without_credentials

    return shlex.join(["ooc-diffcorr", *map(without_credentials, sys.argv[1:])])
