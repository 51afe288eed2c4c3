"""`ooc-diffcorr info`."""

from typing import TYPE_CHECKING, Any

import click

from ooc_diffcorr.cli.options import flags, input_argument
from ooc_diffcorr.options.reading import InputOptions
from ooc_diffcorr.options.shared import CacheOption

if TYPE_CHECKING:
    import pandas as pd

_MOST_CLASSES = 12


@click.command("info")
@input_argument
@flags(InputOptions, CacheOption)
@click.option("--verify", is_flag=True, help="Check every chunk against its checksum.")
def command(source: str, verify: bool, **options: Any) -> None:
    """Describe a matrix or a store, with the classes in each sample column."""
    from ooc_diffcorr.readers.entry import read

    data = read(source, **options)
    click.echo(repr(data))
    if data.samples.columns.empty:
        click.echo("There is no sample table. Give one with --samples.")
    else:
        click.echo("Columns for --by:")
    for name, column in data.samples.items():
        click.echo(f"  {name}: {_classes(column)}")
    click.echo(f"Digest of the values: {data.store.digest}")
    if verify:
        data.store.verify()
        click.echo("Every chunk matches its checksum.")


def _classes(column: "pd.Series") -> str:
    counts = column.value_counts()
    parts = [f"{str(label)[:40]} ({count:,})" for label, count in counts[:_MOST_CLASSES].items()]
    if len(counts) > _MOST_CLASSES:
        parts = [*parts[:3], f"and {len(counts) - 3:,} more values"]
    if gaps := int(column.isna().sum()):
        parts.append(f"{gaps:,} without a value")
    return ", ".join(parts)
