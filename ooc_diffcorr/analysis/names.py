"""Finding the genes that a list names, by id or by symbol."""

from collections.abc import Iterable

import pandas as pd

from ooc_diffcorr.matrix.dataset import Dataset

_VERSIONED = r"^(ENS[A-Z]*\d{6,})\.\d+(_PAR_Y)?$"


def unversioned(names: Iterable[str]) -> pd.Index:
    """Ensembl ids without their versions, which differ from one annotation to the next."""
    return pd.Index(list(names), dtype=object).str.replace(_VERSIONED, r"\1", regex=True)


class GeneNames:
    def __init__(self, data: Dataset) -> None:
        keys = pd.DataFrame({"key": unversioned(data.genes.append(data.symbols))})
        self._rows = keys.assign(row=keys.index % len(data.genes)).drop_duplicates()

    def rows_of(self, names: Iterable[str]) -> pd.DataFrame:
        """Each known `name` with its store position, `row`. A symbol may stand for several."""
        listed = pd.DataFrame({"name": pd.Index(list(names), dtype=object).unique()})
        return listed.assign(key=unversioned(listed["name"])).merge(self._rows)[["name", "row"]]
