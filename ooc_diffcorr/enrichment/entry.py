"""Which gene sets hold more of a result's genes than chance would give them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.gene_sets import read_gene_sets
from ooc_diffcorr.analysis.results import FORMAT_VERSION, Result
from ooc_diffcorr.enrichment.result import EnrichmentResult
from ooc_diffcorr.errors import NotApplicableError, listing
from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.options.checks import check_choice, check_count
from ooc_diffcorr.options.types import GeneSets
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.stats.multiple_testing import benjamini_hochberg

_Source = GeneResult | PairResult
_FEW_MATCHES = 0.1  # of the tested genes or of the sets' ids, whichever are fewer
_MIN_MODULE = 3
_COLUMNS = {
    "query": str,
    "set": str,
    "n_query": np.int64,
    "n_set": np.int64,
    "n_overlap": np.int64,
    "expected": float,
    "pvalue": float,
    "fdr": float,
    "significant": bool,
    "genes": str,
}


@dataclass(frozen=True)
class _Query:
    name: str
    symbols: frozenset[str]
    background: frozenset[str]


def find_enriched(
    results: Iterable[Result],
    gene_sets: GeneSets,
    *,
    of: Sequence[str] | None,
    fdr: float,
    min_size: int,
    max_size: int | None,
) -> EnrichmentResult:
    """The keywords are those of `EnrichOptions`, once checked."""
    check_count("max_size", max_size, min_size)
    sources, sets = _sources(results, of), read_gene_sets(gene_sets)
    queries = [query for name, source in sources.items() for query in _queries(name, source)]
    backgrounds = {frozenset(source.tested["symbol"]) for source in sources.values()}
    tested = frozenset().union(*backgrounds)
    notes = _notes_on_matching(tested, frozenset().union(*sets.values()))
    within = {genes: _sets_within(sets, genes, min_size, max_size) for genes in backgrounds}
    n_sets = len(set().union(*within.values()))
    if n_sets < len(sets):
        sizes = f"fewer than {min_size:,}" + (f" or more than {max_size:,}" if max_size else "")
        notes.append(
            f"Left out {len(sets) - n_sets:,} of {len(sets):,} sets with {sizes} tested genes."
        )
    if not queries:
        notes.append(f"There is no module of {_MIN_MODULE} or more genes to test.")
    rows = [row for query in queries for row in _test(query, within[query.background], fdr)]
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    origin = next(iter(sources.values())).summary
    summary = {
        "format_version": FORMAT_VERSION,
        "kind": "enrichment",
        "n_genes": len(tested),
        "n_sets": n_sets,
        "n_significant": int(table["significant"].sum()),
        "blocks_computed": 0,
        "blocks_reused": 0,
        "queries": {query.name: len(query.symbols) for query in queries},
        "parameters": {"of": list(sources), "fdr": fdr, "min_size": min_size, "max_size": max_size},
        **{key: origin[key] for key in ("classes", "input_hash", "versions")},
        "notes": notes,
    }
    return EnrichmentResult(summary, table.sort_values("pvalue", kind="stable", ignore_index=True))


def _sources(results: Iterable[Result], of: Sequence[str] | None) -> dict[str, _Source]:
    """Each kind of query that is asked for, and the result that it comes from."""
    held: dict[str, _Source] = {}
    for result in results:
        if isinstance(result, GeneResult):
            held = {"genes": result} | held
        elif isinstance(result, PairResult):
            held |= {"hubs": result, "modules": result}
    if not held:
        raise NotApplicableError(
            "Enrichment needs a result of `genes`, `pairs` or `run`. Give one of those."
        )
    asked = list(of or ())
    for name in asked:
        check_choice("of", name, held)
    usual = [name for name in held if name != "modules"]
    return {name: held[name] for name in asked or usual}


def _queries(kind: str, result: _Source) -> Iterator[_Query]:
    if isinstance(result, GeneResult):
        lists = {"significant genes": result.table.loc[result.table["significant"], "gene"]}
    elif kind == "hubs":
        lists = {"hubs": result.hub_genes}
    else:
        modules = result.modules().groupby("module")["gene"]
        lists = {f"module {n}": genes for n, genes in modules if len(genes) >= _MIN_MODULE}
    symbols = result.tested.set_index("gene")["symbol"]
    background = frozenset(symbols)
    for name, genes in lists.items():
        yield _Query(name, frozenset(symbols.loc[genes]), background)


def _notes_on_matching(tested: frozenset[str], listed: frozenset[str]) -> list[str]:
    matched = len(tested & listed)
    if matched >= _FEW_MATCHES * min(len(tested), len(listed)):
        return []
    alike = len({gene.casefold() for gene in tested} & {gene.casefold() for gene in listed})
    remedy = "Use the same kind of id in both."
    if alike > 2 * matched:
        remedy = f"{alike:,} would match but for upper and lower case: check the species."
    advice = (
        f"The matrix has ids like {listing(sorted(tested - listed)[:3])}, and the sets "
        f"{listing(sorted(listed - tested)[:3])}. {remedy}"
    )
    if not matched:
        raise NotApplicableError(
            f"None of the {len(tested):,} tested genes is in any gene set. {advice}"
        )
    return [
        f"Hardly any ids match: {matched:,} of {len(tested):,} tested genes are in a set. {advice}"
    ]


def _sets_within(
    sets: dict[str, frozenset[str]], background: frozenset[str], least: int, most: int | None
) -> dict[str, frozenset[str]]:
    cut = {name: genes & background for name, genes in sets.items()}
    return {name: genes for name, genes in cut.items() if least <= len(genes) <= (most or np.inf)}


def _test(query: _Query, sets: dict[str, frozenset[str]], level: float) -> Iterator[tuple]:
    """Rows of the table. Sets that share no gene count in the adjustment, but are not listed."""
    from scipy.stats import hypergeom

    shared = [genes & query.symbols for genes in sets.values()]
    sizes = np.array([len(genes) for genes in sets.values()], np.int64)
    overlaps = np.array([len(genes) for genes in shared], np.int64)
    n_query, n_tested = len(query.symbols), len(query.background)
    pvalues = hypergeom.sf(overlaps - 1, n_tested, sizes, n_query)
    for name, genes, size, pvalue, fdr in zip(
        sets, shared, sizes, pvalues, benjamini_hochberg(pvalues), strict=True
    ):
        if genes:
            counts = n_query, size, len(genes), size * n_query / n_tested
            yield query.name, name, *counts, pvalue, fdr, fdr <= level, ", ".join(sorted(genes))
