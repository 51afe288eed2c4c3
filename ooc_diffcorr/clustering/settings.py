"""The keywords of `compare_clusterings` that are not shared with other analyses."""

import os
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import pandas as pd

from ooc_diffcorr.analysis.options import Options, check_choice, check_count
from ooc_diffcorr.clustering.algorithms import ALGORITHMS
from ooc_diffcorr.errors import NotApplicableError, UserError, listing
from ooc_diffcorr.readers.lists import read_pair_list

MAX_GENES, MIN_GENES = 500, 3
MAX_DRAWS = 100_000
DEFAULT_KS = range(2, 11)


@dataclass
class ClusteringSettings:
    genes: Any = None
    top_pairs: int | None = None
    k: Any = None
    algorithms: Any = None
    null: str | None = None
    permutations: int | None = None
    true_clusters: Any = None

    def settle(self, options: Options) -> None:
        """Check the values, and fill in the defaults that depend on others."""
        if self.genes is not None and self.top_pairs is not None:
            raise UserError("`genes` and `top_pairs` both choose the genes. Give one of them.")
        if self.true_clusters is not None:
            if self.top_pairs is not None:
                raise UserError("`true_clusters` describes a gene list. Leave out `top_pairs`.")
            self.true_clusters = _read_clusters(self.true_clusters)
            self.genes = list(self.true_clusters) if self.genes is None else self.genes
        if self.genes is None and self.top_pairs is None:
            self.top_pairs = 10
        check_count("top_pairs", self.top_pairs, 2, MAX_GENES // 2)
        self._settle_algorithms()
        self._settle_null(options)

    def _settle_algorithms(self) -> None:
        ks = [self.k] if isinstance(self.k, Integral | float | str) else self.k
        for k in () if ks is None else ks:
            check_count("k", k, 2, MAX_GENES - 1)
        self.k = None if ks is None else sorted(set(map(int, ks))) or None
        names = [self.algorithms] if isinstance(self.algorithms, str) else self.algorithms
        self.algorithms = list(dict.fromkeys(names or ALGORITHMS))
        for name in self.algorithms:
            check_choice("algorithm", name, ALGORITHMS)

    def _settle_null(self, options: Options) -> None:
        restricted = options.strata or options.unit
        bootstrap = options.as_published or (self.genes is not None and not restricted)
        self.null = self.null or ("bootstrap" if bootstrap else "permutation")
        check_choice("null", self.null, ("permutation", "bootstrap"))
        if self.null == "bootstrap" and restricted:
            raise UserError(
                "`strata` and `unit` are rules for permuting, but the paper's bootstrap draws "
                "every sample as if it were independent. Use the permutation null."
            )
        check_count("permutations", self.permutations, 1, MAX_DRAWS)
        self.permutations = self.permutations or (199 if self.reselects else 1000)

    @property
    def reselects(self) -> bool:
        """Whether each draw of the null picks its own top pairs."""
        return self.null == "permutation" and self.top_pairs is not None

    def ks_for(self, n_genes: int) -> tuple[int, ...]:
        if self.k and max(self.k) >= n_genes:
            raise NotApplicableError(
                f"`k={max(self.k)}` needs more than the {n_genes} genes that are clustered. "
                "Use a smaller k, or more genes."
            )
        return tuple(self.k or (k for k in DEFAULT_KS if k < n_genes))


def _read_clusters(given: Any) -> dict[str, str]:
    """Gene -> cluster, from a mapping or from the first two columns of a table or file."""
    if not isinstance(given, str | os.PathLike | pd.DataFrame) and hasattr(given, "items"):
        given = given.items()
    rows = read_pair_list(given)
    genes = pd.Index([gene for gene, _ in rows])
    if genes.has_duplicates:
        raise UserError(
            f"`true_clusters` puts {listing(genes[genes.duplicated()], 3)} in more than one "
            "cluster. Give each gene once."
        )
    return dict(rows)
