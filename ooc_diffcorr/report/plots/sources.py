"""Chosen genes and their values, from the data or from a result."""

from collections.abc import Iterable

import pandas as pd

from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.report.contents import Contents, Results, part
from ooc_diffcorr.stats.methods import METHODS, Method


def chosen(genes: Iterable[str] | str, known: Iterable[str], where: str) -> list[str]:
    """The distinct names in `genes`, all of which must be known."""
    names = list(dict.fromkeys([genes] if isinstance(genes, str) else map(str, genes)))
    if not names:
        raise UserError("The list of genes is empty. Name some, or leave it out.")
    if len(unknown := pd.Index(names).difference(pd.Index(known))):
        raise UserError(f"Cannot plot {listing(unknown)}: not {where}.")
    return names


def analysed_values(
    source: MatrixSource | Results, genes: Iterable[str], by: str | None, keywords: SharedOptions
) -> tuple[pd.DataFrame, Method]:
    """Genes x (class, sample) as the tests see them, and the kind of correlation."""
    if isinstance(source, Result | Contents):
        pairs = part(source, PairResult)
        if by is not None or keywords:
            raise UserError("A result has its classes and options already. Pass only the genes.")
        where = "among the top pairs that a result keeps. Pass the data and `by` instead"
        names = chosen(genes, pairs.values.index, where)
        return pairs.values.loc[names], METHODS[pairs.summary["parameters"]["method"]]
    if by is None:
        raise UserError("Name the sample column that holds the classes, with `by`.")
    with open_analysis(source, Options.of(by, keywords)) as analysis:
        known = analysis.data.genes
        names = chosen(genes, known, f"in the data, whose ids look like {listing(known, 3)}")
        values = analysis.table_of(known.get_indexer(names))
    chosen(names, values.index, "testable (constant, hardly expressed, or with too many gaps)")
    return values, analysis.method


def by_class(values: pd.DataFrame) -> dict[str, pd.DataFrame]:
    labels = values.columns.get_level_values("class")
    return {name: values.loc[:, labels == name] for name in labels.unique()}
