"""The result of the enrichment test."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.analysis.tables import read_table, table_writers
from ooc_diffcorr.errors import listing


@dataclass(eq=False, repr=False)
class EnrichmentResult(Result):
    """Gene sets by how over-represented they are in a result's genes. See docs/enrichment.md."""

    kind = "enrichment"
    file_names = ("enrichment.parquet", "enrichment.tsv")

    summary: dict[str, Any]
    table: pd.DataFrame  # one row for each query and set that share a gene

    def top(self, n: int = 10) -> pd.DataFrame:
        """The rows with the smallest p-values."""
        return self.table.head(n).copy()

    def findings(self) -> list[str]:
        s, level = self.summary, self.summary["parameters"]["fdr"]
        lines = [
            f"Tested {s['n_sets']:,} gene sets for over-representation, against the "
            f"{s['n_genes']:,} tested genes."
        ]
        significant = self.table[self.table["significant"]]
        for query, size in s["queries"].items():
            names = significant.loc[significant["query"] == query, "set"]
            found = f"{len(names):,} enriched at FDR {level:g}: {listing(names, 3)}"
            if names.empty:
                found = f"no set is enriched at FDR {level:g}" if size else "nothing to test"
            lines.append(
                f"{query[0].upper()}{query[1:]} ({size:,} gene{'s' * (size != 1)}): {found}."
            )
        return lines

    def _writers(self) -> dict[str, folder.Writer]:
        return table_writers("enrichment", self.table)

    @classmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        return cls(summary, read_table(f"{url}/enrichment.parquet"))
