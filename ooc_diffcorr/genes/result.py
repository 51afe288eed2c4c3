"""The result of the gene test."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.analysis.tables import parquet_writer, read_table, table_writers
from ooc_diffcorr.readers.ids import distinct_ids
from ooc_diffcorr.readers.source import as_ids

_SCORE_NAMES = {
    "distance": "covariance distance",
    "correlation": "correlation",
    "covariance": "covariance",
}


@dataclass(eq=False, repr=False)
class GeneResult(Result):
    """Genes ranked by how surely their associations with other genes differ between classes."""

    kind = "genes"
    file_names = (
        "genes.parquet",
        "genes.tsv",
        "trim_curve.parquet",
        "trim_curve.tsv",
        "tested.parquet",
    )

    summary: dict[str, Any]
    table: pd.DataFrame
    tested: pd.DataFrame  # gene, symbol
    trim_curve: pd.DataFrame | None = None  # n_trimmed, trim, n_significant

    def top(self, n: int = 10) -> pd.DataFrame:
        """The genes with the smallest p-values."""
        return self.table.head(n).copy()

    def join(self, genes: pd.DataFrame, prefix: str = "diffcorr_") -> pd.DataFrame:
        """A copy of a table indexed by gene, such as `adata.var`, with this result's columns."""
        own = self.table.set_index("gene").add_prefix(prefix)
        own = own.astype(dict.fromkeys(own.select_dtypes(bool), "boolean"))
        found = own.reindex(distinct_ids(as_ids(genes.index))).set_axis(genes.index)
        return genes.assign(**{name: found[name].array for name in found})

    def findings(self) -> list[str]:
        s, chosen = self.summary, self.summary["parameters"]
        count = chosen["permutations"]
        judge = (
            f"all {count:,} splits"
            if s["exhaustive"]
            else f"up to {count:,} label shuffle{'s' * (count > 1)}"
        )
        found = (
            f"Significant genes: {s['n_significant']:,}"
            if s["n_significant"]
            else "No gene is significant"
        )
        partners = "the other genes"
        if s["n_partners"] < s.get("n_candidates", 0):
            partners = f"{s['n_partners']:,} random partners"
        return [
            f"Tested {s['n_genes']:,} genes for a change in their {_SCORE_NAMES[chosen['score']]} "
            f"to {partners} between {self.compared()}.",
            f"{found} at PFER {chosen['pfer']:g} (the number of false genes expected by chance), "
            f"by {judge}.",
            *self._kinds_of_change(),
            f"Genes that differ in level: {s['n_de']:,} ({s['n_de_overlap']:,} also significant "
            f"above); in variance: {s['n_variance']:,} ({s['n_variance_overlap']:,} also "
            "significant above).",
        ]

    def _kinds_of_change(self) -> list[str]:
        s = self.summary
        if not s["n_significant"] or "n_correlation_changes" not in s:  # older results lack it
            return []
        return [
            f"Of these, genes whose correlations change: {s['n_correlation_changes']:,}; genes "
            f"whose own variance explains the finding: {s['n_variance_changes']:,}."
        ]

    def _writers(self) -> dict[str, folder.Writer]:
        curve = {} if self.trim_curve is None else table_writers("trim_curve", self.trim_curve)
        tested = {"tested.parquet": parquet_writer(self.tested)}
        return table_writers("genes", self.table) | curve | tested

    @classmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        has_curve = "trim_curve.parquet" in summary["files"]
        curve = read_table(f"{url}/trim_curve.parquet") if has_curve else None
        return cls(
            summary, read_table(f"{url}/genes.parquet"), read_table(f"{url}/tested.parquet"), curve
        )
