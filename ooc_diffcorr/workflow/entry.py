"""`run`: pairs, genes and clustering on one reading of the input, and one cluster."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, Literal, overload

from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.clustering.entry import compare_clusterings
from ooc_diffcorr.clustering.settings import MAX_GENES, MIN_GENES
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.cache import Cache
from ooc_diffcorr.engine.memory import parse_memory
from ooc_diffcorr.enrichment.entry import enrich
from ooc_diffcorr.enrichment.gene_sets import read_gene_sets
from ooc_diffcorr.errors import DesignWarning, NotApplicableError, UserError
from ooc_diffcorr.genes.entry import rank_genes
from ooc_diffcorr.genes.plan import make_plan
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import make_design
from ooc_diffcorr.pairs.entry import rank_pairs
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.workflow.result import RunResult
from ooc_diffcorr.workflow.settings import Step, split_keywords

_FUNCTIONS: dict[str, Any] = {
    "pairs": rank_pairs,
    "genes": rank_genes,
    "clustering": compare_clusterings,
}


@dataclass(frozen=True, repr=False)
class RunEstimate:
    """The plans of a run that has not been made."""

    steps: dict[str, Estimate]
    notes: list[str]

    def __repr__(self) -> str:
        return "\n".join([*map(repr, self.steps.values()), *self.notes])


@overload
def run(data: Any, by: str, *, dry_run: Literal[False] = ..., **keywords: Any) -> RunResult: ...
@overload
def run(data: Any, by: str, *, dry_run: Literal[True], **keywords: Any) -> RunEstimate: ...
def run(
    data: Any,
    by: str,
    *,
    dry_run: bool = False,
    sets: Any = None,
    skip: str | Sequence[str] = (),
    **keywords: Any,
) -> RunResult | RunEstimate:
    """Rank pairs and genes, find modules, and compare clusterings. `.write(dir)` adds a report.

    `data` is anything that `read` takes, and `by` names the sample column with the classes.

    fdr_permutations, gene_permutations, clustering_permutations: each step's `permutations`.
    null, clustering_null: the `null` of the pair test, and of the clustering.
    clustering_genes: cluster these genes, and not those of the top pairs.
    sets: also test these gene sets, given as for `enrich`.
    skip: any of "pairs", "genes" and "clustering".
    dry_run: return an estimate of the work instead of doing it.

    Also takes the shared options; fdr, top and pair_permutations of `rank_pairs`; score, trim,
    pfer, early_stop, subgroups and trim_curve of `rank_genes`; and top_pairs, k and algorithms
    of `compare_clusterings`.
    """
    options, steps = split_keywords(by, keywords, skip)
    gene_sets = read_gene_sets(sets) if sets else None
    dataset = read(data, options.samples, cache=options.cache, **options.reading)
    notes = _drop_inapplicable(dataset, options, steps)
    with _one_cluster(dataset, options) as cluster:
        shared = replace(options, samples=None, reading={}, cluster=cluster)
        _check_later_steps(dataset, shared, steps)
        if dry_run:
            return _estimate(dataset, shared, steps, notes)
        result = RunResult(notes=notes)
        for kind, step in steps.items():
            with _optional(kind, result):
                setattr(result, kind, _call(kind, dataset, shared, step))
                result.parts[kind].summary["parameters"] |= options.reading
    if gene_sets:
        with _optional("enrichment", result):
            result.enrichment = enrich(result, gene_sets)
    return result


def _call(kind: str, data: Dataset, options: Options, step: Step, **more: Any) -> Any:
    shared = {name: value for name, value in vars(options).items() if name != "reading"}
    return _FUNCTIONS[kind](data, **shared, **step.keywords, **more)


def _drop_inapplicable(data: Dataset, options: Options, steps: dict[str, Step]) -> list[str]:
    design = make_design(
        data.samples, options.by, options.groups, options.covariates, options.strata, options.unit
    )
    if len(design.classes) == 2 or "genes" not in steps or len(steps) == 1:
        return []
    del steps["genes"]
    return [
        f"The gene test was skipped: it compares two classes, and there are "
        f"{len(design.classes)}. Choose two with --group to include it."
    ]


@contextmanager
def _one_cluster(data: Dataset, options: Options) -> Iterator[Any]:
    """The client that every step is given, or None for threads."""
    needed = [data.store.url, Cache.at(options.cache).url]
    memory = parse_memory(options.memory)
    with open_backend(options.cluster, options.workers, memory, needed) as backend:
        yield getattr(backend, "client", None)


def _check_later_steps(data: Dataset, options: Options, steps: dict[str, Step]) -> None:
    """Find now the mistakes that would otherwise show only after hours on the pairs."""
    with open_analysis(data, options) as analysis, warnings.catch_warnings():
        warnings.simplefilter("ignore", DesignWarning)  # each step gives its own
        if "genes" in steps:
            make_plan(analysis, steps["genes"].settings, dry_run=True)
        if "clustering" in steps:
            settings = steps["clustering"].settings
            if settings.top_pairs:
                settings.ks_for(2 * settings.top_pairs)
                return
            count = len(analysis.find_genes(settings.genes, "clustering_genes"))
            if not MIN_GENES <= count <= MAX_GENES:
                raise UserError(
                    f"`clustering_genes` names {count:,} genes of the matrix. Give between "
                    f"{MIN_GENES} and {MAX_GENES}."
                )
            settings.ks_for(count)


@contextmanager
def _optional(kind: str, result: RunResult) -> Iterator[None]:
    """Clustering and enrichment depend on what is found, so they may turn out not to apply."""
    try:
        yield
    except NotApplicableError as error:
        if not result.parts:
            raise
        result.notes.append(f"The {kind} was skipped. {error}")


def _estimate(
    data: Dataset, options: Options, steps: dict[str, Step], notes: list[str]
) -> RunEstimate:
    plans = {
        kind: _call(kind, data, options, step, dry_run=True)
        for kind, step in steps.items()
        if kind != "clustering"
    }
    if "clustering" in steps:
        settings = steps["clustering"].settings
        cost = "as dear as a permutation of all pairs" if settings.reselects else "on a few genes"
        notes = [f"Clustering adds {settings.permutations:,} draws, each {cost}.", *notes]
    return RunEstimate(plans, notes)
