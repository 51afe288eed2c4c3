"""The values behind the page's scatter plots. script/scatter.js draws them."""

import math

import numpy as np

from ooc_diffcorr.pairs.result import PLOTTED_PAIRS, PairResult
from ooc_diffcorr.report.labels import labelled
from ooc_diffcorr.report.plots import style

_MOST_SAMPLES = 1000  # in all classes together, which bounds the size of the page
_STEPS = 999  # across a gene's range, which is finer than the plot's pixels


def scatter_data(pairs: PairResult) -> dict[str, object]:
    """What the page needs to draw each row of the pair table. Sample ids are left out."""
    top, names = pairs.top(PLOTTED_PAIRS), pairs.classes
    values = pairs.values.loc[np.unique(top[["gene_a", "gene_b"]])]
    labels, kept, classes = values.columns.get_level_values("class"), list[int](), []
    for number, name in enumerate(names):
        own = np.flatnonzero(labels == name)
        count = min(len(own), _MOST_SAMPLES // len(names))
        span = {"start": len(kept), "stop": len(kept) + count}
        classes.append({"name": name, "colour": style.colour(number), **span})
        kept.extend(own[np.arange(count) * len(own) // count])
    genes = zip(labelled(pairs, values.index), values.to_numpy()[:, kept], strict=True)
    return {
        "classes": classes,
        "thinned": len(kept) < sum(pairs.summary["classes"].values()),
        "genes": [{"name": name, **_in_steps(row)} for name, row in genes],
        "pairs": [
            {
                "genes": [values.index.get_loc(row[side]) for side in ("gene_a", "gene_b")],
                "r": [round(row[f"r_{name}"], 2) for name in names],
                "n": [row[f"n_{name}"] for name in names],
            }
            for row in top.to_dict("records")
        ],
    }


def _in_steps(row: np.ndarray) -> dict[str, object]:
    """Small whole numbers, whatever the gene's scale. A gap is None."""
    least = float(np.nanmin(row))
    step = float(np.nanmax(row) - least) / _STEPS or 1.0
    steps = [None if math.isnan(value) else round(value) for value in (row - least) / step]
    return {"least": least, "step": step, "steps": steps}
