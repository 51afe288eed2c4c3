"""`ooc-diffcorr clustering`."""

from typing import Any

import click

from ooc_diffcorr.cli.options import (
    analysis_options,
    dry_run_option,
    option,
    run_and_write,
    together,
)

clustering_options = together(
    option(
        "--top-pairs", type=int, help="Cluster the genes of this many top pairs.  [default: 10]"
    ),
    option(
        "--k", type=int, multiple=True, help="A number of clusters; repeatable.  [default: 2-10]"
    ),
    option(
        "--algorithm",
        "algorithms",
        type=click.Choice(["hierarchical", "kmeans", "pam"]),
        multiple=True,
        help="A clustering algorithm; repeatable.  [default: all]",
    ),
)


@click.command("clustering")
@analysis_options(
    option("--genes", metavar="FILE", help="Cluster these genes, up to 500, not the top pairs'."),
    clustering_options,
    option(
        "--null",
        type=click.Choice(["permutation", "bootstrap"]),
        help="How p-values are found.  [default: permutation; for --genes, the paper's bootstrap]",
    ),
    option("--true-clusters", metavar="FILE", help="Genes and their known clusters, for index 1."),
    dry_run_option,
)
def command(source: str, output: str, **options: Any) -> None:
    """Compare how genes cluster in all samples pooled and within each class."""
    from ooc_diffcorr.clustering.entry import compare_clusterings
    from ooc_diffcorr.clustering.result import ClusteringResult

    run_and_write(compare_clusterings, ClusteringResult, source, output, options)
