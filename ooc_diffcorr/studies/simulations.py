"""`simulate`: data with known answers, by the papers' recipes or for the demo."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Unpack

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.tables import tsv_writer
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.checks import check_choice, check_count, checked
from ooc_diffcorr.options.describing import takes
from ooc_diffcorr.options.simulation import ModelName, SimulateOptions
from ooc_diffcorr.studies import demo, models

_MODELS: dict[str, Callable[..., models.Draw]] = {
    "demo": demo.demo,
    "clustering": models.clustering,
    "simu1": models.simu1,
    "simu2": models.simu2,
    "simu3": models.simu3,
}


@dataclass(frozen=True, eq=False, repr=False)
class Simulation:
    """A simulated study. Analyse it with `data=.values, samples=.samples, by="class"`.

    `true_genes` has `gene` and either `planted` (the genes that the gene test should find) or
    `cluster`. `true_pairs` has every pair whose correlation differs between the classes.
    """

    name: str
    values: pd.DataFrame
    samples: pd.DataFrame
    true_genes: pd.DataFrame
    true_pairs: pd.DataFrame
    gene_sets: dict[str, list[str]] = field(default_factory=dict)

    def write(self, target: files.Location) -> None:
        """Save expression, samples, true_genes and true_pairs as TSV, and any gene_sets.gmt."""
        tables = {
            "expression.tsv": self.values.reset_index(),
            "samples.tsv": self.samples.reset_index(),
            "true_genes.tsv": self.true_genes,
            "true_pairs.tsv": self.true_pairs,
        }
        writers = {name: tsv_writer(table) for name, table in tables.items()}
        if self.gene_sets:
            lines = ["\t".join([name, "simulated", *ids]) for name, ids in self.gene_sets.items()]
            writers["gene_sets.gmt"] = folder.text("\n".join(lines) + "\n")
        folder.write_files(target, writers, ["gene_sets.gmt"])

    def __repr__(self) -> str:
        sizes = self.samples["class"].value_counts(sort=False)
        genes = "the cluster of" if "cluster" in self.true_genes else "a change planted in"
        return (
            f"Simulation {self.name}: {len(self.values):,} genes x "
            f"({' + '.join(f'{n:,} {name}' for name, n in sizes.items())}) samples.\n"
            f"The truth: {genes} {len(self.true_genes):,} genes, and {len(self.true_pairs):,} "
            "pairs whose correlation changes."
        )


@takes(SimulateOptions)
def simulate(name: ModelName, seed: int = 0, **options: Unpack[SimulateOptions]) -> Simulation:
    """Draw one data set of two classes, by the model `name`, from random numbers with `seed`."""
    check_choice("name", name, _MODELS)
    check_count("seed", seed, 0)
    checked(SimulateOptions, options)
    parameters = {key: value for key, value in options.items() if value is not None}
    model, rng = _MODELS[name], np.random.default_rng(seed)
    signature = inspect.signature(model)
    try:
        signature.bind(rng, **parameters)
    except TypeError as error:
        known = ", ".join(key for key in signature.parameters if key not in ("rng", "reading"))
        raise UserError(f"Cannot simulate {name}: {error}. Its parameters are: {known}.") from None
    return _named(name, model(rng, **parameters))


def _named(name: str, draw: models.Draw) -> Simulation:
    values = np.hstack(list(draw.classes.values()))
    genes, samples = _ids("G", len(values), "gene"), _ids("S", values.shape[1], "sample")
    classes = np.repeat(list(draw.classes), [part.shape[1] for part in draw.classes.values()])
    first, second = np.nonzero(np.triu(draw.changed, 1))
    return Simulation(
        name,
        pd.DataFrame(values, genes, samples),
        pd.DataFrame({"class": classes}, samples),
        pd.DataFrame({"gene": genes[draw.true_genes], **draw.truth}),
        pd.DataFrame({"gene_a": genes[first], "gene_b": genes[second]}),
        {title: genes[members].tolist() for title, members in draw.gene_sets.items()},
    )


def _ids(prefix: str, count: int, name: str) -> pd.Index:
    return pd.Index([f"{prefix}{n:0{len(str(count))}}" for n in range(1, count + 1)], name=name)
