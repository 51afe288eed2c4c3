"""The INPUT argument and the reading flags, declared once for every command."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Command = TypeVar("Command", bound=Callable[..., Any])

_DECLARATIONS = (
    click.argument("source", metavar="INPUT"),
    click.option(
        "--samples",
        metavar="FILE",
        help="Sample sheet (CSV, TSV, xlsx or CLS), if INPUT carries no sample table.",
    ),
    click.option(
        "--layer",
        metavar="NAME",
        help="AnnData layer to read instead of X ('raw' for raw.X), or sheet of a workbook.",
    ),
    click.option(
        "--orientation",
        type=click.Choice(["genes-in-rows", "samples-in-rows"]),
        help="Which way INPUT lies.  [default: found by matching sample ids]",
    ),
    click.option(
        "--duplicates",
        type=click.Choice(["keep", "mean", "sum", "max-mean"]),
        default="keep",
        show_default=True,
        help="Repeated gene ids: keep each row under a distinct id, or collapse them.",
    ),
    click.option(
        "--decimal",
        type=click.Choice([".", ","]),
        help="Decimal mark of a text file.  [default: found from the numbers]",
    ),
)


def input_options(command: Command) -> Command:
    """Add `source`, `samples` and the keywords of `ReadOptions` to a command."""
    for declare in reversed(_DECLARATIONS):
        command = declare(command)
    return command
