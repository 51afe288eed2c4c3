"""`rank_pairs`: the test on every gene pair."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.analysis.context import Analysis, open_analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.options import Options, check_choice, check_count, check_number
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.pairs import tasks
from ooc_diffcorr.pairs.plan import Plan, estimate, make_plan
from ooc_diffcorr.pairs.ranking import rank
from ooc_diffcorr.pairs.reducer import Counts, Evidence, add_histograms
from ooc_diffcorr.pairs.result import PLOTTED_SAMPLES, PairResult
from ooc_diffcorr.pairs.scope import Scope
from ooc_diffcorr.pairs.table import TableWriter
from ooc_diffcorr.pairs.top_pvalues import permutation_pvalues
from ooc_diffcorr.stats.histogram import bin_of, lower_edge

_TABLES = "pairs-tables"


@dataclass
class PairSettings:
    """The keywords of `rank_pairs` that are not shared with other analyses."""

    null: str | None = None
    fdr: float = 0.05
    top: int = 1000
    permutations: int | None = None
    pair_permutations: int = 0
    modules: bool = False
    genes: Any = None
    against: Any = None
    pairs: Any = None

    def settle(self, options: Options) -> None:
        """Check the values, and fill in the defaults that depend on others."""
        self.null = self.null or ("normal" if options.as_published else "permutation")
        check_choice("null", self.null, ("permutation", "normal"))
        check_number("fdr", self.fdr, 0, 1, above=True)
        check_count("top", self.top, 1)
        self.top = self.top or PairSettings.top
        check_count("permutations", self.permutations, 1)
        check_count("pair_permutations", self.pair_permutations, 0)
        if self.null == "permutation":
            self.permutations = self.permutations or math.ceil(round(2.5 / self.fdr, 9))
        elif options.strata or options.unit:
            raise UserError(
                "`strata` and `unit` are rules for permuting, but the normal null permutes nothing "
                "and takes every sample as independent. Use `null='permutation'`."
            )
        else:
            self.permutations = None


@overload
def rank_pairs(
    data: Any, by: str, *, dry_run: Literal[False] = ..., **keywords: Any
) -> PairResult: ...
@overload
def rank_pairs(data: Any, by: str, *, dry_run: Literal[True], **keywords: Any) -> Estimate: ...
def rank_pairs(
    data: Any, by: str, *, dry_run: bool = False, **keywords: Any
) -> PairResult | Estimate:
    """Test every pair of genes for a correlation that differs between classes.

    `data` is anything that `read` takes, and `by` names the sample column with the classes.

    null: "permutation" (the default) or "normal", the paper's form.
    fdr: the false discovery rate at which pairs are significant; 0.05.
    top: list at least this many pairs; 1,000.
    permutations: of the labels, for the permutation null; 2.5 / fdr.
    pair_permutations: also give each top pair a p-value from this many permutations.
    modules: also find communities among the significant pairs, as `.modules()` does.
    genes, against, pairs: test only the pairs within a list of genes, between it and another
        list or "all", or in a list of pairs. Each is a file or an iterable.
    dry_run: return an estimate of the work instead of doing it.

    Other keywords (samples, groups, method, covariates, strata, unit, seed, memory, cache...)
    are the shared options of docs/reference.md.
    """
    own = {name: keywords.pop(name) for name in PairSettings.__annotations__ if name in keywords}
    settings, options = PairSettings(**own), Options.of(by, keywords)
    settings.settle(options)
    with open_analysis(data, options) as analysis:
        if dry_run:
            plan = _plan(analysis, settings, dry_run=True)
            return estimate(analysis, plan, settings.permutations or 0)
        return compare_pairs(analysis, settings)


def _plan(analysis: Analysis, settings: PairSettings, dry_run: bool = False) -> Plan:
    scope = Scope.of(analysis, settings.genes, settings.against, settings.pairs)
    if settings.permutations:
        _warn_of_few_permutations(analysis, settings.permutations, settings.fdr)
    return make_plan(
        analysis, scope, bool(settings.permutations or settings.pair_permutations), dry_run
    )


def _warn_of_few_permutations(analysis: Analysis, count: int, level: float) -> None:
    scheme = analysis.design.permutations(analysis.options.seed)
    if scheme.n_equivalent / scheme.n_distinct > level:
        analysis.warn(
            f"The design allows only {scheme.n_distinct / scheme.n_equivalent:,.0f} distinct "
            f"splits of the samples, too few to show an FDR of {level:g}. The ranking still "
            "holds; significance needs more samples or units."
        )
    elif count * level < 1:
        analysis.warn(
            f"With {count:,} permutations, no fewer than {math.ceil(1 / (count * level)):,} pairs "
            f"can be significant together at FDR {level:g}. Leave the option out for the default."
        )


def compare_pairs(analysis: Analysis, settings: PairSettings) -> PairResult:
    """Run the test within an open analysis, with settled settings."""
    plan, runner = _plan(analysis, settings), analysis.runner
    n_permutations = settings.permutations or 0
    observed: Counts | None = None
    if plan.blocks:
        observed = runner.reduce("Testing pairs", tasks.observe, plan.job, plan.blocks)
    if observed is None or not observed.histogram[1:].any():
        raise UserError(
            "No pair can be tested: a pair needs two genes that vary on at least 4 shared "
            "samples of each class. Check the gene lists, or fill gaps with `impute='knn'`."
        )
    permuted = np.zeros(1, np.int64)
    if batches := plan.batches(n_permutations):
        permuted = runner.reduce(
            "Permuting labels", tasks.permute, plan.job, batches, add_histograms
        )
    evidence = Evidence(plan.job.statistic, observed, permuted, n_permutations, settings.fdr)
    url, record = _ranked_table(analysis, plan, evidence, settings)
    result = _result(analysis, plan, evidence, settings, url, record)
    if settings.modules:
        result.modules()
    return result


def _ranked_table(
    analysis: Analysis, plan: Plan, evidence: Evidence, settings: PairSettings
) -> tuple[str, Arrays]:
    """The cached Parquet file, and the counts made while writing it."""
    job, cache, runner = plan.job, analysis.cache, analysis.runner
    names = analysis.data.genes[job.within.genes].tolist()
    views = [view and view.digest for view in (job.within, job.plain, job.exchangeable)]
    blocks = plan.blocks + (plan.permuted_blocks if settings.permutations else [])
    scope = [[b.left.start, b.right.start, b.listed] for b in blocks]
    choices = [settings.fdr, settings.top, settings.permutations, settings.pair_permutations]
    key = content_key(
        views,
        scope,
        job.observed_key(plan.blocks[0]),
        job.permutations.identity,
        job.within.genes,
        names,
        analysis.design.classes,
        choices,
    )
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
    focus = {name: getattr(settings, name) is not None for name in ("genes", "against", "pairs")}
    parameters = {name: value for name, value in vars(settings).items() if name not in focus}
    parameters["focus"] = [name for name, given in focus.items() if given]
    summary = analysis.summary(
        "pairs", _figures(plan, evidence, record), parameters, prepared.dropped
    )
    tested = pd.DataFrame({"gene": genes, "symbol": analysis.data.symbols[prepared.genes]})
    distribution = pd.DataFrame(evidence.distribution())
    return PairResult(summary, url, hubs, distribution, tested, partial(_values, analysis))


def _values(analysis: Analysis, genes: list[str]) -> pd.DataFrame:
    return analysis.values(analysis.data.genes.get_indexer(genes), PLOTTED_SAMPLES)
