from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def frame():
    """Six genes by five samples, with one gap and ids that look like other things."""
    values = np.random.default_rng(0).normal(size=(6, 5)) * 100
    values[1, 2] = np.nan
    genes = ["01005", "NA", "1e5", "SEPT2", "Tgfβ", "TP53"]
    return pd.DataFrame(values, pd.Index(genes, name="gene"), ["007", "NA", "S3", "S4", "S5"])


@pytest.fixture
def counts():
    values = np.random.default_rng(0).poisson(0.5, (7, 5))
    return pd.DataFrame(values, [f"g{at}" for at in range(7)], [f"c{at}" for at in range(5)])


@pytest.fixture
def save():
    def write(content, name="matrix.txt", encoding="utf-8"):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content.encode(encoding) if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def assert_holds():
    def check(data, expected):
        assert list(data.genes) == list(expected.index)
        assert list(data.samples.index) == list(expected.columns)
        np.testing.assert_array_equal(data.values(data.genes), expected.to_numpy(float))

    return check
