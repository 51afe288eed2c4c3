"""From the evidence of all pairs to the ranked table, and the result around it."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.pairs.plan import Plan
from ooc_diffcorr.pairs.ranking import rank
from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.pairs.result import PLOTTED_SAMPLES, PairResult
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
    if settings.modules:
        result.modules()
    return result


def _ranked_table(
    analysis: Analysis, plan: Plan, evidence: Evidence, settings: PairSettings
) -> tuple[str, Arrays]:
    """The cached Parquet file, and the counts made while writing it."""
    job, cache, runner = plan.job, analysis.cache, analysis.runner
    names = analysis.data.genes[job.within.genes].tolist()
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
        record = writer.write(url, bar.update)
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
    prepared, (n_pairs, n_reversed) = plan.job.within, record["hubs"]
    order = np.lexsort((prepared.genes, -n_pairs))[: np.count_nonzero(n_pairs)]
    genes = analysis.data.genes[prepared.genes]
    hubs = pd.DataFrame(
        {"gene": genes[order], "n_pairs": n_pairs[order], "n_reversed": n_reversed[order]}
    )
    parameters = settings.recorded()
    summary = analysis.summary(
        "pairs", _figures(plan, evidence, record), parameters, prepared.dropped
    )
    tested = analysis.gene_table(prepared.genes)
    distribution = pd.DataFrame(evidence.distribution())
    return PairResult(summary, url, hubs, distribution, tested, partial(_values, analysis))


def _values(analysis: Analysis, genes: list[str]) -> pd.DataFrame:
    return analysis.table_of(analysis.data.genes.get_indexer(genes), PLOTTED_SAMPLES)
