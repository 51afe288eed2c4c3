"""Genes' values as the tests see them, for plots and checks."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.recipe import Recipe


@dataclass(frozen=True)
class ShownValues:
    """It holds no workers, so a result can keep it."""

    recipe: Recipe
    gene_ids: pd.Index
    sample_ids: pd.Index

    def of(self, genes: np.ndarray, per_class: int | None = None) -> pd.DataFrame:
        """The testable ones of these store positions, with columns (class, sample)."""
        design, shown = self.recipe.design, self.samples(per_class)
        step, parts, names = self.recipe.expression.store.band_size, [np.empty((0, len(shown)))], []
        for start in range(0, len(genes), step):
            values, kept, _ = self.recipe.usable(genes[start : start + step])
            parts.append(values[:, shown])
            names += self.gene_ids[genes[start : start + step][kept]].tolist()
        classes = np.array(design.classes, object)[design.labels[shown]]
        samples = self.sample_ids[design.columns[shown]]
        columns = pd.MultiIndex.from_arrays([classes, samples], names=["class", "sample"])
        return pd.DataFrame(np.concatenate(parts), pd.Index(names, name="gene"), columns)

    def of_ids(self, genes: list[str], per_class: int | None = None) -> pd.DataFrame:
        return self.of(self.gene_ids.get_indexer(genes), per_class)

    def samples(self, per_class: int | None) -> np.ndarray:
        """Places in the design: all of them, or at most `per_class`, evenly spread."""
        parts = []
        for span in self.recipe.design.spans:
            size = span.stop - span.start
            count = min(size, per_class or size)
            parts.append(span.start + np.arange(count) * size // count)
        return np.concatenate(parts)
