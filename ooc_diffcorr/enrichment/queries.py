"""The lists of genes that results offer for enrichment."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ooc_diffcorr.analysis.names import unversioned
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.enrichment.result import EnrichmentResult
from ooc_diffcorr.errors import NotApplicableError
from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.options.checks import check_choice
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.sets.result import SetResult

SMALLEST_COMMUNITY = 3


@dataclass(frozen=True)
class Source:
    """One choice of `of`, and the result that its genes come from."""

    kind: str
    result: GeneResult | PairResult | SetResult

    @cached_property
    def _symbols(self) -> pd.Series:
        tested = self.result.tested
        return pd.Series(unversioned(tested["symbol"]), tested["gene"])

    @cached_property
    def background(self) -> frozenset[str]:
        return frozenset(self._symbols)

    def queries(self) -> dict[str, frozenset[str]]:
        """The symbols of each list."""
        return {
            name: frozenset(self._symbols.loc[list(genes)]) for name, genes in self._lists().items()
        }

    def _lists(self) -> dict[str, Collection[str]]:
        result = self.result
        if isinstance(result, GeneResult):
            return {"significant genes": result.table.loc[result.table["significant"], "gene"]}
        if isinstance(result, SetResult):
            modules = result.members.groupby("set", sort=False)["gene"]
            return {f"module {name}": genes for name, genes in modules}
        if self.kind == "hubs":
            return {"hubs": result.hub_genes}
        communities = result.modules().groupby("module")["gene"]
        return {
            f"module {n}": genes for n, genes in communities if len(genes) >= SMALLEST_COMMUNITY
        }


def choose_sources(results: Iterable[Result], of: Sequence[str] | None) -> list[Source]:
    held = _held(results)
    if not held:
        raise NotApplicableError(
            "Enrichment needs significant genes, hubs or modules. Give a result of the gene test, "
            "of the pair test, or of the set test without gene sets."
        )
    if not of:
        return [held[name] for name in ("genes", "hubs") if name in held] or [held["coexpression"]]
    if "coexpression" in held:  # without communities, "modules" can only mean these
        held.setdefault("modules", held["coexpression"])
    for name in of:
        check_choice("of", name, held)
    return list({held[name].kind: held[name] for name in of}.values())


def _held(results: Iterable[Result]) -> dict[str, Source]:
    sources: list[Source] = []
    for result in results:
        if isinstance(result, GeneResult):
            sources.insert(0, Source("genes", result))
        elif isinstance(result, PairResult):
            sources += [Source("hubs", result), Source("modules", result)]
        elif isinstance(result, SetResult) and result.has_modules:
            sources.append(Source("coexpression", result))
    return {source.kind: source for source in sources}


def is_current(enrichment: EnrichmentResult, results: Iterable[Result]) -> bool:
    """Whether a saved enrichment was made from the genes that these results hold."""
    held, saved = _held(results), enrichment.summary
    queries: dict[str, frozenset[str]] = {}
    for kind in saved["parameters"]["of"]:
        if kind not in held or any(
            held[kind].result.summary[key] != saved[key] for key in ("input_hash", "classes")
        ):
            return False
        queries |= held[kind].queries()
    if {name: len(symbols) for name, symbols in queries.items()} != saved["queries"]:
        return False
    # The table joins ids with commas, which an id may hold too.
    return all(
        set(unversioned(", ".join(listed).split(", "))) <= set(", ".join(queries[name]).split(", "))
        for name, listed in enrichment.table.groupby("query")["genes"]
    )
