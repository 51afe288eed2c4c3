"""`ooc-diffcorr reproduce calibration`."""

from typing import Any

import click

from ooc_diffcorr.cli.options import by_option, flags, input_argument, output_option
from ooc_diffcorr.options.calibration import StudyOptions
from ooc_diffcorr.options.reading import InputOptions
from ooc_diffcorr.options.shared import CacheOption, SeedOption, WorkersOption
from ooc_diffcorr.options.values import ValueOptions

TABLE = "calibration.tsv"


@click.command("calibration")
@input_argument
@output_option
@by_option
@flags(StudyOptions, InputOptions, ValueOptions, SeedOption, WorkersOption, CacheOption)
def command(source: str, output: str, **options: Any) -> None:
    """Measure false findings and power on your own matrix, with its labels shuffled."""
    from ooc_diffcorr.analysis.folder import check_writable, write_files
    from ooc_diffcorr.analysis.tables import tsv_writer
    from ooc_diffcorr.studies.calibration import calibrate

    check_writable(output, [TABLE])
    table = calibrate(source, **options)
    write_files(output, {TABLE: tsv_writer(table)})
    click.echo(table.to_string(index=False, float_format="{:.2f}".format, na_rep=""))
    click.echo(f"false_alarms is the share of runs with any false finding. Saved {output}/{TABLE}.")
