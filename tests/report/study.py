"""A small study whose planted genes and classes have names that other programs would act on."""

import numpy as np
import pandas as pd

NAMES = ["<script>alert(1)</script>", r"$\frac{$", "=A1", "SEPT2", "<r>a&b</r>", "_基因\"'", "007"]
CLASSES = ["<b>$x_$</b>", "_treated"]
SETS = {"<i>$set_$</i>": NAMES, "other": [f"G{n}" for n in range(10, 20)]}
QUICK = {"gene_permutations": 200, "clustering_permutations": 19, "k": [2, 3], "progress": False}


def study(classes=CLASSES, planted=True, size=30):
    """Values with a few gaps, and a sample sheet. The first gene reverses against six others."""
    rng = np.random.default_rng(0)
    labels = np.repeat(classes, size)
    values = rng.normal(size=(40, len(labels)))
    if planted:
        values[:7] = 0.4 * values[:7] + rng.normal(size=len(labels))
        values[0, :size] *= -1
        values[2, :size] *= 4
    values[1, [3, size + 5]] = np.nan
    genes = [*NAMES, *(f"G{n}" for n in range(7, 40))]
    ids = [f"patient{n}" for n in range(len(labels))]
    return pd.DataFrame(values, genes, ids), pd.DataFrame({"class": labels}, ids)


def crowded_study():
    """Fourteen classes, of which the first differs. Every name is long, and differs at its end."""
    values, samples = study([f"{'a_long_class_' * 5}{n:02}" for n in range(14)], size=12)
    return values.set_axis([f"{'a_long_gene_' * 8}{n:02}" for n in range(len(values))]), samples
