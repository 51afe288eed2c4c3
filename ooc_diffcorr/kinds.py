"""The kinds of analysis. Commands, `run`, `read_result` and the report all go by this table.

Classes are named here, not imported, so that `--help` never waits for pandas or numba.
"""

import pkgutil
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from ooc_diffcorr.options.clustering import ClusteringOptions
from ooc_diffcorr.options.enrichment import EnrichOptions
from ooc_diffcorr.options.genes import GeneOptions
from ooc_diffcorr.options.pairs import PairOptions
from ooc_diffcorr.options.sets import SetOptions

if TYPE_CHECKING:
    from ooc_diffcorr.analysis.results import Result
    from ooc_diffcorr.analysis.step import Step


@dataclass(frozen=True)
class Kind:
    # Also of its package, its command, its folder in a run, and its section in the report.
    name: str
    noun: str
    purpose: str
    options: type  # its own, beside the shared ones
    function: str  # the public one
    result_class: str  # in the package's `result` module
    reads_data: bool = True  # if so, the package's `entry` module has its `STEP`

    @property
    def result(self) -> "type[Result]":
        found: type[Result] = self._load(f"result:{self.result_class}")
        return found

    @property
    def step(self) -> "Step[Any, Any]":
        found: Step[Any, Any] = self._load("entry:STEP")
        return found

    def _load(self, place: str) -> Any:
        return pkgutil.resolve_name(f"ooc_diffcorr.{self.name}.{place}")


_ALL = (
    Kind(
        "sets",
        "set test",
        "Test whether correlations differ overall, and within gene sets or modules.",
        SetOptions,
        "rank_sets",
        "SetResult",
    ),
    Kind(
        "pairs",
        "pair test",
        "Rank gene pairs by how much their correlation differs between classes.",
        PairOptions,
        "rank_pairs",
        "PairResult",
    ),
    Kind(
        "genes",
        "gene test",
        "Rank genes by how much their associations with all others differ between two classes.",
        GeneOptions,
        "rank_genes",
        "GeneResult",
    ),
    Kind(
        "clustering",
        "clustering",
        "Compare how genes cluster in all samples pooled and within each class.",
        ClusteringOptions,
        "compare_clusterings",
        "ClusteringResult",
    ),
    Kind(
        "enrichment",
        "enrichment",
        "Find the gene sets that are over-represented in a result of sets, genes, pairs or run.",
        EnrichOptions,
        "enrich",
        "EnrichmentResult",
        reads_data=False,
    ),
)
# In the order in which `run` computes them and the report shows them.
KINDS = {kind.name: kind for kind in _ALL}
STEPS = {kind.name: kind for kind in _ALL if kind.reads_data}
