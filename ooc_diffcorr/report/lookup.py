"""What the page can say of any gene of the data. script/lookup.js reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.labels import NO_GENES, genes_of
from ooc_diffcorr.report.section import GeneFacts
from ooc_diffcorr.report.sections import section_of
from ooc_diffcorr.report.words import counted

MOST_MEMBERS = 150_000  # in all sets of a section together, which bounds the size of the page


@dataclass(frozen=True)
class _Source:
    """What one result says of single genes."""

    result: Result
    title: str
    facts: GeneFacts
    members: Mapping[str, Sequence[str]]

    @classmethod
    def of(cls, result: Result) -> "_Source":
        section = section_of(result.kind)
        return cls(result, section.title, section.genes(result), section.members(result))

    def sentences(self, ids: pd.Index, n_sets: int) -> list[str]:
        """One for each id. The page puts a gene's sets, if it is in any, in its place."""
        tested, left_out = genes_of(self.result)["gene"], self.result.left_out
        said = dict.fromkeys(tested, f"In none of the {counted(n_sets, 'top set')}.")
        said |= self.facts.sentences
        if left_out is not None:
            said |= zip(left_out["gene"], "Left out: " + left_out["reason"] + ".", strict=True)
        return [said.get(gene, "Not tested." if said else "") for gene in ids]


@dataclass(frozen=True)
class Lookup:
    genes: pd.DataFrame  # the symbol of every gene that some result knows, by id
    sources: list[_Source]

    @classmethod
    def of(cls, results: Sequence[Result]) -> "Lookup":
        sources = [one for one in map(_Source.of, results) if one.facts.sentences or one.members]
        tables = [genes_of(one.result) for one in sources]
        tables += [one.result.left_out for one in sources if one.result.left_out is not None]
        known = pd.concat([NO_GENES, *tables])[["gene", "symbol"]]
        return cls(known.drop_duplicates("gene").set_index("gene"), sources)

    def as_data(self) -> dict[str, object]:
        """Lists in the order of `ids`. Partners and members are places in that list."""
        ids, symbols = self.genes.index, self.genes["symbol"]
        return {
            "ids": ids.tolist(),
            "symbols": symbols.where(symbols != ids, "").tolist(),
            # Results of the first release do not say which genes they left out.
            "complete": any(one.result.left_out is not None for one in self.sources),
            "classes": self.sources[0].result.classes,
            "sections": [self._section(source) for source in self.sources],
        }

    def significant(self) -> pd.DataFrame:
        """The genes that any section calls significant, with each section's columns."""
        found = [one.facts.significant for one in self.sources if one.facts.significant is not None]
        if not found:
            return pd.DataFrame()
        merged = pd.concat([table.convert_dtypes() for table in found], axis=1)
        return self.genes.loc[merged.index].join(merged).rename_axis("gene").reset_index()

    def _section(self, source: _Source) -> dict[str, object]:
        sets, partners = self._sets(source.members), source.facts.partners
        return {
            "title": source.title,
            "sentences": source.sentences(self.genes.index, len(sets)),
            "sets": sets,
            "partners": None if partners is None else self._partners(partners),
        }

    def _sets(self, members: Mapping[str, Sequence[str]]) -> list[tuple[str, list[int]]]:
        """The first sets that fit. A name that is no id stands for every gene of that symbol."""
        if not members:
            return []
        places = dict(self.genes.groupby("symbol").indices)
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
