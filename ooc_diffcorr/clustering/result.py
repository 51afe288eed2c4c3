"""The result of the clustering comparison."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import IO, Any, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.analysis.tables import SavedTable, parquet_writer, read_table, table_writers

POOLED = "pooled"
LEVEL = 0.05
_TABLES = ("clustering", "assignments", "agreement")
_DISTANCES = pa.schema(
    [
        *((name, pa.string()) for name in ("condition", "gene_a", "gene_b")),
        ("distance", pa.float64()),
    ]
)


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
        *("distances.parquet", "tested.parquet"),
    )

    summary: dict[str, Any]
    table: pd.DataFrame  # one row for each algorithm, k and condition
    assignments: pd.DataFrame  # gene, algorithm, k, condition, cluster
    agreement: pd.DataFrame  # algorithm, k, condition_a, condition_b, adjusted_rand
    distances: dict[str, pd.DataFrame]  # condition -> gene x gene, 1 - |r|
    tested: pd.DataFrame  # gene, symbol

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
        writers = {
            "distances.parquet": self._write_distances,
            "tested.parquet": parquet_writer(self.tested),
        }
        for name, table in zip(
            _TABLES, (self.table, self.assignments, self.agreement), strict=True
        ):
            writers |= table_writers(name, table)
        return writers

    def _write_distances(self, stream: IO[bytes]) -> None:
        """One condition at a time: with many classes, the long table is too large to hold."""
        genes = pa.array(self.distances[POOLED].index, pa.string())
        first, second = np.divmod(np.arange(len(genes) ** 2), len(genes))
        pairs = [genes.take(first), genes.take(second)]
        with pq.ParquetWriter(stream, _DISTANCES, write_page_checksum=True) as writer:
            for name, square in self.distances.items():
                columns = [pa.repeat(name, len(first)), *pairs, square.to_numpy().ravel()]
                writer.write_table(pa.table(columns, schema=_DISTANCES))

    @classmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        table, assignments, agreement = (read_table(f"{url}/{name}.parquet") for name in _TABLES)
        genes = pd.Index(assignments["gene"].unique(), name="gene")
        with SavedTable.at(f"{url}/distances.parquet").open() as file:
            squares = file.read(["distance"])[0].to_numpy().reshape(-1, len(genes), len(genes))
        distances = {
            name: pd.DataFrame(square, genes, genes)
            for name, square in zip(table["condition"].unique(), squares, strict=True)
        }
        tested = pd.DataFrame({"gene": genes, "symbol": genes})
        if "tested.parquet" in summary["files"]:
            tested = read_table(f"{url}/tested.parquet")
        return cls(summary, table, assignments, agreement, distances, tested)
