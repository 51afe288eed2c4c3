"""`ooc-diffcorr run`."""

from typing import TYPE_CHECKING, Any

import click

from ooc_diffcorr.cli.clustering import clustering_options
from ooc_diffcorr.cli.genes import gene_options
from ooc_diffcorr.cli.options import analysis_options, dry_run_option, option, typed_command
from ooc_diffcorr.cli.pairs import pair_options

if TYPE_CHECKING:
    from ooc_diffcorr.workflow.result import RunResult


@click.command("run")
@analysis_options(
    option(
        "--null",
        type=click.Choice(["permutation", "normal"]),
        help="The pairs' null; normal is the paper's q-value.  [default: permutation]",
    ),
    pair_options,
    option(
        "--fdr-permutations",
        type=int,
        help="Label permutations behind the pairs' FDR.  [default: 2.5 / fdr]",
    ),
    gene_options,
    option(
        "--gene-permutations",
        type=int,
        help="Label permutations of the gene test.  [default: 10 x genes / pfer, at least 10,000]",
    ),
    clustering_options,
    option("--clustering-genes", metavar="FILE", help="Cluster these genes, not the top pairs'."),
    option(
        "--clustering-null",
        type=click.Choice(["permutation", "bootstrap"]),
        help="The clustering's null.  [default: permutation; for a gene list, bootstrap]",
    ),
    option(
        "--clustering-permutations",
        type=int,
        help="Draws of the clustering's null.  [default: 199 with top pairs, else 1,000]",
    ),
    option("--sets", metavar="FILE", multiple=True, help="Also test this GMT file; repeatable."),
    option(
        "--skip",
        type=click.Choice(["pairs", "genes", "clustering"]),
        multiple=True,
        help="Leave out a step; repeatable.",
    ),
    dry_run_option,
)
def command(source: str, output: str, dry_run: bool, **options: Any) -> None:
    """Rank pairs and genes, compare clusterings, and write a report."""
    from ooc_diffcorr.workflow.entry import run
    from ooc_diffcorr.workflow.result import RunResult

    RunResult.check_target(output)
    if dry_run:
        click.echo(run(source, dry_run=True, **options))
        return
    write_and_tell(run(source, **options), output)


# No one count suits all three steps, so each has a flag of its own.
command.params = [flag for flag in command.params if flag.name != "permutations"]


def write_and_tell(result: "RunResult", output: str, verdict: str = "") -> None:
    for part in result.parts.values():
        part.summary["command"] = typed_command()
    result.write(output)
    click.echo(
        f"{result}\n\n{verdict}Results are in {output}; open {output.rstrip('/')}/report.html."
    )
