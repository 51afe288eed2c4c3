"""The commands that analyse a matrix: one for each step, and `run`."""

import shlex
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ooc_diffcorr.cli.options import by_option, dry_run_option, flags, input_argument, output_option
from ooc_diffcorr.kinds import STEPS, Kind
from ooc_diffcorr.options.run import StepOptions
from ooc_diffcorr.options.shared import DesignOptions, SharedOptions

if TYPE_CHECKING:
    from ooc_diffcorr.analysis.results import Result
    from ooc_diffcorr.workflow.result import RunResult


def _command(name: str, purpose: str, own: type, action: Callable[..., None]) -> click.Command:
    """With every shared flag, and the command's own placed after the design."""
    action = dry_run_option(flags(DesignOptions, own, SharedOptions)(action))
    return click.command(name, help=purpose)(input_argument(output_option(by_option(action))))


def _step_command(kind: Kind) -> click.Command:
    def analyse(source: str, output: str, **options: Any) -> None:
        import ooc_diffcorr

        kind.result.check_target(output)
        result = getattr(ooc_diffcorr, kind.function)(source, **options)
        if options["dry_run"]:
            click.echo(result)
        else:
            write_result(result, output)

    return _command(kind.name, kind.purpose, kind.options, analyse)


def _run(source: str, output: str, **options: Any) -> None:
    from ooc_diffcorr import RunResult, run

    RunResult.check_target(output)
    result = run(source, **options)
    if options["dry_run"]:
        click.echo(result)
    else:
        write_run(result, output)


COMMANDS = {
    "run": _command("run", "Run every test, and write a report.", StepOptions, _run),
    **{name: _step_command(kind) for name, kind in STEPS.items()},
}


def write_result(result: "Result", output: str) -> None:
    result.summary["command"] = _typed_command()
    result.write(output)
    click.echo(f"{result}\nResults are in {output}; start with {result.kind}.tsv.")


def write_run(result: "RunResult", output: str, verdict: str = "") -> None:
    for part in result.parts.values():
        part.summary["command"] = _typed_command()
    result.write(output)
    click.echo(
        f"{result}\n\n{verdict}Results are in {output}; open {output.rstrip('/')}/report.html."
    )


def _typed_command() -> str:
    """The command line, quoted for a shell, to be saved with a result."""
    from ooc_diffcorr.credentials import without_credentials

    return shlex.join(["ooc-diffcorr", *map(without_credentials, sys.argv[1:])])
