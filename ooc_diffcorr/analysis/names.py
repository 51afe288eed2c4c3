"""Finding the genes that a list names, by id or by symbol."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np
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

    def pairs_of(self, pairs: list[tuple[str, str]]) -> pd.DataFrame:
        """The known pairs' `low` and `high` store positions, and their numbers as `listed`."""
        names = pd.DataFrame(pairs, columns=["a", "b"], dtype=object).reset_index(names="listed")
        rows = self.rows_of(names[["a", "b"]].to_numpy().ravel())
        found = names.merge(rows, left_on="a", right_on="name")
        found = found.merge(rows, left_on="b", right_on="name")
        low, high = np.sort(found[["row_x", "row_y"]].to_numpy(), axis=1).T
        return pd.DataFrame({"listed": found["listed"], "low": low, "high": high})


def translated(ids: pd.Index, symbols: Mapping[str, str]) -> pd.Index:
    """Each id's symbol. An id that has none stands for itself."""
    found = _look_up(ids, symbols)
    return pd.Index(np.where(found.notna(), found, ids), name="symbol")


def _look_up(ids: pd.Index, symbols: Mapping[str, str]) -> pd.Series:
    table = pd.Series(list(symbols.values()), unversioned(symbols), dtype=object)
    return table[~table.index.duplicated()].reindex(unversioned(ids))


def with_symbols(data: Dataset, symbols: dict[str, str]) -> Dataset:
    """The data with these symbols for its ids. An id that has none stands for itself."""
    count = int(_look_up(data.symbols, symbols).notna().sum())
    named = translated(data.symbols, symbols)
    if not count:
        return data
    note = f"Found symbols for {count:,} of {len(named):,} genes."
    return replace(data, original_ids=named, notes=(*data.notes, note))
