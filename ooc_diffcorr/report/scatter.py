"""The values behind the page's scatter plots."""

import math

import numpy as np

from ooc_diffcorr.pairs.result import PLOTTED_PAIRS, PairResult
from ooc_diffcorr.report.plots import style

_MOST_SAMPLES = 1000  # in all classes together, which bounds the size of the page


def scatter_data(pairs: PairResult) -> dict[str, object]:
    """What the page needs to draw each row of the pair table. Sample ids are left out."""
    top, values, names = pairs.top(PLOTTED_PAIRS), pairs.values, pairs.classes
    labels, kept, classes = values.columns.get_level_values("class"), list[int](), []
    for number, name in enumerate(names):
        own = np.flatnonzero(labels == name)
        count = min(len(own), _MOST_SAMPLES // len(names))
        span = {"start": len(kept), "stop": len(kept) + count}
        classes.append({"name": name, "colour": style.colour(number), **span})
        kept.extend(own[np.arange(count) * len(own) // count])
    return {
        "classes": classes,
        "thinned": len(kept) < sum(pairs.summary["classes"].values()),
        "genes": values.index.tolist(),
        "values": [_rounded(row) for row in values.to_numpy()[:, kept]],
        "pairs": [
            {
                "genes": [values.index.get_loc(row[side]) for side in ("gene_a", "gene_b")],
                "r": [row[f"r_{name}"] for name in names],
                "n": [row[f"n_{name}"] for name in names],
            }
            for row in top.to_dict("records")
        ],
    }


def _rounded(row: np.ndarray) -> list[float | None]:
    """To a ten-thousandth of the gene's range or finer, whatever its scale."""
    digits = 4 - math.floor(math.log10(np.nanmax(row) - np.nanmin(row) or 1))
    return [None if math.isnan(value) else round(value, digits) for value in row.tolist()]
