"""The result of the pair test."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ooc_diffcorr.analysis import folder, tables
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.analysis.tables import SavedTable, read_table
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.pairs import findings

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
    listed: SavedTable  # the ranked table, on disk
    _hubs: pd.DataFrame
    distribution: pd.DataFrame  # pairs by |D| or root Q: lower, upper, observed, permuted
    tested: pd.DataFrame  # gene, symbol
    _values_of: Callable[[list[str]], pd.DataFrame]
    _modules: pd.DataFrame | None = field(default=None)

    @property
    def table(self) -> "dd.DataFrame":
        """All listed pairs, strongest first, as a lazy Dask DataFrame."""
        from ooc_diffcorr.pairs.lazy_table import lazy_table

        return lazy_table(self.listed)

    def top(self, n: int = 10) -> pd.DataFrame:
        """The strongest pairs."""
        return self.listed.head(n)

    def hubs(self, n: int | None = None) -> pd.DataFrame:
        """Genes by their number of significant pairs. `hub` marks those with clearly more."""
        return self._hubs.iloc[:n].copy()

    @property
    def hub_genes(self) -> pd.Series:
        """The genes that have clearly more significant pairs than others do."""
        genes = self._hubs["gene"]
        return genes[self._hubs["hub"]] if "hub" in self._hubs else genes  # 0.1 marked none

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
        with self.listed.open() as file:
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
        return [
            *findings.on_pairs(self.summary, self.compared()),
            *findings.on_hubs(self.summary, self._hubs),
            *findings.on_communities(self.summary, self._modules, NETWORK_PAIRS),
        ]

    def _writers(self) -> dict[str, folder.Writer]:
        return {
            "pairs.parquet": self.listed.copy_to,
            "pairs.tsv": lambda stream: self.listed.write_tsv(stream, TSV_ROWS),
            **tables.table_writers("hubs", self._hubs),
            **({} if self._modules is None else tables.table_writers("modules", self._modules)),
            "distribution.parquet": tables.parquet_writer(self.distribution),
            "tested.parquet": tables.parquet_writer(self.tested),
            "values.parquet": tables.values_writer(self.values),
        }

    def note_saved(self, url: str) -> None:
        self.listed = self.listed.also_at(f"{url}/pairs.parquet")

    @classmethod
    def load(cls, url: str, summary: dict[str, Any]) -> Self:
        hubs, distribution, tested = (
            read_table(f"{url}/{name}.parquet") for name in ("hubs", "distribution", "tested")
        )
        values = tables.read_values(f"{url}/values.parquet")
        modules = (
            read_table(f"{url}/modules.parquet") if "modules.parquet" in summary["files"] else None
        )
        listed = SavedTable.at(f"{url}/pairs.parquet")
        listed.head(1)  # fail now if it is damaged
        return cls(summary, listed, hubs, distribution, tested, values.reindex, modules)
