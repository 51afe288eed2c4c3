"""`ooc-diffcorr reproduce`."""

from typing import Any

import click
from click.core import ParameterSource

from ooc_diffcorr.cli import calibration
from ooc_diffcorr.cli.options import flags
from ooc_diffcorr.options.shared import EngineOptions, SeedOption


@click.group("reproduce", invoke_without_command=True)
@click.option("-o", "--output", metavar="DIR", help="Folder or URL for the tables and figures.")
@click.option("--dlbcl", metavar="FILE", help="The first paper's lymphoma matrix.")
@click.option("--dlbcl-samples", metavar="FILE", help="Its sample sheet.")
@click.option(
    "--leukemia", metavar="FILE", help="The second paper's leukemia matrix, or an extract."
)
@click.option("--leukemia-samples", metavar="FILE", help="Its sample sheet.")
@click.option(
    "--by",
    metavar="COLUMN",
    default="class",
    show_default=True,
    help="The sheets' column of classes.",
)
@click.option("--quick", is_flag=True, help="A tenth of the replicates, and fewer permutations.")
@flags(SeedOption, EngineOptions)
@click.pass_context
def command(context: click.Context, output: str | None, quick: bool, **options: Any) -> None:
    """Reproduce the two papers' tables and figures, with the published values beside ours.

    The simulations need no data. The other parts run if their matrix is given.
    """
    if study := context.invoked_subcommand:
        if ParameterSource.COMMANDLINE in map(context.get_parameter_source, context.params):
            raise click.UsageError(f"Options before {study!r} would be ignored. Put them after it.")
        return
    if output is None:
        raise click.UsageError("Missing option '-o' / '--output'.")
    from ooc_diffcorr.studies.reproduction import PUBLISHED, QUICK, reproduce

    data = {name: _read(name, options) for name in ("dlbcl", "leukemia")}
    effort = QUICK if quick else PUBLISHED
    names = reproduce(output, effort=effort, say=click.echo, **data, **options)
    for name in (name for name, given in data.items() if given is None):
        click.echo(f"Left out the parts that need --{name}.")
    click.echo(f"Wrote {len(names)} tables and figures to {output}.")


command.add_command(calibration.command)


def _read(name: str, options: dict[str, Any]) -> Any:
    """Take one data set's flags out of the options, and read it if it was given."""
    from ooc_diffcorr.readers.entry import read

    source, samples = options.pop(name), options.pop(f"{name}_samples")
    if samples and not source:
        raise click.UsageError(f"--{name}-samples describes a matrix. Give it with --{name}.")
    return read(source, samples, cache=options["cache"]) if source else None
