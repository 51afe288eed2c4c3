"""The pair test in the report."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from ooc_diffcorr.pairs.result import PLOTTED_PAIRS, PairResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import STOREY, ZHANG
from ooc_diffcorr.report.figures import HALF, MOST_PANELS, WIDE, Figures, separate, single
from ooc_diffcorr.report.labels import labelled, labels_of
from ooc_diffcorr.report.odd_class import odd_classes
from ooc_diffcorr.report.partners import strongest_partners
from ooc_diffcorr.report.plots.style import shortened
from ooc_diffcorr.report.scatter import scatter_data
from ooc_diffcorr.report.section import Card, GeneFacts, Section
from ooc_diffcorr.report.tables import Column, Table, ranked
from ooc_diffcorr.report.words import counted, series
from ooc_diffcorr.stats.methods import METHODS

_WORKBOOK_PAIRS, _MOST_R_COLUMNS = 100_000, 6
_D = Column(
    "statistic",
    "D",
    ".1f",
    "The difference between the two correlations, in standard errors. The further from 0, the "
    "surer the change.",
)
_Q = Column(
    "statistic",
    "Q",
    ".1f",
    "How far the classes' correlations lie apart: the sum of their squared distances from the "
    "mean, in standard errors. The larger, the surer the change.",
)
_ODD = Column(
    "differs_most", "Differs most", "text", "The class whose r lies furthest from the others' mean."
)
_QVALUE = Column(
    "qvalue",
    "q (theory)",
    "p",
    "Storey's q-value: the false discovery rate that theory gives for normal data. On real data it "
    "is often too small.",
)
_FDR = Column(
    "fdr",
    "FDR",
    "p",
    "The false discovery rate: the share of false pairs to expect in a list that ends with this "
    "one, found by shuffling the class labels. It decides what is significant.",
)


def _card(pairs: PairResult) -> Card:
    s = pairs.summary
    detail = f"of {s['n_pairs']:,}, at FDR {s['parameters']['fdr']:g}"
    return Card(s["n_significant"], "Significant gene pairs", detail)


def _top(pairs: PairResult) -> pd.DataFrame:
    """The pairs that the page shows. Of several classes, each names the one that differs."""
    top = pairs.top(PLOTTED_PAIRS)
    if len(pairs.classes) == 2:
        return top
    odd = odd_classes(top, pairs.classes)
    names = np.array(pairs.classes, object)[odd["odd"]]
    return top.assign(differs_most=names, its_r=odd["odd_r"], others_r=odd["others_r"])


def _headline(pairs: PairResult) -> str:
    count, top = pairs.summary["n_significant"], _top(pairs)
    best = _in_words(pairs, top.iloc[0])
    if not count:
        return (
            f"No pair of genes changes its correlation significantly. The top candidate is {best}."
        )
    found = "One pair of genes changes its" if count == 1 else f"{count:,} gene pairs change their"
    unchecked = "" if pairs.summary["parameters"]["permutations"] else ", going by theory alone"
    headline = f"{found} correlation{unchecked}. The strongest is {best}."
    if "differs_most" not in top or count == 1:
        return headline
    odd = top["differs_most"].head(count).value_counts()
    shares = series(f"{name} for {n:,}" for name, n in odd.items())
    return f"{headline} Among the top {odd.sum():,}, the class that differs most is {shares}."


def _in_words(pairs: PairResult, pair: pd.Series) -> str:
    genes = " with ".join(labelled(pairs, pair[["gene_a", "gene_b"]]))
    if "differs_most" not in pair:
        r = series(f"{pair[f'r_{name}']:.2f} in {name}" for name in pairs.classes)
        return f"{genes}, whose r is {r}"
    others = sorted(pair[f"r_{name}"] for name in pairs.classes if name != pair["differs_most"])
    return (
        f"{genes}, whose r is {pair['its_r']:.2f} in {pair['differs_most']}, and between "
        f"{others[0]:.2f} and {others[-1]:.2f} in the other classes"
    )


def _figures(pairs: PairResult) -> Figures:
    long_names = np.median([len(name) for name in labelled(pairs, pairs.values.index)]) > 12
    network = partial(plots.network, top=25 if long_names else 50)
    figures = {
        "distribution": single(plots.distribution, pairs, HALF, 4.2),
        "hubs": single(plots.hubs, pairs, HALF, 4.2),
        "network": single(network, pairs, WIDE, 5.6),
    }
    if (count := len(pairs.classes)) > MOST_PANELS:
        return figures
    return {**figures, "heatmaps": separate(plots.heatmaps, pairs, count, HALF, 4.8)}


def _tables(pairs: PairResult) -> dict[str, Table]:
    top = ranked(
        _top(pairs),
        pairs.summary["n_listed"],
        "pairs.parquet",
        Column("gene_a", "Gene A", "gene"),
        Column("gene_b", "Gene B", "gene"),
        *_correlation_columns(pairs.classes),
        _D if len(pairs.classes) == 2 else _Q,
        _QVALUE,
        *([_FDR] if pairs.summary["parameters"]["permutations"] else []),
        Column("significant", "Significant", "flag"),
        labels=labels_of(pairs.tested),
    )
    return {"top": top}


def _correlation_columns(classes: list[str]) -> list[Column]:
    each = [Column(f"r_{name}", f"r {shortened(name, 18)}", ".2f") for name in classes]
    if len(classes) == 2:
        change = (
            f"r in {classes[0]} minus r in {classes[1]}. “From” and “To” give its 95% interval, "
            "which does not allow for these being the top pairs."
        )
        return [
            *each,
            Column("change", "Change", ".2f", change),
            Column("change_low", "From", ".2f"),
            Column("change_high", "To", ".2f"),
        ]
    if len(classes) <= _MOST_R_COLUMNS:
        return [*each, _ODD]
    mean = "Their mean. Each class's own r is beside its plot, and in the table's download."
    return [_ODD, Column("its_r", "Its r", ".2f"), Column("others_r", "Others' r", ".2f", mean)]


def _sheets(pairs: PairResult) -> dict[str, pd.DataFrame]:
    sheets = {"pairs": pairs.top(_WORKBOOK_PAIRS), "hubs": pairs.hubs()}
    if pairs.summary["parameters"]["modules"]:
        sheets["modules"] = pairs.modules()
    return sheets


def _methods(pairs: PairResult) -> str:
    s, chosen = pairs.summary, pairs.summary["parameters"]
    statistic = "D" if len(pairs.classes) == 2 else "Q, a test of homogeneity"
    scope = " between the two matrices" if chosen.get("other") else ""
    tested = (
        f"For each of {counted(s['n_pairs'], 'gene pair')}{scope}, "
        f"{METHODS[chosen['method']].title} was "
        "computed within each class and compared after Fisher's z-transformation "
        f"(statistic {statistic}; {ZHANG})."
    )
    if not chosen["permutations"]:
        return (
            f"{tested} Pairs were called significant at q ≤ {chosen['fdr']:g} ({STOREY}), from "
            f"normal-theory p-values (π₀ = {s['pi0']:.3f})."
        )
    draws = f"{counted(chosen['permutations'], 'permutation')} of the class labels"
    if "n_permutations" in s:
        made = counted(s["n_permutations"], "permutation")
        draws = f"{made} of the class labels, drawn independently for each patch of a grid of pairs"
    return (
        f"{tested} The false discovery rate (FDR) was estimated from {draws}, and pairs with an "
        f"FDR of at most {chosen['fdr']:g} were called significant. Q-values from normal theory "
        f"({STOREY}) were computed for comparison."
    )


def _genes(pairs: PairResult) -> GeneFacts:
    sentences = dict.fromkeys(pairs.tested["gene"], "Tested, and in no significant pair.")
    for gene, best in _best_candidates(pairs):
        sentences[gene] += f" Its best candidate is number {best} in the table of pairs."
    counts = pairs.hubs().set_index("gene")
    if counts.empty:
        return GeneFacts(sentences)
    ranks = counts["n_pairs"].rank(method="min", ascending=False)
    for gene, count, rank in zip(counts.index, counts["n_pairs"], ranks, strict=True):
        sentences[gene] = (
            f"In {counted(count, 'significant pair')}: rank {rank:,.0f} by that count."
        )
    for gene in _hubs(pairs):
        sentences[gene] += " It is a hub."
    listed = counts[["n_pairs"]].rename(columns={"n_pairs": "n_significant_pairs"})
    return GeneFacts(sentences, listed, strongest_partners(pairs))


def _best_candidates(pairs: PairResult) -> Iterator[tuple[str, int]]:
    ends = pairs.top(PLOTTED_PAIRS)[["gene_a", "gene_b"]].to_numpy().ravel()
    for gene, place in zip(*np.unique(ends, return_index=True), strict=True):
        yield gene, place // 2 + 1


def _hubs(pairs: PairResult) -> list[str]:
    """Results of the first release do not say which genes stand out."""
    return list(pairs.hub_genes) if "hub" in pairs.hubs(0) else []


def _extras(pairs: PairResult) -> dict[str, object]:
    method = METHODS[pairs.summary["parameters"]["method"]].title
    return {
        "scatter": scatter_data(pairs),
        "method": method,
        "has_hubs": bool(_hubs(pairs)),
    }


SECTION = Section(
    title="Gene pairs",
    card=_card,
    headline=_headline,
    figures=_figures,
    tables=_tables,
    sheets=_sheets,
    methods=_methods,
    fineness=2,
    genes=_genes,
    extras=_extras,
)
