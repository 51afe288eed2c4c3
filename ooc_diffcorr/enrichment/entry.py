"""Which gene sets hold more of a result's genes than chance would give them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.gene_sets import notes_on_matching, read_gene_sets
from ooc_diffcorr.analysis.names import unversioned
from ooc_diffcorr.analysis.results import FORMAT_VERSION, Result
from ooc_diffcorr.enrichment.queries import SMALLEST_COMMUNITY, choose_sources
from ooc_diffcorr.enrichment.result import EnrichmentResult
from ooc_diffcorr.options.checks import check_count
from ooc_diffcorr.options.types import GeneSets, PairList
from ooc_diffcorr.readers.lists import read_symbols
from ooc_diffcorr.stats.multiple_testing import benjamini_hochberg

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


def find_enriched(
    results: Iterable[Result],
    gene_sets: GeneSets,
    *,
    of: Sequence[str] | None,
    symbols: PairList | Mapping[str, str] | None,
    fdr: float,
    min_size: int,
    max_size: int | None,
) -> EnrichmentResult:
    """The keywords are those of `EnrichOptions`, once checked."""
    check_count("max_size", max_size, min_size)
    by_id = {} if symbols is None else read_symbols(symbols)
    sources = [replace(source, symbols=by_id) for source in choose_sources(results, of)]
    sets = _unversioned(read_gene_sets(gene_sets))
    backgrounds = {source.background for source in sources}
    tested, listed = frozenset().union(*backgrounds), frozenset().union(*sets.values())
    notes = notes_on_matching(tested, listed, len(tested & listed))
    within = {genes: _sets_within(sets, genes, min_size, max_size) for genes in backgrounds}
    n_sets = len(set().union(*within.values()))
    if n_sets < len(sets):
        sizes = f"fewer than {min_size:,}" + (f" or more than {max_size:,}" if max_size else "")
        notes.append(
            f"Left out {len(sets) - n_sets:,} of {len(sets):,} sets with {sizes} tested genes."
        )
    sizes_of_queries, rows = {}, []
    for source in sources:
        for name, query in source.queries().items():
            sizes_of_queries[name] = len(query)
            tests = _test(query, len(source.background), within[source.background], fdr)
            rows += [(name, *row) for row in tests]
    if not sizes_of_queries:
        notes.append(f"There is no module of {SMALLEST_COMMUNITY} or more genes to test.")
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    origin = sources[0].result.summary
    kinds = [source.kind for source in sources]
    summary = {
        "format_version": FORMAT_VERSION,
        "kind": "enrichment",
        "n_genes": len(tested),
        "n_sets": n_sets,
        "n_significant": int(table["significant"].sum()),
        "blocks_computed": 0,
        "blocks_reused": 0,
        "queries": sizes_of_queries,
        "digests": [source.digest for source in sources],
        "parameters": {"of": kinds, "fdr": fdr, "min_size": min_size, "max_size": max_size},
        **{key: origin[key] for key in ("classes", "input_hash", "versions")},
        "notes": notes,
    }
    return EnrichmentResult(summary, table.sort_values("pvalue", kind="stable", ignore_index=True))


def _unversioned(sets: dict[str, frozenset[str]]) -> dict[str, frozenset[str]]:
    ids = list(frozenset().union(*sets.values()))
    plain = dict(zip(ids, unversioned(ids), strict=True))
    return {name: frozenset(plain[gene] for gene in genes) for name, genes in sets.items()}


def _sets_within(
    sets: dict[str, frozenset[str]], background: frozenset[str], least: int, most: int | None
) -> dict[str, frozenset[str]]:
    cut = {name: genes & background for name, genes in sets.items()}
    return {name: genes for name, genes in cut.items() if least <= len(genes) <= (most or np.inf)}


def _test(
    query: dict[str, str], n_tested: int, sets: dict[str, frozenset[str]], level: float
) -> Iterator[tuple]:
    """Rows of the table. Sets that share no gene count in the adjustment, but are not listed."""
    from scipy.stats import hypergeom

    keys = frozenset(query)
    shared = [[query[key] for key in genes & keys] for genes in sets.values()]
    sizes = np.array([len(genes) for genes in sets.values()], np.int64)
    overlaps = np.array([len(genes) for genes in shared], np.int64)
    n_query = len(query)
    pvalues = hypergeom.sf(overlaps - 1, n_tested, sizes, n_query)
    for name, genes, size, pvalue, fdr in zip(
        sets, shared, sizes, pvalues, benjamini_hochberg(pvalues), strict=True
    ):
        if genes:
            counts = n_query, size, len(genes), size * n_query / n_tested
            yield name, *counts, pvalue, fdr, fdr <= level, ", ".join(sorted(genes))
