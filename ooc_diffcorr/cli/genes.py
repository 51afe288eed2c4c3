"""`ooc-diffcorr genes`."""

from typing import Any

import click

from ooc_diffcorr.cli.options import (
    analysis_options,
    dry_run_option,
    option,
    run_and_write,
    together,
)

gene_options = together(
    option(
        "--score",
        type=click.Choice(["distance", "correlation", "covariance"]),
        help="The association between two genes.  [default: distance]",
    ),
    option(
        "--trim",
        type=float,
        help="Share of each gene's most changed partners to ignore.  "
        "[default: 0.5 for distance, else 0]",
    ),
    option(
        "--pfer",
        type=float,
        help="Expected number of false genes that is tolerated.  [default: 1, at most genes / 20]",
    ),
    option(
        "--early-stop/--no-early-stop",
        default=True,
        help="Stop permuting a gene once it cannot be significant.",
    ),
    option("--subgroups", default=1, help="Number of vectors that each class gives."),
    option("--trim-curve", is_flag=True, help="Also count the significant genes at 20 trims."),
)


@click.command("genes")
@analysis_options(
    gene_options,
    option("--genes", metavar="FILE", help="Test only these genes, each still against all."),
    dry_run_option,
)
def command(source: str, output: str, **options: Any) -> None:
    """Rank genes by how much their associations with all others differ between two classes."""
    from ooc_diffcorr.genes.entry import rank_genes
    from ooc_diffcorr.genes.result import GeneResult

    run_and_write(rank_genes, GeneResult, source, output, options)
