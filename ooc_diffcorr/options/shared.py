"""The options that every analysis takes."""

from collections.abc import Mapping, Sequence
from typing import Annotated, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.reading import InputOptions
from ooc_diffcorr.options.types import ClusterSource, Location, PairList
from ooc_diffcorr.options.values import FormOptions, ValueOptions


class GroupOption(TypedDict, total=False):
    groups: Annotated[
        str | Sequence[str | int] | None,
        Option(
            "A class to compare. Differences are first minus second.",
            otherwise="all, sorted",
            repeatable=True,
            flag="--group",
            metavar="NAME",
        ),
    ]


class DesignOptions(GroupOption, total=False):
    bins: Annotated[
        int | None,
        Option(
            "Cut a numeric `by`, such as age, into this many classes of equal size.",
            least=2,
            most=100,
            metavar="N",
        ),
    ]
    where: Annotated[
        str | Sequence[str] | Mapping[str, object] | None,
        Option(
            "Keep only the samples with this value. Values of one column are alternatives. In "
            "Python, also a mapping from columns to values.",
            repeatable=True,
            metavar="COLUMN=VALUE",
        ),
    ]
    covariates: Annotated[
        str | Sequence[str] | None,
        Option(
            "A column to regress out within each class. 'factor(COLUMN)' reads numbers as "
            "categories.",
            repeatable=True,
            flag="--covariate",
            metavar="COLUMN",
        ),
    ]
    components: Annotated[int, Option("Also regress out this many principal components.", 0)]
    strata: Annotated[
        str | None,
        Option("Permute labels only within these batches or matched pairs.", metavar="COLUMN"),
    ]
    unit: Annotated[
        str | None,
        Option(
            "Permute whole donors, not their cells or repeats; 'none' takes every sample as "
            "independent.",
            otherwise="a column that names individuals and repeats within a class",
            metavar="COLUMN",
        ),
    ]


class GeneChoiceOptions(TypedDict, total=False):
    top_variable: Annotated[
        int | None,
        Option(
            "Keep only this many genes: the most variable, chosen blind to the labels.",
            least=2,
            metavar="N",
        ),
    ]
    # The symbols themselves reach cache keys through the data.
    symbols: Annotated[
        PairList | Mapping[str, str] | None,
        Option(
            "Two columns: the matrix's gene ids, and the symbols to show and to match lists by.",
            metavar="FILE",
            changes_numbers=False,
        ),
    ]


class SeedOption(TypedDict, total=False):
    seed: Annotated[int, Option("Seed of the random numbers.", 0)]


class CacheOption(TypedDict, total=False):
    cache: Annotated[
        Location | None,
        Option(
            "Where converted inputs and finished work are kept.",
            otherwise="./.ooc-diffcorr",
            metavar="DIR_OR_URL",
            changes_numbers=False,
        ),
    ]


class WorkersOption(TypedDict, total=False):
    workers: Annotated[
        int | None,
        Option(
            "Threads, or workers of a cluster.",
            otherwise="all cores",
            least=1,
            changes_numbers=False,
        ),
    ]


class EngineOptions(WorkersOption, CacheOption, total=False):
    memory: Annotated[
        str | int | None,
        Option(
            "Memory budget of a process, such as 2GB.",
            otherwise="half of what it may use, up to 8GB",
            metavar="SIZE",
            changes_numbers=False,
        ),
    ]
    cluster: Annotated[
        ClusterSource | None,
        Option(
            "A cluster's YAML file or a Dask scheduler's address; in Python, also a Client.",
            metavar="FILE_OR_ADDRESS",
            changes_numbers=False,
        ),
    ]
    block_size: Annotated[
        int | None,
        Option(
            "Genes along the side of a block.",
            otherwise="from the memory budget",
            least=1,
            most=8192,
            changes_numbers=False,
        ),
    ]
    progress: Annotated[bool, Option("Show a bar during long work.", True, changes_numbers=False)]


class SharedOptions(
    InputOptions,
    DesignOptions,
    GeneChoiceOptions,
    SeedOption,
    FormOptions,
    ValueOptions,
    EngineOptions,
    total=False,
):
    pass
