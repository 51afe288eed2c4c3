"""The options of the enrichment test."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Literal, TypedDict

from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.types import PairList

QueryName = Literal["genes", "hubs", "modules", "coexpression"]


class EnrichOptions(TypedDict, total=False):
    of: Annotated[
        QueryName | Sequence[QueryName] | None,
        Option(
            "Which genes to test: the significant ones, the hubs, each community of pairs "
            "('modules'), or each module of the set test ('coexpression').",
            otherwise="genes and hubs if the result has them, else its co-expression modules",
            repeatable=True,
        ),
    ]
    symbols: Annotated[
        PairList | Mapping[str, str] | None,
        Option("Two columns: the result's gene ids, and the symbols in the sets.", metavar="FILE"),
    ]
    fdr: Annotated[
        float, Option("False discovery rate at which sets are significant.", 0.05, above=0, most=1)
    ]
    min_size: Annotated[int, Option("Leave out sets with fewer tested genes.", 3, least=1)]
    max_size: Annotated[int | None, Option("Leave out sets with more tested genes.", least=1)]
