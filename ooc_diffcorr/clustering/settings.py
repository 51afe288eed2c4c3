"""The clustering comparison's own options, once checked."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.step import Settings
from ooc_diffcorr.clustering.algorithms import ALGORITHMS
from ooc_diffcorr.errors import NotApplicableError, UserError, listing
from ooc_diffcorr.options.clustering import ClusteringOptions, NullName
from ooc_diffcorr.options.types import PairList
from ooc_diffcorr.readers.lists import read_gene_list, read_pair_list

MIN_GENES = 3
DEFAULT_KS = range(2, 11)


@dataclass(kw_only=True)
class ClusteringSettings(Settings):
    declaration = ClusteringOptions

    genes: list[str] | None
    top_pairs: int | None
    k: list[int] | None
    algorithms: list[str]
    null: NullName
    permutations: int
    true_clusters: dict[str, str] | None
    # Whether the draws may end before `permutations`. A number that was given is honoured.
    adaptive: bool = field(default=False, init=False)

    def settle(self, options: Options) -> None:
        if self.genes is not None and self.top_pairs is not None:
            raise UserError("`genes` and `top_pairs` both choose the genes. Give one of them.")
        if self.true_clusters is not None:
            if self.top_pairs is not None:
                raise UserError("`true_clusters` describes a gene list. Leave out `top_pairs`.")
            self.true_clusters = _read_clusters(self.true_clusters)
            self.genes = list(self.true_clusters) if self.genes is None else self.genes
        if self.genes is None:
            self.top_pairs = self.top_pairs or 10
        else:
            self.genes = read_gene_list(self.genes)
        self.k = sorted(set(map(int, self.k))) if self.k else None
        self.algorithms = list(dict.fromkeys(self.algorithms or ALGORITHMS))
        self._settle_null(options)

    def recorded(self) -> dict[str, Any]:
        given = {"genes": self.genes is not None, "true_clusters": self.true_clusters is not None}
        return super().recorded() | given

    def _settle_null(self, options: Options) -> None:
        restricted = options.strata or options.unit
        bootstrap = options.as_published or (self.genes is not None and not restricted)
        self.null = self.null or ("bootstrap" if bootstrap else "permutation")
        if self.null == "bootstrap" and restricted:
            raise UserError(
                "`strata` and `unit` are rules for permuting, but the paper's bootstrap draws "
                "every sample as if it were independent. Use the permutation null, or "
                "`unit='none'` if the samples are independent."
            )
        self.adaptive = self.reselects and self.permutations is None
        self.permutations = self.permutations or (199 if self.reselects else 1000)

    @property
    def reselects(self) -> bool:
        """Whether each draw of the null picks its own top pairs."""
        return self.null == "permutation" and self.top_pairs is not None

    def ks_for(self, n_genes: int) -> tuple[int, ...]:
        if self.k and max(self.k) >= n_genes:
            raise NotApplicableError(too_few_for(max(self.k), n_genes))
        return tuple(self.k or (k for k in DEFAULT_KS if k < n_genes))


def too_few_for(k: int, n_genes: int) -> str:
    return (
        f"`k={k}` needs more than the {n_genes} genes that are clustered. Use a smaller k, or "
        "more genes."
    )


def _read_clusters(given: PairList | Mapping[str, object]) -> dict[str, str]:
    """Gene -> cluster, from a mapping or from the first two columns of a table or file."""
    rows = read_pair_list(given.items() if isinstance(given, Mapping | pd.Series) else given)
    genes = pd.Index([gene for gene, _ in rows])
    if genes.has_duplicates:
        raise UserError(
            f"`true_clusters` puts {listing(genes[genes.duplicated()], 3)} in more than one "
            "cluster. Give each gene once."
        )
    return dict(rows)
