"""Chosen genes and their values, from the data or from a result."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import open_analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.options.shared import SharedOptions
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.pairs.result import PairResult
from ooc_diffcorr.report.contents import Contents, Results, part
from ooc_diffcorr.report.labels import genes_of, labels_of
from ooc_diffcorr.stats.methods import METHODS, Method


def chosen(genes: Iterable[str] | str, known: pd.DataFrame, where: str) -> list[str]:
    """The distinct ids of `genes`, each of which must be a `gene` or a `symbol` in `known`."""
    names = list(dict.fromkeys([genes] if isinstance(genes, str) else map(str, genes)))
    if not names:
        raise UserError("The list of genes is empty. Name some, or leave it out.")
    named = known[known["gene"].isin(names) | known["symbol"].isin(names)]
    ids = named.groupby("symbol")["gene"].agg(list).to_dict()
    ids |= {gene: [gene] for gene in named["gene"]}
    if unknown := [name for name in names if name not in ids]:
        raise UserError(f"Cannot plot {listing(unknown)}: not {where}.")
    return list(dict.fromkeys(gene for name in names for gene in ids[name]))


def among(result: Result, ids: pd.Index) -> pd.DataFrame:
    """The `gene` and `symbol` of some of a result's genes."""
    symbols = genes_of(result).set_index("gene")["symbol"].to_dict()
    return pd.DataFrame({"gene": ids, "symbol": [symbols.get(gene, gene) for gene in ids]})


def analysed_values(
    source: MatrixSource | Results, genes: Iterable[str], by: str | None, keywords: SharedOptions
) -> tuple[pd.DataFrame, Method]:
    """Genes x (class, sample) as the tests see them, by label, and the kind of correlation."""
    if isinstance(source, Result | Contents):
        pairs = part(source, PairResult)
        if by is not None or keywords:
            raise UserError("A result has its classes and options already. Pass only the genes.")
        where = "among the top pairs that a result keeps. Pass the data and `by` instead"
        names = chosen(genes, among(pairs, pairs.values.index), where)
        values = pairs.values.loc[names].rename(labels_of(pairs.tested))
        return values, METHODS[pairs.summary["parameters"]["method"]]
    if by is None:
        raise UserError("Name the sample column that holds the classes, with `by`.")
    with open_analysis(source, Options.of(by, keywords)) as analysis:
        ids = analysis.data.genes
        known = analysis.gene_table(np.arange(len(ids)))
        names = chosen(genes, known, f"in the data, whose ids look like {listing(ids, 3)}")
        values = analysis.table_of(ids.get_indexer(names))
    testable = known[known["gene"].isin(values.index)]
    chosen(names, testable, "testable (constant, hardly expressed, or with too many gaps)")
    return values.rename(labels_of(known)), analysis.method


def listed_pair(source: MatrixSource | Results, genes: list[str]) -> pd.Series | None:
    """The row of two genes in a result's table, whose r is from all samples, as tested."""
    if not isinstance(source, Result | Contents):
        return None
    pairs = part(source, PairResult)
    ids = chosen(genes, among(pairs, pairs.values.index), "among the top pairs")
    rows = pairs.involving(ids[:1])
    rows = rows[rows["gene_a"].isin(ids) & rows["gene_b"].isin(ids)]
    return rows.iloc[0] if len(rows) else None


def by_class(values: pd.DataFrame) -> dict[str, pd.DataFrame]:
    labels = values.columns.get_level_values("class")
    return {name: values.loc[:, labels == name] for name in labels.unique()}
