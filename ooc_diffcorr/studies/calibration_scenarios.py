"""Real genes with shuffled labels, and known changes planted in the second class."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr.stats import rows

# The shares of the genes that are shifted, rescaled, and reflected about their mean.
SCENARIOS = {
    "shuffled": (0.0, 0.0, 0.0),
    "shifts": (0.3, 0.0, 0.0),
    "variances": (0.3, 0.3, 0.0),
    "flips": (0.0, 0.0, 0.05),
}


@dataclass(frozen=True)
class Trial:
    values: pd.DataFrame
    samples: pd.DataFrame
    rescaled: pd.Index
    flipped: pd.Index

    def judge_pairs(self, found: pd.DataFrame) -> dict[str, int]:
        """A pair's correlation is changed if just one of its genes was flipped."""
        true = int((found["gene_a"].isin(self.flipped) != found["gene_b"].isin(self.flipped)).sum())
        planted = len(self.flipped) * (len(self.values) - len(self.flipped))
        return {"true": true, "false": len(found) - true, "planted": planted}

    def judge_genes(self, found: pd.Series) -> dict[str, int]:
        """The gene test is meant to see a change in variance, so a rescaled gene is true."""
        changed = self.flipped.union(self.rescaled)
        true = int(found.isin(changed).sum())
        return {"true": true, "false": len(found) - true, "planted": len(changed)}


def make_trial(
    name: str, pool: np.ndarray, sizes: np.ndarray, n_genes: int, rng: np.random.Generator
) -> Trial:
    """Shifts are 0.5 to 3 SD up or down. SDs are multiplied or divided by 1.5 to 3."""
    values = pool[rng.permutation(len(pool))[:n_genes]][:, rng.permutation(pool.shape[1])]
    shifted, rescaled, flipped = (
        rng.permutation(len(values))[: round(share * len(values))] for share in SCENARIOS[name]
    )
    second, sd = values[:, sizes[0] :], np.sqrt(rows.variance(values))

    def either_way(count: int) -> np.ndarray:
        return rng.choice([-1, 1], (count, 1))

    middle = rows.mean(values[flipped])[:, None]
    second[flipped] = 2 * middle - second[flipped]
    factors = rng.uniform(1.5, 3, (len(rescaled), 1)) ** either_way(len(rescaled))
    second[rescaled] += (factors - 1) * rows.centred(second[rescaled])
    second[shifted] += (
        either_way(len(shifted)) * rng.uniform(0.5, 3, (len(shifted), 1)) * sd[shifted, None]
    )
    frame = pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s", axis=1)
    samples = pd.DataFrame({"class": np.repeat(["A", "B"], sizes)}, frame.columns)
    return Trial(frame, samples, frame.index[rescaled], frame.index[flipped])
