"""How often the clustering comparison reports a difference when the labels have been shuffled."""

from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.clustering.result import LEVEL, POOLED
from ooc_diffcorr.engine.progress import progress_bar
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.workflow.functions import compare_clusterings

_GENES, _DRAWS = 400, 199


def false_alarms(
    data: Dataset, by: str, shuffles: int, seed: int, engine: dict[str, Any]
) -> pd.DataFrame:
    """The share of classes with p <= 0.05, for the top 10 pairs of 400 random genes a shuffle.

    Rows with algorithm "overall" give the share of shuffles in which any class's overall p does.
    """
    rng, found = np.random.default_rng(seed), []
    common: dict[str, Any] = dict(engine, permutations=_DRAWS, progress=False)
    common |= {"method": "pearson", "transform": "none"}  # as in the paper
    with progress_bar("Shuffling labels", shuffles, engine.get("progress", True)) as bar:
        for _ in range(shuffles):
            values = data.values(data.genes[np.sort(rng.permutation(len(data.genes))[:_GENES])])
            samples = data.samples[[by]].assign(**{by: rng.permutation(data.samples[by])})
            common |= {"samples": samples, "seed": int(rng.integers(2**32))}
            for null in ("permutation", "bootstrap"):
                result = compare_clusterings(values, by, null=null, **common)
                least = min(result.summary["overall_pvalues"].values())
                found.append((null, "overall", "all", least <= LEVEL, None))
                found += [
                    (
                        null,
                        row.algorithm,
                        str(row.k),
                        row.pvalue_index2 <= LEVEL,
                        row.pvalue_index3 <= LEVEL,
                    )
                    for row in result.table.itertuples()
                    if row.condition != POOLED
                ]
            bar.update(1)
    keys, shares = ["null", "algorithm", "k"], ["index2", "index3"]
    table = pd.DataFrame(found, columns=keys + shares).astype(dict.fromkeys(shares, float))
    return table.groupby(keys, sort=False).mean().reset_index().assign(shuffles=shuffles)
