"""`ooc-diffcorr demo`."""

from collections.abc import Hashable, Iterable
from typing import Any

import click

from ooc_diffcorr.cli.analyses import write_and_tell
from ooc_diffcorr.cli.options import flags
from ooc_diffcorr.options.shared import EngineOptions, SeedOption


@click.command("demo")
@click.option(
    "-o",
    "--output",
    metavar="DIR",
    default="demo",
    show_default=True,
    help="Folder for the input and results.",
)
@flags(SeedOption, EngineOptions)
def command(output: str, seed: int, **options: Any) -> None:
    """Analyse simulated data with planted answers, and write a report."""
    from ooc_diffcorr.studies.simulations import simulate
    from ooc_diffcorr.workflow.functions import run
    from ooc_diffcorr.workflow.result import RunResult

    RunResult.check_target(output)
    truth, saved = simulate("demo", seed), f"{output.rstrip('/')}/input"
    truth.write(saved)
    click.echo(f"{truth}\nThe input is in {saved}.\n")
    result = run(
        f"{saved}/expression.tsv",
        "class",
        samples=f"{saved}/samples.tsv",
        sets=f"{saved}/gene_sets.gmt",
        trim_curve=True,
        seed=seed,
        **options,
    )
    assert result.pairs is not None and result.genes is not None
    found, planted = (
        map(frozenset, zip(table["gene_a"], table["gene_b"], strict=True))
        for table in (result.pairs.significant(), truth.true_pairs)
    )
    genes = result.genes.table.query("significant")["gene"]
    verdict = _recovered("pairs", found, planted) + _recovered(
        "genes", genes, truth.true_genes["gene"]
    )
    write_and_tell(result, output, verdict)


def _recovered(what: str, found: Iterable[Hashable], planted: Iterable[Hashable]) -> str:
    found, planted = set(found), set(planted)
    return (
        f"Recovered {len(found & planted):,} of {len(planted):,} planted {what}, "
        f"with {len(found - planted):,} false.\n"
    )
