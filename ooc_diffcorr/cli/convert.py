"""`ooc-diffcorr convert`."""

from typing import Any

import click

from ooc_diffcorr.cli.options import flags, input_argument
from ooc_diffcorr.options.reading import InputOptions


@click.command("convert")
@input_argument
@flags(InputOptions)
@click.argument("target", metavar="STORE.zarr")
def command(source: str, target: str, **options: Any) -> None:
    """Save a matrix and its sample table as a store, which every command reads directly."""
    from ooc_diffcorr.readers.entry import convert

    data = convert(source, target, **options)
    click.echo(repr(data))
    click.echo(f"Wrote {data.store.url}")
