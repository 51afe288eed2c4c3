"""The options of `simulate`. Each model checks the range of its own."""

from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.reading import InputOptions
from ooc_diffcorr.options.shared import CacheOption
from ooc_diffcorr.options.types import MatrixSource

ModelName = Literal["demo", "clustering", "simu1", "simu2", "simu3"]


class ModelOptions(TypedDict, total=False):
    n_samples: Annotated[
        int, Option("Samples in each class.", otherwise="60 for demo, else the paper's")
    ]
    rho: Annotated[float, Option("clustering: correlation within a cluster.", otherwise="0.9")]
    n_clusters: Annotated[int, Option("clustering: number of clusters.", otherwise="3")]
    cluster_size: Annotated[int, Option("clustering: genes in a cluster.", otherwise="5")]
    effect: Annotated[
        float, Option("simu1: fall in correlation; simu2: rise in SD.", otherwise="0.02; 0.08")
    ]
    n_genes: Annotated[int, Option("simu1, simu2, simu3: number of genes.", otherwise="708")]
    n_changed: Annotated[int, Option("simu1, simu2: genes that change.", otherwise="100")]
    data: Annotated[
        MatrixSource, Option("simu3: the real matrix of log values to draw from.", metavar="FILE")
    ]


class SimulateOptions(ModelOptions, InputOptions, CacheOption, total=False):
    pass
