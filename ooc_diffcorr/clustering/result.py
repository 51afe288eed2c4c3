"""The result of the clustering comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis import folder, results
from ooc_diffcorr.analysis.results import Result, read_table

POOLED = "pooled"
LEVEL = 0.05
_TABLES = ("clustering", "assignments", "agreement")


def condition_names(classes: Sequence[str]) -> list[str]:
    """The pooled condition, then the classes. A class called pooled gets a suffix."""
    renamed = POOLED
    while renamed in classes:
        renamed += " (class)"
    return [POOLED, *(renamed if name == POOLED else name for name in classes)]


@dataclass(eq=False, repr=False)
class ClusteringResult(Result):
    """How genes cluster in all samples pooled and in each class. See docs/clustering.md."""

    kind = "clustering"
    file_names = (
        *(f"{name}.{form}" for name in _TABLES for form in ("parquet", "tsv")),
        "distances.parquet",
    )

    summary: dict[str, Any]
    table: pd.DataFrame  # one row for each algorithm, k and condition
    assignments: pd.DataFrame  # gene, algorithm, k, condition, cluster
    agreement: pd.DataFrame  # algorithm, k, condition_a, condition_b, adjusted_rand
    distances: dict[str, pd.DataFrame]  # condition -> gene x gene, 1 - |r|

    def top(self, n: int = 10) -> pd.DataFrame:
        """The rows with the smallest p-values for index 2."""
        return self.table.sort_values("pvalue_index2", kind="stable", ignore_index=True).head(n)

    def findings(self) -> list[str]:
        s, chosen = self.summary, self.summary["parameters"]
        origin = f" of the top {chosen['top_pairs']} pairs" if chosen["top_pairs"] else ""
        draw = "bootstrap" if chosen["null"] == "bootstrap" else "label shuffle"
        count = s.get("n_permutations", chosen["permutations"])
        judge = f"{count:,} {draw}{'s' * (count > 1)}"
        if origin and chosen["null"] == "permutation":
            judge += ", with the top pairs picked again in each"
        lines = [
            f"Clustered {s['n_genes']:,} genes{origin} in all samples pooled, and within "
            f"{self.compared()}.",
            f"Are clusters tighter within a class than pooled? Judged by {judge}:",
        ]
        for name, condition in zip(self.classes, condition_names(self.classes)[1:], strict=True):
            each = self.table.loc[self.table["condition"] == condition, "pvalue_index2"]
            pvalue = s["overall_pvalues"][name]
            lines.append(
                f"In {name}: {'tighter' if pvalue <= LEVEL else 'no evidence'} (p = {pvalue:.2g} "
                f"overall; p <= {LEVEL:g} for {(each <= LEVEL).sum()} of {len(each)} choices of "
                "algorithm and k)."
            )
        return lines

    def _writers(self) -> dict[str, folder.Writer]:
        writers = {"distances.parquet": results.parquet_writer(self._long_distances())}
        for name, table in zip(
            _TABLES, (self.table, self.assignments, self.agreement), strict=True
        ):
            writers |= results.table_writers(name, table)
        return writers

    def _long_distances(self) -> pd.DataFrame:
        genes = self.distances[POOLED].index
        names = ["condition", "gene_a", "gene_b"]
        keys = pd.MultiIndex.from_product([list(self.distances), genes, genes], names=names)
        return keys.to_frame(index=False).assign(distance=np.ravel(list(self.distances.values())))

    @classmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        long = read_table(f"{url}/distances.parquet")
        genes = pd.Index(long["gene_a"].unique(), name="gene")
        squares = long["distance"].to_numpy().reshape(-1, len(genes), len(genes))
        distances = {
            name: pd.DataFrame(square, genes, genes)
            for name, square in zip(long["condition"].unique(), squares, strict=True)
        }
        table, assignments, agreement = (read_table(f"{url}/{name}.parquet") for name in _TABLES)
        return cls(summary, table, assignments, agreement, distances)
