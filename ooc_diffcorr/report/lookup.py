"""What the page can say of any gene of the data. script/lookup.js reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.labels import genes_of
from ooc_diffcorr.report.section import GeneFacts
from ooc_diffcorr.report.sections import section_of
from ooc_diffcorr.report.words import counted

MOST_MEMBERS = 150_000  # in all sets of a section together, which bounds the size of the page
_UNRECORDED = "Not tested."


@dataclass(frozen=True)
class Lookup:
    genes: pd.DataFrame  # the symbol of every gene that some result knows, by id
    results: list[Result]
    facts: list[GeneFacts]

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Lookup":
        left_out = [result.left_out for result in results if result.left_out is not None]
        known = pd.concat([*map(genes_of, results), *left_out])[["gene", "symbol"]]
        facts = [section_of(result.kind).genes(result) for result in results]
        return cls(known.drop_duplicates("gene").set_index("gene"), list(results), facts)

    def as_data(self) -> dict[str, object]:
        """Lists in the order of `ids`. Partners and members are places in that list."""
        ids, symbols = self.genes.index, self.genes["symbol"]
        return {
            "ids": ids.tolist(),
            "symbols": symbols.where(symbols != ids, "").tolist(),
            # Results of the first release do not say which genes they left out.
            "complete": any(result.left_out is not None for result in self.results),
            "classes": self.results[0].classes,
            "sections": [
                self._section(*both) for both in zip(self.results, self.facts, strict=True)
            ],
        }

    def significant(self) -> pd.DataFrame:
        """The genes that any section calls significant, with each section's columns."""
        found = [facts.significant for facts in self.facts if facts.significant is not None]
        if not found:
            return pd.DataFrame()
        merged = pd.concat([table.convert_dtypes() for table in found], axis=1)
        return self.genes.loc[merged.index].join(merged).rename_axis("gene").reset_index()

    def _section(self, result: Result, facts: GeneFacts) -> dict[str, object]:
        section = section_of(result.kind)
        sets = self._sets(section.members(result))
        sentences = pd.Series("", genes_of(result)["gene"])
        if sets and len(sentences):
            sentences[:] = f"In none of the {counted(len(sets), 'top set')}."
        sentences = pd.Series(facts.sentences, dtype=object).combine_first(sentences)
        untested = _UNRECORDED if len(genes_of(result)) else ""
        every = sentences.combine_first(_reasons(result)).reindex(self.genes.index).fillna(untested)
        return {
            "title": section.title,
            "sentences": every.tolist(),
            "sets": sets,
            "partners": None if facts.partners is None else self._partners(facts.partners),
        }

    def _sets(self, members: Mapping[str, Sequence[str]]) -> list[tuple[str, list[int]]]:
        """The first sets that fit. A name that is no id stands for every gene of that symbol."""
        places = dict(self.genes.groupby("symbol").indices) if members else {}
        places |= {gene: [place] for place, gene in enumerate(self.genes.index)}
        sets, total = [], 0
        for label, names in members.items():
            if (total := total + len(names)) > MOST_MEMBERS:
                break
            sets.append((label, sorted(int(at) for name in names for at in places.get(name, ()))))
        return sets

    def _partners(self, table: pd.DataFrame) -> dict[str, list[int]]:
        """One gene's partners after another's, with correlations in hundredths."""
        own = self.genes.index.get_indexer(table["gene"])
        table = table.iloc[np.argsort(own, kind="stable")]
        return {
            "counts": np.bincount(own, minlength=len(self.genes)).tolist(),
            "places": self.genes.index.get_indexer(table["partner"]).tolist(),
            "odd": table["odd"].tolist(),
            "oddR": (100 * table["odd_r"]).round().astype(int).tolist(),
            "othersR": (100 * table["others_r"]).round().astype(int).tolist(),
        }


def _reasons(result: Result) -> pd.Series:
    if result.left_out is None:
        return pd.Series(dtype=object)
    return "Left out: " + result.left_out.set_index("gene")["reason"] + "."
