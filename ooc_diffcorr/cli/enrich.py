"""`ooc-diffcorr enrich`."""

from typing import Any

import click

from ooc_diffcorr.cli.options import option, run_and_write


@click.command("enrich")
@click.argument("source", metavar="RESULT_DIR")
@option("--sets", metavar="FILE", multiple=True, required=True, help="A GMT file; repeatable.")
@option("-o", "--output", metavar="DIR", help="Folder or URL.  [default: RESULT_DIR/enrichment]")
@option(
    "--of",
    type=click.Choice(["genes", "hubs", "modules"]),
    multiple=True,
    help="Which genes to test; repeatable.  [default: the significant genes, and the hubs]",
)
@option("--fdr", default=0.05, help="False discovery rate at which sets are significant.")
@option("--min-size", default=3, help="Leave out sets with fewer tested genes.")
@option("--max-size", type=int, help="Leave out sets with more tested genes.")
def command(source: str, sets: tuple[str, ...], output: str | None, **options: Any) -> None:
    """Find the gene sets that are over-represented in a result of genes, pairs or run."""
    from ooc_diffcorr.enrichment.entry import enrich
    from ooc_diffcorr.enrichment.result import EnrichmentResult
    from ooc_diffcorr.workflow import read_result

    def analyse(folder: str, **keywords: Any) -> EnrichmentResult:
        return enrich(read_result(folder), sets, **keywords)

    target = output or f"{source.rstrip('/')}/enrichment"
    run_and_write(analyse, EnrichmentResult, source, target, options)
