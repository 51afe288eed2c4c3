"""The options that say how an input is read."""

from collections.abc import Iterable
from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.types import SheetSource


class ReadOptions(TypedDict, total=False):
    layer: Annotated[
        str | None,
        Option(
            "Layer of AnnData or loom ('X', or 'raw' for raw.X), sheet of a workbook, or column of "
            "per-sample files.",
            otherwise="the counts, if there are any",
            metavar="NAME",
        ),
    ]
    orientation: Annotated[
        Literal["genes-in-rows", "samples-in-rows"] | None,
        Option("Which way the input lies.", otherwise="found by matching sample ids"),
    ]
    duplicates: Annotated[
        Literal["keep", "mean", "sum", "max-mean"],
        Option("Repeated gene ids: keep each row under a distinct id, or collapse them.", "keep"),
    ]
    decimal: Annotated[
        Literal[".", ","] | None,
        Option("Decimal mark of a text file.", otherwise="found from the numbers"),
    ]
    gene_ids: Annotated[
        Iterable[str | int] | None,
        Option("The ids of a bare array's genes.", python_only=True, changes_numbers=False),
    ]
    sample_ids: Annotated[
        Iterable[str | int] | None,
        Option("The ids of a bare array's samples.", python_only=True, changes_numbers=False),
    ]


class ConvertOptions(ReadOptions, total=False):
    # An analysis decides this from its transform.
    prefer_counts: Annotated[
        bool,
        Option(
            "Without `layer`, read the counts of AnnData or loom if its X is normalised.",
            True,
            python_only=True,
        ),
    ]


class SheetOption(TypedDict, total=False):
    # What the sheet decides reaches cache keys through the design.
    samples: Annotated[
        SheetSource | None,
        Option(
            "Sample sheet (CSV, TSV, xlsx or CLS), if the input carries no sample table.",
            metavar="FILE",
            changes_numbers=False,
        ),
    ]


class InputOptions(SheetOption, ReadOptions, total=False):
    pass
