"""Testing an earlier result's pairs in another cohort."""

import os
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.results import Savable, find_summary
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.pairs.result import PairResult


@dataclass(frozen=True)
class Earlier:
    rows: pd.DataFrame  # of its table
    classes: list[str]
    symbols: pd.Series  # by gene
    what: str  # the rows are, in words

    @classmethod
    def of(cls, source: object) -> "Earlier | None":
        """From a result, a run, or the folder of either. None for a plain list of pairs."""
        if (result := _pair_result(source)) is None:
            return None
        rows, what = result.significant(), "significant pairs"
        if rows.empty:
            rows, what = result.top(result.summary["parameters"]["top"]), "top candidates"
        elif len(rows) < result.summary["n_significant"]:
            what = "strongest significant pairs"
        return cls(rows, result.classes, result.tested.set_index("gene")["symbol"], what)

    def pairs(self, analysis: Analysis) -> list[tuple[str, str]]:
        """As this cohort knows the genes: by the same id, or else by their symbols."""
        self._same_classes(analysis.design.classes)
        known = analysis.names.rows_of(self.symbols.index)["name"]
        names = self.symbols.where(~self.symbols.index.isin(known), self.symbols.index.to_series())
        return list(zip(names[self.rows["gene_a"]], names[self.rows["gene_b"]], strict=True))

    def agreement(self, analysis: Analysis, now: pd.DataFrame) -> dict[str, int | str]:
        """How many pairs change the same way in `now`, this cohort's table of them."""
        classes = analysis.design.classes
        there = _pattern(self.rows, self._same_classes(classes))
        here, found = _pattern(now, list(classes)), self._rows_in(now, analysis)
        same = (there[found["earlier"]] * here[found["now"]]).sum(axis=1) > 0
        return {
            "of": self.what,
            "n_earlier": len(self.rows),
            "n_tested": len(found),
            "n_same_direction": int(same.sum()),
            "n_confirmed": int((same & now["significant"].to_numpy()[found["now"]]).sum()),
        }

    def _rows_in(self, now: pd.DataFrame, analysis: Analysis) -> pd.DataFrame:
        """For each `earlier` row that was tested again, its strongest row `now`."""
        listed = analysis.names.pairs_of(self.pairs(analysis))
        tested = analysis.data.genes.get_indexer(now[["gene_a", "gene_b"]].to_numpy().ravel())
        rows = pd.DataFrame(tested.reshape(-1, 2), columns=["low", "high"])
        found = rows.reset_index(names="now").merge(listed.rename(columns={"listed": "earlier"}))
        return found.sort_values("now").drop_duplicates("earlier")

    def _same_classes(self, classes: tuple[str, ...]) -> list[str]:
        """The earlier class that each of these stands for."""
        by_name = {name.casefold(): name for name in self.classes}
        if sorted(by_name) == sorted(name.casefold() for name in classes):
            return [by_name[name.casefold()] for name in classes]
        if len(classes) != len(self.classes):
            raise UserError(
                f"The earlier result compares {listing(self.classes)}, and this one "
                f"{listing(classes)}. Name as many classes with `groups`, in the same order."
            )
        return self.classes

    def check_order(self, analysis: Analysis) -> None:
        """Alphabetical order says nothing about which class is which under other names."""
        classes = analysis.design.classes
        earlier = self._same_classes(classes)
        if [name.casefold() for name in earlier] == [name.casefold() for name in classes]:
            return
        if analysis.options.groups is None:
            raise UserError(
                f"The earlier result compares {listing(earlier)}, and this one {listing(classes)}. "
                "Say which is which, by naming these in the earlier order with `groups`."
            )
        taken = ", ".join(f"{a!r} for {b!r}" for a, b in zip(classes, earlier, strict=True))
        analysis.notes.append(f"To compare directions, we took {taken}.")


def _pattern(rows: pd.DataFrame, classes: list[str]) -> np.ndarray:
    """Pair x class: each r less the pair's mean. Two that agree have a positive product."""
    r = rows[[f"r_{name}" for name in classes]].to_numpy()
    return np.asarray(r - r.mean(axis=1, keepdims=True))


def _pair_result(source: object) -> PairResult | None:
    if isinstance(source, Savable):
        result = source if isinstance(source, PairResult) else getattr(source, "pairs", None)
    elif isinstance(source, str | os.PathLike) and _is_folder(url := files.absolute(source)):
        result = _saved(url) or _saved(f"{url}/pairs")
    else:
        return None
    if result is None:
        raise UserError("`pairs` holds no result of the pair test. Give one, or a list of pairs.")
    return result


def _is_folder(url: str) -> bool:
    fs, path = files.filesystem(url)
    return not files.is_web(url) and bool(fs.isdir(path))


def _saved(url: str) -> PairResult | None:
    summary = find_summary(url)
    return PairResult.open(url, summary) if summary and summary["kind"] == "pairs" else None
