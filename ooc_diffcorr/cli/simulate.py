"""`ooc-diffcorr simulate`."""

from typing import Any, get_args

import click

from ooc_diffcorr.cli.options import flags, output_option
from ooc_diffcorr.options.shared import CacheOption, SeedOption
from ooc_diffcorr.options.simulation import ModelName, ModelOptions


@click.command("simulate")
@click.argument("name", type=click.Choice(get_args(ModelName)))
@output_option
@flags(SeedOption, ModelOptions, CacheOption)
def command(name: ModelName, output: str, seed: int, cache: str | None, **parameters: Any) -> None:
    """Write simulated data with the truth: the demo's, or one of the papers' designs."""
    from ooc_diffcorr.studies.simulations import simulate

    simulation = simulate(name, seed, cache=cache if name == "simu3" else None, **parameters)
    simulation.write(output)
    click.echo(f"{simulation}\nThe files are in {output}; the classes are in the column 'class'.")
