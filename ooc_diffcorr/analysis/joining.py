"""Two matrices on the same samples, each with its own transform, as one analysis."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis, Study, with_most_variable
from ooc_diffcorr.analysis.names import with_symbols
from ooc_diffcorr.analysis.prepared import merged, split_genes
from ooc_diffcorr.analysis.recipe import Dropped, Recipe, View
from ooc_diffcorr.analysis.values import choose_values
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.options.values import TransformName
from ooc_diffcorr.readers.entry import read

_SECOND = "Second matrix: "


def join(alone: Analysis, other: MatrixSource, transform: TransformName | None) -> Analysis:
    """The analysis on the samples that `other` has too, with its genes after the first's."""
    usual: TransformName = "none" if alone.options.transform == "none" else "auto"
    options = replace(alone.options, transform=transform or usual)
    data, columns = _read_matched(alone, other, options.prefers_counts)
    study = Study(alone.options, alone.data, alone.cache, alone.runner)
    first = study.analysis({"no column in the second matrix": columns < 0})
    design = replace(first.design, columns=columns[first.design.columns])
    values = choose_values(options, data, design, first.runner, first.cache)
    second = replace(
        first,
        data=data,
        design=design,
        values=values,
        genes=np.arange(len(data.genes)),
        excluded={},
        notes=list(values.notes),
    )
    if options.top_variable:
        second = with_most_variable(second, options.top_variable)
    return _stacked(_without_untestable(first), _without_untestable(second), alone.doubts)


def _read_matched(first: Analysis, other: MatrixSource, counts: bool) -> tuple[Dataset, np.ndarray]:
    """The second matrix, and its column for each of the first's; -1 where it has none."""
    ids = first.data.sample_ids
    # As its sheet, the first matrix's ids also find its orientation, and ids in another case.
    places = pd.Index([f"place {number}" for number in range(len(ids))])
    sheet = pd.DataFrame({"place": places}, pd.Index(ids, name="sample"))
    data = read(other, sheet, cache=first.cache.url, prefer_counts=counts)
    homes = places.get_indexer(data.aligned_samples()["place"])
    columns = np.full(len(ids), -1)
    columns[homes[homes >= 0]] = np.flatnonzero(homes >= 0)
    if isinstance(first.options.symbols, dict):
        data = with_symbols(data, first.options.symbols)
    return data, columns


def _without_untestable(part: Analysis) -> Analysis:
    """Filters know what the values were, which the joined matrix no longer shows."""
    store, recipe = part.expression.store, part.recipe(View(False))
    runs = split_genes(store, part.genes, store.band_size)
    dropped = merged(part.runner.map("Filtering genes", _dropped, recipe, runs))
    for reason, genes in dropped.items():
        part.notes.append(f"Left out {len(genes):,} of {len(part.genes):,} genes with {reason}.")
    genes = np.setdiff1d(part.genes, np.concatenate([part.genes[:0], *dropped.values()]))
    return replace(part, genes=genes, excluded=part.excluded | dropped)


def _dropped(recipe: Recipe, genes: np.ndarray) -> Dropped:
    return recipe.usable(genes)[2]


def _stacked(first: Analysis, second: Analysis, doubts: list[str]) -> Analysis:
    a, b, n_first = first.data, second.data, len(first.data.genes)
    later = b.genes.where(~b.genes.isin(a.genes), b.genes + " (second)")
    data = read(
        _Stack(first.expression, second.expression),
        cache=first.cache.url,
        orientation="genes-in-rows",
        gene_ids=a.genes.append(later),
        sample_ids=a.sample_ids[first.design.columns],
    )
    data = replace(data, notes=a.notes, original_ids=a.symbols.append(b.symbols))
    design = replace(first.design, columns=np.arange(first.design.n_samples))
    as_they_are = replace(first.options, transform="none", impute=None)
    values = choose_values(as_they_are, data, design, first.runner, first.cache)
    said = [*first.values.notes, *(_SECOND + note for note in second.values.notes)]
    shifted = {reason: genes + n_first for reason, genes in second.excluded.items()}
    return replace(
        first,
        data=data,
        design=design,
        values=replace(values, notes=said, treatment=first.values.treatment),
        genes=np.concatenate([first.genes, second.genes + n_first]),
        excluded=merged([first.excluded, shifted]),
        n_first=n_first,
        notes=[*first.notes, *(_SECOND + note for note in second.notes)],
        doubts=[
            *dict.fromkeys([*first.doubts, *doubts]),
            *(_SECOND + doubt for doubt in second.values.doubts),
        ],
    )


@dataclass(frozen=True)
class _Stack:
    """An array of one matrix's transformed values above the other's, read a few rows at a time."""

    top: Expression
    bottom: Expression
    dtype = np.dtype(np.float64)

    @property
    def shape(self) -> tuple[int, int]:
        return self.top.store.n_genes + self.bottom.store.n_genes, len(self.top.columns)

    def __getitem__(self, rows: slice) -> np.ndarray:
        genes, edge = np.arange(self.shape[0])[rows], self.top.store.n_genes
        parts = (self.top, genes[genes < edge]), (self.bottom, genes[genes >= edge] - edge)
        return np.concatenate([expression.read(own) for expression, own in parts if len(own)])
