"""The flags that the analyses share, declared once. Their names are the API's keywords."""

import shlex
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import click

from ooc_diffcorr.cli.input_options import input_options

if TYPE_CHECKING:
    from ooc_diffcorr.analysis.results import Result

Decorator = Callable[[Any], Any]


def together(*decorators: Decorator) -> Decorator:
    def declare(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return declare


def option(*names: str, **settings: Any) -> Decorator:
    return click.option(*names, show_default=True, **settings)


output_option = option(
    "-o", "--output", metavar="DIR", required=True, help="Folder or URL for the results."
)
cache_option = option(
    "--cache",
    metavar="DIR_OR_URL",
    help="Where finished blocks are kept.  [default: ./.ooc-diffcorr]",
)
seed_option = option("--seed", default=0, help="Seed of the random numbers.")
dry_run_option = option(
    "--dry-run", is_flag=True, help="Print tasks, memory, disk and time, and stop."
)

workers_option = option(
    "--workers", type=int, help="Threads, or workers of a cluster.  [default: all cores]"
)

engine_options = together(
    workers_option,
    option(
        "--memory",
        metavar="SIZE",
        help="Memory budget, such as 2GB.  [default: half of RAM, up to 8GB]",
    ),
    cache_option,
    option(
        "--cluster",
        metavar="FILE_OR_ADDRESS",
        help="A cluster's YAML file, or a Dask scheduler's address.",
    ),
    option("--block-size", type=int, help="Genes in a block.  [default: from --memory]"),
    option("--progress/--no-progress", default=True, help="Show a bar during long work."),
)

class_options = together(
    option(
        "--by", metavar="COLUMN", required=True, help="The sample column that holds the classes."
    ),
    option(
        "--group",
        "groups",
        metavar="NAME",
        multiple=True,
        help="A class to compare; repeat it. Differences are first minus second.  "
        "[default: all, sorted]",
    ),
)

design_options = together(
    class_options,
    option(
        "--covariate",
        "covariates",
        metavar="COLUMN",
        multiple=True,
        help="A column to regress out within each class; repeatable. "
        "'factor(COLUMN)' reads numbers as categories.",
    ),
    option("--components", default=0, help="Also regress out this many principal components."),
    option(
        "--strata",
        metavar="COLUMN",
        help="Permute labels only within these batches or matched pairs.",
    ),
    option("--unit", metavar="COLUMN", help="Permute whole donors, not their cells or repeats."),
)

value_options = together(
    option(
        "--transform",
        type=click.Choice(["auto", "none", "log2", "log-cpm"]),
        default="auto",
        help="auto gives log-CPM to a matrix of counts.",
    ),
    option(
        "--min-cpm",
        default=1.0,
        help="With log-CPM, the level at which a gene is expressed; 0 keeps all.",
    ),
    option(
        "--min-variance",
        default=0.0,
        help="Leave out genes with less variance, after the transform.",
    ),
    option("--max-missing", default=1.0, help="Leave out genes with a larger share of gaps."),
    option("--impute", type=click.Choice(["knn"]), help="Fill gaps from the 10 nearest genes."),
    option(
        "--method",
        type=click.Choice(["pearson", "spearman", "bicor"]),
        default="pearson",
        help="The kind of correlation.",
    ),
)

null_options = together(
    option(
        "--permutations",
        type=int,
        help="Number of label permutations.  [default: enough for the error level]",
    ),
    seed_option,
    option(
        "--center",
        type=click.Choice(["auto", "mean"]),
        help="How classes are aligned before permuting.  [default: auto]",
    ),
    option("--as-published", is_flag=True, help="Use the papers' own form of every test."),
)


def analysis_options(*own: Decorator) -> Decorator:
    """Every shared flag, with a command's own flags placed after the design."""
    return together(
        input_options,
        output_option,
        design_options,
        *own,
        null_options,
        value_options,
        engine_options,
    )


def typed_command() -> str:
    """The command line, quoted for a shell, to be saved with a result."""
    from ooc_diffcorr.analysis.credentials import without_credentials

    return shlex.join(["ooc-diffcorr", *map(without_credentials, sys.argv[1:])])


def run_and_write(
    analyse: Callable[..., Any],
    kind: "type[Result]",
    source: str,
    output: str,
    options: dict[str, Any],
) -> None:
    """Check the output folder, run one analysis, save it and say what was found."""
    kind.check_target(output)
    result = analyse(source, **options)
    if not options.get("dry_run"):
        result.summary["command"] = typed_command()
        result.write(output)
    click.echo(result)
    if not options.get("dry_run"):
        click.echo(f"Results are in {output}; start with {kind.kind}.tsv.")
