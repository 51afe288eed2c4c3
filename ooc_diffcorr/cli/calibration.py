"""`ooc-diffcorr reproduce calibration`."""

from typing import Any

import click

from ooc_diffcorr.cli import options as shared
from ooc_diffcorr.cli.input_options import input_options
from ooc_diffcorr.cli.options import option

TABLE = "calibration.tsv"


@click.command("calibration")
@input_options
@shared.output_option
@shared.class_options
@option("--replicates", default=100, help="Shuffles for each scenario.")
@option("--n-genes", default=300, help="Genes drawn for each shuffle.")
@option(
    "--test",
    "tests",
    type=click.Choice(["pairs", "genes"]),
    multiple=True,
    default=["pairs", "genes"],
    help="The tests to study.",
)
@shared.value_options
@shared.seed_option
@shared.workers_option
@shared.cache_option
def command(source: str, output: str, **options: Any) -> None:
    """Measure false findings and power on your own matrix, with its labels shuffled."""
    from ooc_diffcorr.analysis.folder import check_writable, write_files
    from ooc_diffcorr.analysis.results import tsv_writer
    from ooc_diffcorr.studies.calibration import calibrate

    check_writable(output, [TABLE])
    table = calibrate(source, **options)
    write_files(output, {TABLE: tsv_writer(table)})
    click.echo(table.to_string(index=False, float_format="{:.2f}".format, na_rep=""))
    click.echo(f"false_alarms is the share of runs with any false finding. Saved {output}/{TABLE}.")
