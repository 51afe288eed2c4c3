"""The public functions that analyse. A kind's code is imported only when it is called."""

from __future__ import annotations

from typing import TYPE_CHECKING, Literal, Unpack, overload

from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.kinds import KINDS
from ooc_diffcorr.options.checks import checked
from ooc_diffcorr.options.clustering import CompareClusteringsOptions
from ooc_diffcorr.options.describing import takes
from ooc_diffcorr.options.enrichment import EnrichOptions
from ooc_diffcorr.options.genes import RankGenesOptions
from ooc_diffcorr.options.pairs import RankPairsOptions
from ooc_diffcorr.options.run import RunOptions
from ooc_diffcorr.options.sets import RankSetsKeywords, RankSetsOptions
from ooc_diffcorr.options.types import GeneSets, MatrixSource
from ooc_diffcorr.report.contents import Contents
from ooc_diffcorr.workflow.requests import Request
from ooc_diffcorr.workflow.result import RunResult
from ooc_diffcorr.workflow.running import RunEstimate, analyse
from ooc_diffcorr.workflow.within import WithinResult

if TYPE_CHECKING:
    from ooc_diffcorr.clustering.result import ClusteringResult
    from ooc_diffcorr.enrichment.result import EnrichmentResult
    from ooc_diffcorr.genes.result import GeneResult
    from ooc_diffcorr.pairs.result import PairResult
    from ooc_diffcorr.sets.result import SetResult


@overload
def rank_sets(
    data: MatrixSource,
    by: str,
    sets: GeneSets | None = ...,
    *,
    within: None = ...,
    dry_run: Literal[False] = ...,
    **options: Unpack[RankSetsKeywords],
) -> SetResult: ...
@overload
def rank_sets(
    data: MatrixSource,
    by: str,
    sets: GeneSets | None = ...,
    *,
    within: str,
    dry_run: Literal[False] = ...,
    **options: Unpack[RankSetsKeywords],
) -> WithinResult[SetResult]: ...
@overload
def rank_sets(
    data: MatrixSource,
    by: str,
    sets: GeneSets | None = ...,
    *,
    within: str | None = ...,
    dry_run: Literal[True],
    **options: Unpack[RankSetsKeywords],
) -> Estimate: ...
@takes(RankSetsKeywords)
def rank_sets(
    data: MatrixSource,
    by: str,
    sets: GeneSets | None = None,
    *,
    within: str | None = None,
    dry_run: bool = False,
    **options: Unpack[RankSetsKeywords],
) -> SetResult | WithinResult[SetResult] | Estimate:
    """Test all genes together, and each gene set, for correlations that differ between classes."""
    request = Request.of(RankSetsOptions, by, {"sets": sets, **options})
    return analyse(KINDS["sets"], data, request, within, dry_run)


@overload
def rank_pairs(
    data: MatrixSource,
    by: str,
    *,
    within: None = ...,
    dry_run: Literal[False] = ...,
    **options: Unpack[RankPairsOptions],
) -> PairResult: ...
@overload
def rank_pairs(
    data: MatrixSource,
    by: str,
    *,
    within: str,
    dry_run: Literal[False] = ...,
    **options: Unpack[RankPairsOptions],
) -> WithinResult[PairResult]: ...
@overload
def rank_pairs(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = ...,
    dry_run: Literal[True],
    **options: Unpack[RankPairsOptions],
) -> Estimate: ...
@takes(RankPairsOptions)
def rank_pairs(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = None,
    dry_run: bool = False,
    **options: Unpack[RankPairsOptions],
) -> PairResult | WithinResult[PairResult] | Estimate:
    """Test every pair of genes for a correlation that differs between classes."""
    request = Request.of(RankPairsOptions, by, options)
    return analyse(KINDS["pairs"], data, request, within, dry_run)


@overload
def rank_genes(
    data: MatrixSource,
    by: str,
    *,
    within: None = ...,
    dry_run: Literal[False] = ...,
    **options: Unpack[RankGenesOptions],
) -> GeneResult: ...
@overload
def rank_genes(
    data: MatrixSource,
    by: str,
    *,
    within: str,
    dry_run: Literal[False] = ...,
    **options: Unpack[RankGenesOptions],
) -> WithinResult[GeneResult]: ...
@overload
def rank_genes(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = ...,
    dry_run: Literal[True],
    **options: Unpack[RankGenesOptions],
) -> Estimate: ...
@takes(RankGenesOptions)
def rank_genes(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = None,
    dry_run: bool = False,
    **options: Unpack[RankGenesOptions],
) -> GeneResult | WithinResult[GeneResult] | Estimate:
    """Test every gene for associations with the other genes that differ between two classes."""
    request = Request.of(RankGenesOptions, by, options)
    return analyse(KINDS["genes"], data, request, within, dry_run)


@overload
def compare_clusterings(
    data: MatrixSource,
    by: str,
    *,
    within: None = ...,
    dry_run: Literal[False] = ...,
    **options: Unpack[CompareClusteringsOptions],
) -> ClusteringResult: ...
@overload
def compare_clusterings(
    data: MatrixSource,
    by: str,
    *,
    within: str,
    dry_run: Literal[False] = ...,
    **options: Unpack[CompareClusteringsOptions],
) -> WithinResult[ClusteringResult]: ...
@overload
def compare_clusterings(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = ...,
    dry_run: Literal[True],
    **options: Unpack[CompareClusteringsOptions],
) -> Estimate: ...
@takes(CompareClusteringsOptions)
def compare_clusterings(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = None,
    dry_run: bool = False,
    **options: Unpack[CompareClusteringsOptions],
) -> ClusteringResult | WithinResult[ClusteringResult] | Estimate:
    """Cluster genes on 1 - |r| in all samples pooled and in each class, and test the difference."""
    request = Request.of(CompareClusteringsOptions, by, options)
    return analyse(KINDS["clustering"], data, request, within, dry_run)


@overload
def run(
    data: MatrixSource,
    by: str,
    *,
    within: None = ...,
    dry_run: Literal[False] = ...,
    **options: Unpack[RunOptions],
) -> RunResult: ...
@overload
def run(
    data: MatrixSource,
    by: str,
    *,
    within: str,
    dry_run: Literal[False] = ...,
    **options: Unpack[RunOptions],
) -> WithinResult[RunResult]: ...
@overload
def run(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = ...,
    dry_run: Literal[True],
    **options: Unpack[RunOptions],
) -> RunEstimate: ...
@takes(RunOptions)
def run(
    data: MatrixSource,
    by: str,
    *,
    within: str | None = None,
    dry_run: bool = False,
    **options: Unpack[RunOptions],
) -> RunResult | WithinResult[RunResult] | RunEstimate:
    """Run every test on one reading of the input. The result's `.write(dir)` adds a report."""
    request = Request.of(RunOptions, by, options)
    return analyse(None, data, request, within, dry_run)


@takes(EnrichOptions)
def enrich(
    result: Result | Contents, gene_sets: GeneSets, **options: Unpack[EnrichOptions]
) -> EnrichmentResult:
    """Test gene sets for over-representation, with the genes that were tested as background.

    `result` comes from `rank_sets`, `rank_genes`, `rank_pairs` or `run`. `gene_sets` is a GMT
    file, several, or a mapping from names to ids.
    """
    from ooc_diffcorr.enrichment.entry import find_enriched

    chosen = checked(EnrichOptions, options)
    return find_enriched(Contents.of(result).parts.values(), gene_sets, **chosen)
