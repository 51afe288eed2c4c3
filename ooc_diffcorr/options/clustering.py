"""The options of the clustering comparison."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import GeneList, PairList

MAX_GENES = 500
AlgorithmName = Literal["hierarchical", "kmeans", "pam"]
NullName = Literal["permutation", "bootstrap"]

ClusteredGenes = Annotated[
    GeneList | None,
    Option(f"Cluster these genes, up to {MAX_GENES}, not the top pairs'.", metavar="FILE"),
]
ClusteringNull = Annotated[
    NullName | None,
    Option(
        "The clustering's null. 'permutation' picks the top pairs again in each shuffle.",
        otherwise="permutation; for a gene list without strata or units, the paper's bootstrap",
    ),
]
ClusteringDraws = Annotated[
    int | None,
    Option(
        "Draws of the clustering's null.",
        otherwise="with top pairs, up to 199, until the answer is plain; else 1,000",
        least=1,
        most=100_000,
    ),
]


class ClusteringOptionsOfRun(TypedDict, total=False):
    """Those that `run` takes under the same names."""

    top_pairs: Annotated[
        int | None,
        Option(
            "Cluster the genes of this many top pairs.",
            otherwise="10",
            least=2,
            most=MAX_GENES // 2,
        ),
    ]
    k: Annotated[
        int | Iterable[int] | None,
        Option(
            "A number of clusters.",
            otherwise="2 to 10",
            least=2,
            most=MAX_GENES - 1,
            repeatable=True,
        ),
    ]
    algorithms: Annotated[
        AlgorithmName | Sequence[AlgorithmName] | None,
        Option("A clustering algorithm.", otherwise="all", repeatable=True, flag="--algorithm"),
    ]


class ClusteringOptions(ClusteringOptionsOfRun, total=False):
    genes: ClusteredGenes
    null: ClusteringNull
    permutations: ClusteringDraws
    true_clusters: Annotated[
        PairList | Mapping[str, object] | None,
        Option("Genes and their known clusters, which adds index 1.", metavar="FILE"),
    ]


class CompareClusteringsOptions(ClusteringOptions, SharedOptions, total=False):
    pass
