"""A set's *change* under many labellings: the mean over its pairs of (r_A - r_B)².

Genes are standardised afresh within the classes of each labelling. Values are float32 genes x
samples, without gaps.
"""

import numpy as np

from ooc_diffcorr.sets.gene_space import in_gene_space
from ooc_diffcorr.sets.labellings import Labellings
from ooc_diffcorr.sets.sample_space import in_sample_space


def change(values: np.ndarray, labellings: Labellings) -> np.ndarray:
    """One set's change under each labelling, by the cheaper way."""
    n_genes, n_samples = values.shape
    if n_samples**2 < labellings.membership.shape[0] * n_genes * (len(labellings.shares) - 1):
        return in_sample_space(values, labellings)
    return in_gene_space(values, labellings)
