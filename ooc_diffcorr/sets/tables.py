"""The tables of the set test's result."""

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.sets.description import correlations, directions
from ooc_diffcorr.sets.modules import Modules
from ooc_diffcorr.sets.source import Source
from ooc_diffcorr.stats.multiple_testing import benjamini_hochberg

_NAMED_GENES = 5
_SHOWN_SETS, _SHOWN_GENES = 10, 20
_ROUNDING = 1 + 1e-12  # an adjusted p-value may land exactly on the level


def members(
    analysis: Analysis,
    prepared: Prepared,
    sets: dict[str, np.ndarray],
    shares: np.ndarray,
    modules: Modules | None,
) -> pd.DataFrame:
    """One row for each set and gene, those that carry most of a set's change first."""
    rows = prepared.genes[np.concatenate([np.empty(0, np.int64), *sets.values()])]
    names = np.repeat(np.array(list(sets), object), [len(genes) for genes in sets.values()])
    table = analysis.gene_table(rows).assign(share=shares)
    table.insert(0, "set", pd.Series(names, dtype=str))
    if modules is not None:
        table["eigengene_r"] = np.concatenate([np.empty(0), *modules.r])
    return table.sort_values("share", ascending=False, kind="stable")


def ranked(
    design: Design, sets: dict[str, np.ndarray], evidence: Arrays, members: pd.DataFrame, fdr: float
) -> pd.DataFrame:
    """Sets with equal p-values are ranked by how much more they change than random genes."""
    change, strengths = evidence["change"], evidence["strengths"]
    adjusted = benjamini_hochberg(evidence["pvalue"])
    expected = np.where(evidence["expected"] > 0, evidence["expected"], np.nan)
    distinct = members.drop_duplicates(["set", "symbol"])  # a gene may have several probes
    carriers = distinct.groupby("set").head(_NAMED_GENES).groupby("set")["symbol"].agg(", ".join)
    table = pd.DataFrame(
        {
            "set": pd.Series(list(sets), dtype=str),
            "n_genes": np.array([len(genes) for genes in sets.values()], np.int64),
            "statistic": np.sqrt(change),
            "pvalue": evidence["pvalue"],
            "fdr": adjusted,
            "significant": adjusted <= fdr * _ROUNDING,
            "change": pd.Series(directions(change, strengths, design), dtype=str),
            "relative_change": np.sqrt(change / expected),
            "competitive_pvalue": evidence["competitive_pvalue"],
            "top_genes": pd.Series(carriers.reindex(list(sets)).tolist(), dtype=str),
            **{f"strength_{name}": strengths[:, at] for at, name in enumerate(design.classes)},
            "n_permutations": evidence["n_permutations"].astype(np.int64),
        }
    )
    order = np.lexsort((-table["relative_change"], evidence["n_reached"], table["pvalue"]))
    return table.iloc[order].reset_index(drop=True)


def in_order_of(table: pd.DataFrame, members: pd.DataFrame) -> pd.DataFrame:
    places = pd.Index(table["set"]).get_indexer(members["set"])
    return members.iloc[np.argsort(places, kind="stable")].reset_index(drop=True)


def top_correlations(
    analysis: Analysis, prepared: Prepared, table: pd.DataFrame, members: pd.DataFrame
) -> pd.DataFrame:
    """For plots: each class's r between the genes that carry most of the top sets' changes."""
    columns = {"set": str, "class": str, "gene_a": str, "gene_b": str, "r": float}
    if table.empty:
        return pd.DataFrame(columns=list(columns)).astype(columns)
    shown = members[members["set"].isin(table["set"].head(_SHOWN_SETS))]
    ids, parts = analysis.data.genes[prepared.genes], []
    groups = shown.groupby("set").head(_SHOWN_GENES).groupby("set")["gene"]
    sets = {name: np.sort(ids.get_indexer(genes)) for name, genes in groups}
    label, items = "Correlating the top sets", [list(sets.values())]
    (found,) = analysis.runner.map(label, correlations, Source(prepared), items)
    for number, (name, genes) in enumerate(sets.items()):
        first, second = (ids[genes[side]] for side in np.triu_indices(len(genes), 1))
        for own, r in zip(analysis.design.classes, found[str(number)], strict=True):
            parts.append(
                pd.DataFrame(dict(zip(columns, (name, own, first, second, r), strict=True)))
            )
    return pd.concat(parts, ignore_index=True).astype(columns)
