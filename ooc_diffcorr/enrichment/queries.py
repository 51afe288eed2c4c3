"""The lists of genes that results offer for enrichment."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd
import xxhash

from ooc_diffcorr.analysis.names import translated, unversioned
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
    symbols: Mapping[str, str] = field(default_factory=dict)  # by id, in place of the result's

    @cached_property
    def _named(self) -> pd.DataFrame:
        """By tested gene: its `symbol`, and the `key` by which that is matched."""
        symbols = translated(pd.Index(self.result.tested["symbol"]), self.symbols)
        return pd.DataFrame(
            {"symbol": symbols, "key": unversioned(symbols)}, self.result.tested["gene"]
        )

    @cached_property
    def background(self) -> frozenset[str]:
        return frozenset(self._named["key"])

    def queries(self) -> dict[str, dict[str, str]]:
        """The symbols of each list, by their keys."""
        named = {name: self._named.loc[list(genes)] for name, genes in self._lists().items()}
        return {
            name: dict(zip(own["key"], own["symbol"], strict=True)) for name, own in named.items()
        }

    @property
    def digest(self) -> str:
        """Of the lists' ids, whatever their symbols."""
        lists = {name: sorted(genes) for name, genes in self._lists().items()}
        return xxhash.xxh3_64_hexdigest(json.dumps(lists, sort_keys=True).encode())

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
    sources = [held[kind] for kind in saved["parameters"]["of"] if kind in held]
    if len(sources) < len(saved["parameters"]["of"]) or any(
        one.result.summary[key] != saved[key]
        for one in sources
        for key in ("input_hash", "classes")
    ):
        return False
    if "digests" in saved:
        return [source.digest for source in sources] == list(saved["digests"])
    # Without digests, the lists' sizes and the genes that the table names must tell.
    queries = {name: own for source in sources for name, own in source.queries().items()}
    if {name: len(symbols) for name, symbols in queries.items()} != saved["queries"]:
        return False
    # The table joins ids with commas, which an id may hold too.
    return all(
        set(", ".join(listed).split(", ")) <= set(", ".join(queries[name].values()).split(", "))
        for name, listed in enrichment.table.groupby("query")["genes"]
    )
