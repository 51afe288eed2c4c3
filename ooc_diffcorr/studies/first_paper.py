"""The experiments of the paper on class-specific correlations, beside the published figures."""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

from ooc_diffcorr.clustering import kernel
from ooc_diffcorr.clustering.algorithms import (
    ALGORITHMS,
    Clusterer,
    distances_of,
    recovered,
)
from ooc_diffcorr.clustering.result import POOLED, ClusteringResult
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import make_design
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.stats.methods import PEARSON
from ooc_diffcorr.studies import models, published
from ooc_diffcorr.workflow.functions import compare_clusterings, rank_pairs

RHOS = (0.9, 0.8, 0.7, 0.6, 0.5)
CONDITIONS = (POOLED, "control", "treatment")
_TABLE2_GENES = list(dict.fromkeys(gene for pair in published.TOP_PAIRS for gene in pair[:2]))


def simulated_indices(replicates: int, seed: int, rhos: tuple[float, ...] = RHOS) -> pd.DataFrame:
    """Figures 1 to 3: each index's mean and SD, and the paired t-test of a class against pooled."""
    rows = []
    for rho in rhos:
        rng = np.random.default_rng([seed, round(100 * rho)])
        found = np.stack([_replicate(rng, rho) for _ in range(replicates)])
        for (a, algorithm), index, (c, condition) in product(
            enumerate(ALGORITHMS), range(3), enumerate(CONDITIONS)
        ):
            own, pooled = found[:, c, a, index], found[:, 0, a, index]
            pvalue = ttest_rel(own, pooled).pvalue if np.ptp(own - pooled) else np.nan
            read_off = (
                published.POOLED_INDEX1[algorithm] if (rho, index, c) == (0.9, 0, 0) else None
            )
            figures = read_off, own.mean().round(4), own.std(ddof=1).round(4), pvalue, replicates
            rows.append((index + 1, algorithm, rho, condition, *figures))
    keys = ["index", "algorithm", "rho", "condition"]
    table = pd.DataFrame(
        rows, columns=[*keys, "published", "ours", "ours_sd", "pvalue", "replicates"]
    )
    return table.sort_values(keys[:2], kind="stable", ignore_index=True)


def _replicate(rng: np.random.Generator, rho: float) -> np.ndarray:
    """Condition x algorithm x index."""
    draw = models.clustering(rng, rho)
    truth, parts = draw.truth["cluster"] - 1, list(draw.classes.values())
    clusterer = Clusterer(ALGORITHMS, (truth.max() + 1,), int(rng.integers(2**32)))
    found = []
    for values in (np.hstack(parts), *parts):
        distances = distances_of(PEARSON.correlations(values))
        labels = clusterer.labels(distances)
        index1 = [recovered(row, truth) for row in labels]
        found.append(np.column_stack([index1, kernel.looseness(distances, labels)]))
    return np.stack(found)


@dataclass(frozen=True)
class Lymphoma:
    """The paper's analysis of DLBCL, with gaps filled from the nearest genes."""

    pairs: PairResult
    clusters: ClusteringResult  # of the genes of the paper's Table 2

    @staticmethod
    def check(data: Dataset, by: str) -> list[str]:
        """The classes G1 and G2, if this is the paper's matrix."""
        design = make_design(data.samples, by)
        missing = [gene for gene in _TABLE2_GENES if gene not in data.genes]
        if missing or len(design.classes) != 2:
            fault = f"lacks {listing(missing, 3)}" if missing else "has more than two classes"
            raise UserError(
                f"The `dlbcl` matrix {fault}. Give the data of Alizadeh et al. (2000), with ids "
                "like GENE941X and the classes germinal and activated."
            )
        return [design.classes[at] for at in np.argsort(-design.sizes)]  # G1 is the larger

    @classmethod
    def of(
        cls, data: Dataset, by: str, bootstraps: int, seed: int, engine: dict[str, Any]
    ) -> "Lymphoma":
        groups = cls.check(data, by)
        common: dict[str, Any] = dict(engine, groups=groups, impute="knn", as_published=True)
        clusters = compare_clusterings(
            data, by, genes=_TABLE2_GENES, permutations=bootstraps, seed=seed, **common
        )
        return cls(rank_pairs(data, by, **common), clusters)

    @property
    def scale(self) -> float:
        """The difference in Fisher's z that one unit of the pair statistic stands for."""
        return float(np.sqrt(sum(1 / (n - 3) for n in self.pairs.summary["classes"].values())))

    def counts(self) -> pd.DataFrame:
        """The figures of the text around Figure 4."""
        s = self.pairs.summary
        rows = [
            (
                "cut-off on z1 - z2",
                published.CUTOFF,
                round((s["cutoff"] or np.nan) * self.scale, 3),
            ),
            ("pairs with q <= 0.05", "not given", s["n_significant"]),
            ("of which sign-reversed", published.N_CSC_PAIRS, s["n_reversed"]),
        ]
        return pd.DataFrame(rows, columns=["figure", "published", "ours"], dtype=object).astype(str)

    def hubs(self) -> pd.DataFrame:
        """Table 1: the paper's hubs, then any other gene that is among our first ten."""
        ours = self.pairs.hubs().set_index("gene")["n_reversed"]
        ranks = ours.rank(method="min", ascending=False)
        genes = pd.Index([*published.HUBS, *ranks.index[ranks <= 10]], name="gene").unique()
        columns = {"published": pd.Series(published.HUBS), "ours": ours, "our_rank": ranks}
        return pd.DataFrame(columns).reindex(genes).astype("Int64").reset_index()

    def top_pairs(self) -> pd.DataFrame:
        """Table 2: the paper's pairs, with our figures and rank if they are in our table."""
        ours = self.pairs.top(self.pairs.summary["n_listed"])
        found = {
            frozenset([row.gene_a, row.gene_b]): (row.pvalue, row.qvalue, rank)
            for rank, row in enumerate(ours.itertuples(), 1)
        }
        rows = [(*row, *found.get(frozenset(row[:2]), [None] * 3)) for row in published.TOP_PAIRS]
        figures = [f"{side}_{name}value" for side in ("published", "our") for name in "pq"]
        return pd.DataFrame(rows, columns=["gene_a", "gene_b", *figures, "our_rank"])

    def index_table(self, index: int) -> pd.DataFrame:
        """Table 3 for index 2, or Table 4 for index 3."""
        ours = self.clusters.table.set_index(["algorithm", "condition", "k"])
        names = dict(zip((POOLED, "G1", "G2"), self.clusters.distances, strict=True))
        printed, rows = published.INDEX2 if index == 2 else published.INDEX3, []
        for (algorithm, condition), cells in printed.items():
            for k, cell in zip(published.KS, cells.split(), strict=True):
                row = ours.loc[algorithm, names[condition], k]
                theirs = float(cell.rstrip("*")), (None, 0.05, 0.01)[cell.count("*")]
                mine = round(row[f"index{index}"], 3), row[f"pvalue_index{index}"]
                rows.append((algorithm, condition, k, *theirs, *mine))
        figures = ["published", "published_p_below", "ours", "our_pvalue"]
        return pd.DataFrame(rows, columns=["algorithm", "condition", "k", *figures])
