"""From the evidence of all pairs to the ranked table, and the result around it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.influence import dominant_sample_notes
from ooc_diffcorr.analysis.tables import SavedTable
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.pairs.hubs import are_hubs, count_partners
from ooc_diffcorr.pairs.plan import Plan
from ooc_diffcorr.pairs.power import power_of
from ooc_diffcorr.pairs.ranking import rank
from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.pairs.result import PLOTTED_PAIRS, PLOTTED_SAMPLES, PairResult
from ooc_diffcorr.pairs.settings import PairSettings
from ooc_diffcorr.pairs.table import TableWriter
from ooc_diffcorr.pairs.top_pvalues import permutation_pvalues
from ooc_diffcorr.stats.histogram import bin_of, lower_edge

_TABLES = "pairs-tables"


def list_pairs(
    analysis: Analysis, plan: Plan, evidence: Evidence, settings: PairSettings
) -> PairResult:
    url, record = _ranked_table(analysis, plan, evidence, settings)
    result = _result(analysis, plan, evidence, settings, url, record)
    result.left_out = analysis.left_out(plan.job.within.genes, plan.job.within.dropped)
    result.summary["doubts"] += _on_dominant_samples(analysis, result)
    if settings.earlier:
        listed = result.top(settings.top)
        result.summary["replication"] = settings.earlier.agreement(analysis, listed)
    if settings.modules:
        result.modules()
    return result


def _on_dominant_samples(analysis: Analysis, result: PairResult) -> list[str]:
    top = result.top(PLOTTED_PAIRS)
    first, second = (analysis.data.genes.get_indexer(top[side]) for side in ("gene_a", "gene_b"))
    return dominant_sample_notes(analysis, first, second)


def _ranked_table(
    analysis: Analysis, plan: Plan, evidence: Evidence, settings: PairSettings
) -> tuple[str, Arrays]:
    """The cached Parquet file, and the counts made while writing it."""
    job, cache, runner = plan.job, analysis.cache, analysis.runner
    names = analysis.shown_names(job.within.genes)
    # Float32's last digit, and with it a few counts, depends on the shape of the blocks.
    shapes = job.layout.genes, job.layout.observed_genes, job.layout.slab
    key = content_key(settings.key(analysis), job.statistic.identity, shapes)
    url, record = cache.locate(_TABLES, key, "parquet"), cache.load(_TABLES, key)
    if record is not None and record["digest"].tobytes().decode() == _digest(url):
        return url, record
    ranges = evidence.ranges(evidence.depth(settings.top), job.layout.rows)
    ranking, pvalues = rank(job, plan.blocks, key, ranges, runner), None
    if settings.pair_permutations:
        pvalues = permutation_pvalues(ranking, settings.top, settings.pair_permutations, runner)
    writer = TableWriter(ranking, evidence, names, analysis.design.classes, settings.top, pvalues)
    with runner.bar("Writing the table", len(ranges)) as bar:
        record = writer.write(url, key, bar.update)
    cache.save(_TABLES, key, record | {"digest": np.frombuffer(_digest(url).encode(), np.uint8)})
    ranking.discard()
    return url, record


def _digest(url: str) -> str:
    try:
        return files.file_digest(url)
    except FileNotFoundError:
        return ""


def _figures(plan: Plan, evidence: Evidence, record: Arrays) -> dict[str, Any]:
    (n_listed, n_significant, n_by_q), (cut, q_cut) = (
        record["counts"].tolist(),
        record["cuts"].tolist(),
    )
    if not evidence.q_is_exact:
        q_cut = float(lower_edge(evidence.grid_q_cut))
        n_by_q = int(evidence.real_tail[evidence.grid_q_cut :].max(initial=0))
    by_chance = None
    if evidence.n_permutations and n_by_q:
        by_chance = float(evidence.null_tail[bin_of(q_cut)] / evidence.n_permutations)
    return {
        "n_genes": len(plan.job.within.genes),
        "n_pairs": evidence.n_pairs,
        "n_untestable_pairs": sum(block.n_pairs for block in plan.blocks) - evidence.n_pairs,
        "n_significant": n_significant,
        "n_reversed": int(record["hubs"][1].sum()) // 2,
        "n_listed": n_listed,
        "n_perfect_by_chance": int(evidence.coincidences[0]),
        "cutoff": cut if n_significant else None,
        "pi0": evidence.pi0,
        "n_qvalue_significant": n_by_q,
        "n_qvalue_significant_is_exact": bool(evidence.q_is_exact),
        "n_qvalue_shuffled": by_chance,
        "qvalue_cutoff": q_cut if n_by_q else None,
        **evidence.figures(),
    }


def _result(
    analysis: Analysis,
    plan: Plan,
    evidence: Evidence,
    settings: PairSettings,
    url: str,
    record: Arrays,
) -> PairResult:
    prepared, figures = plan.job.within, _figures(plan, evidence, record)
    within_reach = analysis.design.permutations(0).n_splits * settings.fdr >= 1
    if within_reach and not figures["n_significant"]:
        figures["power"] = power_of(evidence, analysis.design.sizes)
    return PairResult(
        analysis.summary("pairs", figures, settings.recorded(), prepared.dropped),
        SavedTable.at(url),
        _hubs(analysis, plan, *record["hubs"]),
        pd.DataFrame(evidence.distribution()),
        analysis.gene_table(prepared.genes),
        partial(analysis.shown_values.of_ids, per_class=PLOTTED_SAMPLES),
    )


def _hubs(
    analysis: Analysis, plan: Plan, n_pairs: np.ndarray, n_reversed: np.ndarray
) -> pd.DataFrame:
    genes = plan.job.within.genes
    hub = are_hubs(n_pairs, count_partners(plan.blocks, len(genes)))
    table = analysis.shown_names(genes).assign(n_pairs=n_pairs, n_reversed=n_reversed, hub=hub)
    order = np.lexsort((genes, -n_pairs))[: np.count_nonzero(n_pairs)]
    return table.iloc[order].reset_index(drop=True)
