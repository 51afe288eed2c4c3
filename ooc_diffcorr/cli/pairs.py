"""`ooc-diffcorr pairs`."""

from typing import Any

import click

from ooc_diffcorr.cli.options import (
    analysis_options,
    dry_run_option,
    option,
    run_and_write,
    together,
)

pair_options = together(
    option("--fdr", default=0.05, help="False discovery rate at which pairs are significant."),
    option("--top", default=1000, help="List at least this many pairs."),
    option(
        "--pair-permutations",
        default=0,
        help="Also give each top pair a p-value from this many permutations.",
    ),
)


@click.command("pairs")
@analysis_options(
    option(
        "--null",
        type=click.Choice(["permutation", "normal"]),
        help="normal is the paper's q-value.  [default: permutation]",
    ),
    pair_options,
    option("--genes", metavar="FILE", help="Test only the pairs among these genes."),
    option("--against", metavar="FILE_OR_all", help="Test --genes against these genes instead."),
    option("--pairs", metavar="FILE", help="Test only these pairs, one a row."),
    option("--modules", is_flag=True, help="Also find communities among the significant pairs."),
    dry_run_option,
)
def command(source: str, output: str, **options: Any) -> None:
    """Rank gene pairs by how much their correlation differs between classes."""
    from ooc_diffcorr.pairs.entry import rank_pairs
    from ooc_diffcorr.pairs.result import PairResult

    run_and_write(rank_pairs, PairResult, source, output, options)
