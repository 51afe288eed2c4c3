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
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import GeneSets

StepName = Literal["pairs", "genes", "clustering"]


class StepOptions(PairOptionsOfRun, GeneOptionsOfRun, ClusteringOptionsOfRun, total=False):
    # These would clash under their own names.
    fdr_permutations: FdrPermutations
    gene_permutations: GenePermutations
    clustering_genes: ClusteredGenes
    clustering_null: ClusteringNull
    clustering_permutations: ClusteringDraws

    sets: Annotated[
        GeneSets | None,
        Option("Also test the gene sets of this GMT file.", repeatable=True, metavar="FILE"),
    ]
    skip: Annotated[
        StepName | Sequence[StepName] | None, Option("Leave out a step.", repeatable=True)
    ]


class RunOptions(StepOptions, SharedOptions, total=False):
    pass
