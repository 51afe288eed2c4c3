"""Which class sets a pair apart, when there are more than two."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

_CLIP = 0.9999


def odd_classes(pairs: pd.DataFrame, classes: Sequence[str]) -> pd.DataFrame:
    """For each pair, the class whose r lies most standard errors from that of the others.

    The columns are `odd` (the number of that class), `odd_r`, and `others_r`, a weighted mean on
    Fisher's scale. Of two classes, the first is taken.
    """
    r = pairs[[f"r_{name}" for name in classes]].to_numpy()
    weights = np.maximum(pairs[[f"n_{name}" for name in classes]].to_numpy() - 3, 1)
    z = np.arctanh(r.clip(-_CLIP, _CLIP))
    other_weights = weights.sum(axis=1, keepdims=True) - weights
    other_z = ((weights * z).sum(axis=1, keepdims=True) - weights * z) / other_weights
    distances = np.abs(z - other_z) / np.sqrt(1 / weights + 1 / other_weights)
    rows = np.arange(len(pairs))
    odd = distances.argmax(axis=1) if len(classes) > 2 else np.zeros_like(rows)
    columns = {"odd": odd, "odd_r": r[rows, odd], "others_r": np.tanh(other_z[rows, odd])}
    return pd.DataFrame(columns, pairs.index)
