"""`ooc-diffcorr simulate`."""

from typing import Any

import click

from ooc_diffcorr.cli.options import cache_option, option, output_option, seed_option


@click.command("simulate")
@click.argument("name", type=click.Choice(["demo", "clustering", "simu1", "simu2", "simu3"]))
@output_option
@seed_option
@option("--n-samples", type=int, help="Samples in each class.  [default: the paper's]")
@option("--rho", type=float, help="clustering: correlation within a cluster.  [default: 0.9]")
@option("--n-clusters", type=int, help="clustering: number of clusters.  [default: 3]")
@option("--cluster-size", type=int, help="clustering: genes in a cluster.  [default: 5]")
@option(
    "--effect",
    type=float,
    help="simu1: fall in correlation; simu2: rise in SD.  [default: 0.02; 0.08]",
)
@option("--n-genes", type=int, help="simu1, simu2, simu3: number of genes.  [default: 708]")
@option("--n-changed", type=int, help="simu1, simu2: genes that change.  [default: 100]")
@option("--data", metavar="FILE", help="simu3: the real matrix to draw from.")
@cache_option
def command(name: str, output: str, seed: int, cache: str | None, **parameters: Any) -> None:
    """Write simulated data with the truth: the demo's, or one of the papers' designs."""
    from ooc_diffcorr.studies.simulations import simulate

    given = {key: value for key, value in parameters.items() if value is not None}
    if name == "simu3":
        given["cache"] = cache
    simulation = simulate(name, seed, **given)
    simulation.write(output)
    click.echo(f"{simulation}\nThe files are in {output}; the classes are in the column 'class'.")
