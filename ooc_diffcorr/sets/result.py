"""The result of the set test."""

from dataclasses import dataclass
from typing import Any, Self

import pandas as pd

from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.analysis.tables import parquet_writer, read_table, table_writers
from ooc_diffcorr.errors import listing

LEVEL = 0.05  # of the overall p-value, and of a set's against random genes


@dataclass(eq=False, repr=False)
class SetResult(Result):
    """The overall test, and gene sets or modules by how surely their correlations differ."""

    kind = "sets"
    file_names = (
        "sets.parquet",
        "sets.tsv",
        "members.parquet",
        "members.tsv",
        "eigengenes.parquet",
        "eigengenes.tsv",
        "correlations.parquet",
        "tested.parquet",
    )

    summary: dict[str, Any]
    table: pd.DataFrame
    members: pd.DataFrame  # set, gene, symbol, share and, in a module, eigengene_r
    tested: pd.DataFrame  # gene, symbol
    correlations: pd.DataFrame  # set, class, gene_a, gene_b, r: of the top sets' top genes
    eigengenes: pd.DataFrame | None = None  # sample, class, and a column for each module

    @property
    def overall_pvalue(self) -> float:
        """For the question whether the classes' correlations differ at all."""
        return float(self.summary["overall_pvalue"])

    @property
    def has_modules(self) -> bool:
        """Whether the sets were found in the data, rather than given."""
        return not self.summary["parameters"]["sets"]

    @property
    def noun(self) -> str:
        return "module" if self.has_modules else "gene set"

    def top(self, n: int = 10) -> pd.DataFrame:
        """The sets with the smallest p-values."""
        return self.table.head(n).copy()

    def findings(self) -> list[str]:
        s = self.summary
        what = "co-expression module" if self.has_modules else "gene set"
        sets = f", and {s['n_sets']:,} {what}{'s' * (s['n_sets'] > 1)}," if s["n_sets"] else ""
        return [
            f"Tested {s['n_genes']:,} genes as a whole{sets} for correlations that differ between "
            f"{self.compared()}.",
            self.overall_finding(),
            self._finding_on_sets(),
            *([] if s["n_significant"] else [self.advice()]),
        ]

    def overall_finding(self) -> str:
        if self.overall_pvalue <= LEVEL:
            return f"Overall, the correlations differ (p = {self.overall_pvalue:.2g})."
        return f"Overall, there is no evidence of a difference (p = {self.overall_pvalue:.2g})."

    def _finding_on_sets(self) -> str:
        chosen, found = self.summary["parameters"], self.table[self.table["significant"]]
        if self.table.empty:
            return f"No module of {chosen['min_size']:,} or more co-expressed genes was found."
        if found.empty:
            best = self.table.iloc[0]
            return (
                f"No {self.noun} is significant at FDR {chosen['fdr']:g}. The top candidate is "
                f"{listing([best['set']])} (p = {best['pvalue']:.2g}, FDR {best['fdr']:.2g})."
            )
        return (
            f"Significant {self.noun}s at FDR {chosen['fdr']:g}: {len(found):,}, led by "
            f"{listing(found['set'].head(3))}. Those that also change more than random genes of "
            f"like expression: {(found['competitive_pvalue'] <= LEVEL).sum():,}."
        )

    def advice(self) -> str:
        """What to try when no set is significant."""
        others = "pathways with --sets" if self.has_modules else "modules, by leaving out --sets"
        if self.overall_pvalue <= LEVEL:
            return (
                "The change may be spread thinly over many genes, or lie outside these "
                f"{self.noun}s. Next, try {others}, and check that no batch goes with the classes."
            )
        return (
            f"A moderate change can be missed with {min(self.summary['classes'].values()):,} "
            f"samples in a class. Next, try {others}; or only a few sets, chosen beforehand; or "
            "remove a known source of variation with --covariate."
        )

    def _writers(self) -> dict[str, folder.Writer]:
        writers = table_writers("sets", self.table)
        writers |= table_writers("members", self.members)
        if self.eigengenes is not None:
            writers |= table_writers("eigengenes", self.eigengenes)
        return writers | {
            "correlations.parquet": parquet_writer(self.correlations),
            "tested.parquet": parquet_writer(self.tested),
        }

    @classmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        names = ["sets", "members", "tested", "correlations"]
        names += ["eigengenes"] if "eigengenes.parquet" in summary["files"] else []
        return cls(summary, *(read_table(f"{url}/{name}.parquet") for name in names))
