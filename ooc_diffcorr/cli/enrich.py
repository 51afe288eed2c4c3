"""`ooc-diffcorr enrich`."""

from typing import Any

import click

from ooc_diffcorr.cli.analyses import write_and_tell
from ooc_diffcorr.cli.options import flags
from ooc_diffcorr.kinds import KINDS

_KIND = KINDS["enrichment"]


@click.command("enrich", help=_KIND.purpose)
@click.argument("source", metavar="RESULT_DIR")
@click.option(
    "--sets", metavar="FILE", multiple=True, required=True, help="A GMT file. Repeatable."
)
@click.option(
    "-o", "--output", metavar="DIR", help="Folder or URL.  [default: RESULT_DIR/enrichment]"
)
@flags(_KIND.options)
def command(source: str, sets: tuple[str, ...], output: str | None, **options: Any) -> None:
    from ooc_diffcorr import enrich, read_result

    target = output or f"{source.rstrip('/')}/enrichment"
    _KIND.result.check_target(target)
    write_and_tell(enrich(read_result(source), sets, **options), target)
