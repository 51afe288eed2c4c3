"""The options of `run`. Each goes to the steps that declare the very same `Option`."""

from collections.abc import Sequence
from typing import Annotated, Literal

from ooc_diffcorr.options.clustering import (
    ClusteredGenes,
    ClusteringDraws,
    ClusteringNull,
    ClusteringOptionsOfRun,
)
from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.genes import GeneOptionsOfRun, GenePermutations
from ooc_diffcorr.options.pairs import FdrPermutations, PairOptionsOfRun
from ooc_diffcorr.options.sets import SetOptionsOfRun, SetPermutations
from ooc_diffcorr.options.shared import SharedOptions

StepName = Literal["sets", "pairs", "genes", "clustering"]


class StepOptions(
    SetOptionsOfRun, PairOptionsOfRun, GeneOptionsOfRun, ClusteringOptionsOfRun, total=False
):
    # These would clash under their own names.
    set_permutations: SetPermutations
    fdr_permutations: FdrPermutations
    gene_permutations: GenePermutations
    clustering_genes: ClusteredGenes
    clustering_null: ClusteringNull
    clustering_permutations: ClusteringDraws

    skip: Annotated[
        StepName | Sequence[StepName] | None, Option("Leave out a step.", repeatable=True)
    ]


class RunOptions(StepOptions, SharedOptions, total=False):
    pass
