"""The result of the pair test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ooc_diffcorr.analysis import folder, results
from ooc_diffcorr.analysis.results import Result, read_table
from ooc_diffcorr.errors import UserError

if TYPE_CHECKING:
    import dask.dataframe as dd
    import networkx as nx

TSV_ROWS = 100_000
NETWORK_PAIRS = 200_000
# A result keeps the values behind its top pairs and hubs, so that it can be plotted on its own.
PLOTTED_PAIRS, PLOTTED_HUBS, PLOTTED_SAMPLES = 200, 20, 500


@dataclass(eq=False, repr=False)
class PairResult(Result):
    """Ranked gene pairs: every significant one, and at least the top ones asked for."""

    kind = "pairs"
    file_names = (
        *(f"{name}.{form}" for name in ("pairs", "hubs", "modules") for form in ("parquet", "tsv")),
        *("distribution.parquet", "tested.parquet", "values.parquet"),
    )

    summary: dict[str, Any]
    url: str  # of the Parquet table
    _hubs: pd.DataFrame
    distribution: pd.DataFrame  # pairs by |D| or root Q: lower, upper, observed, permuted
    tested: pd.DataFrame  # gene, symbol
    _values_of: Callable[[list[str]], pd.DataFrame]
    _modules: pd.DataFrame | None = field(default=None)

    @property
    def table(self) -> "dd.DataFrame":
        """All listed pairs, strongest first, as a lazy Dask DataFrame."""
        from ooc_diffcorr.pairs.lazy_table import lazy_table

        return lazy_table(self.url)

    def top(self, n: int = 10) -> pd.DataFrame:
        """The strongest pairs."""
        return read_table(self.url, n)

    def hubs(self, n: int | None = None) -> pd.DataFrame:
        """Genes by the number of significant pairs that they are in."""
        return self._hubs.iloc[:n].copy()

    def partners(self, gene: str) -> pd.DataFrame:
        """The listed pairs of one gene, with the q-values and FDR of the whole run."""
        if not self.tested["gene"].eq(gene).any():
            raise UserError(f"{gene!r} is not among the tested genes, which are in `.tested`.")
        rows = self.involving([gene])
        rows.insert(0, "partner", rows["gene_a"].where(rows["gene_a"] != gene, rows["gene_b"]))
        return rows

    def involving(self, genes: Iterable[str]) -> pd.DataFrame:
        """The listed pairs that have any of these genes."""
        wanted = pa.array([genes] if isinstance(genes, str) else list(genes), pa.string())
        either = pc.field("gene_a").isin(wanted) | pc.field("gene_b").isin(wanted)
        with results.open_table(self.url) as file:
            groups = [file.read_row_group(n).filter(either) for n in range(file.num_row_groups)]
        return pa.concat_tables(groups).to_pandas()

    def significant(self, most: int = NETWORK_PAIRS) -> pd.DataFrame:
        """The strongest `most` of the significant pairs."""
        return self.top(min(self.summary["n_significant"], most))

    def to_networkx(self, top: int | None = None) -> "nx.Graph":
        """The `top` pairs as a graph; by default the significant ones, up to 200,000."""
        import networkx as nx

        rows = self.significant() if top is None else self.top(top)
        return nx.from_pandas_edgelist(rows, "gene_a", "gene_b", edge_attr=True)

    def modules(self) -> pd.DataFrame:
        """Communities in the network of significant pairs, one row a gene. `write` saves them."""
        if self._modules is None:
            from ooc_diffcorr.pairs.modules import find_modules

            seed = self.summary["parameters"]["seed"]
            self._modules = find_modules(self.significant(), self.classes, seed)
        return self._modules.copy()

    @cached_property
    def values(self) -> pd.DataFrame:
        """The analysed values of the top pairs' and hubs' genes, with columns (class, sample)."""
        paired = self.top(PLOTTED_PAIRS)[["gene_a", "gene_b"]].to_numpy().ravel()
        return self._values_of(list(dict.fromkeys([*paired, *self.hubs(PLOTTED_HUBS)["gene"]])))

    def findings(self) -> list[str]:
        s, chosen = self.summary, self.summary["parameters"]
        lines = [
            f"Tested {s['n_pairs']:,} pairs of {s['n_genes']:,} genes for a change in "
            f"correlation between {self.compared()}."
        ]
        if s["n_untestable_pairs"]:
            lines.append(
                f"Left out {s['n_untestable_pairs']:,} pairs that share too few samples "
                "of a class, or do not vary on them."
            )
        if s["n_perfect_by_chance"]:
            lines.append(
                f"{s['n_perfect_by_chance']:,} pairs have r = ±1 in one class, as floored or "
                "sparse genes do by chance; the FDR counts them as false."
            )
        count = chosen["permutations"]
        judge = (
            f"by {count:,} label shuffle{'s' * (count > 1)}" if count else "by the paper's q-value"
        )
        found = "No pair is significant"
        if s["n_significant"]:
            found = f"Significant pairs: {s['n_significant']:,} ({s['n_reversed']:,} reverse sign)"
        lines.append(f"{found} at FDR {chosen['fdr']:g}, {judge}.")
        return [*lines, self._on_qvalues(), *self._on_modules()]

    def _on_qvalues(self) -> str:
        s = self.summary
        if not s["parameters"]["permutations"]:
            return (
                "That q-value assumes normal data and often overstates; the default "
                "permutation null says how many pairs would pass it with shuffled labels."
            )
        if not s["n_qvalue_significant"]:
            return "No pair passes the paper's q-value."
        about = "" if s["n_qvalue_significant_is_exact"] else "about "
        chance = s["n_qvalue_shuffled"]
        return (
            f"The paper's q-value passes {about}{s['n_qvalue_significant']:,}; with shuffled "
            f"labels, {chance:,.{0 if chance >= 10 else 1}f} on average reach the same cut-off."
        )

    def _on_modules(self) -> list[str]:
        if self._modules is None or self._modules.empty:
            return []
        cut = self.summary["n_significant"] > NETWORK_PAIRS
        pairs = f"the strongest {NETWORK_PAIRS:,} pairs" if cut else "the significant pairs"
        return [f"Modules in the network of {pairs}: {self._modules['module'].nunique():,}."]

    def _writers(self) -> dict[str, folder.Writer]:
        return {
            "pairs.parquet": folder.copy_of(self.url),
            "pairs.tsv": results.tsv_writer(self.top(TSV_ROWS)),
            **results.table_writers("hubs", self._hubs),
            **({} if self._modules is None else results.table_writers("modules", self._modules)),
            "distribution.parquet": results.parquet_writer(self.distribution),
            "tested.parquet": results.parquet_writer(self.tested),
            "values.parquet": results.values_writer(self.values),
        }

    @classmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        hubs, distribution, tested = (
            read_table(f"{url}/{name}.parquet") for name in ("hubs", "distribution", "tested")
        )
        values = results.read_values(f"{url}/values.parquet")
        modules = (
            read_table(f"{url}/modules.parquet") if "modules.parquet" in summary["files"] else None
        )
        read_table(f"{url}/pairs.parquet", 1)  # fail now if it is missing or cut short
        return cls(
            summary, f"{url}/pairs.parquet", hubs, distribution, tested, values.reindex, modules
        )
