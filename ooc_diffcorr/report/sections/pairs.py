"""The pair test in the report."""

from functools import partial

import pandas as pd
from matplotlib.figure import Figure

from ooc_diffcorr.pairs.result import PLOTTED_PAIRS, PairResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import ZHANG
from ooc_diffcorr.report.figures import MOST_PANELS, WIDE, panels, single
from ooc_diffcorr.report.plots import style
from ooc_diffcorr.report.scatter import scatter_data
from ooc_diffcorr.report.section import Card, Section
from ooc_diffcorr.report.tables import Column, Table, ranked
from ooc_diffcorr.report.words import counted, series
from ooc_diffcorr.stats.methods import METHODS

_WORKBOOK_PAIRS, _MOST_R_COLUMNS = 100_000, 8


def _card(pairs: PairResult) -> Card:
    s = pairs.summary
    detail = f"of {s['n_pairs']:,}, at FDR {s['parameters']['fdr']:g}"
    return Card(s["n_significant"], "Significant gene pairs", detail)


def _headline(pairs: PairResult) -> str:
    count, top = pairs.summary["n_significant"], pairs.top(1).iloc[0]
    r = series(f"{top[f'r_{name}']:.2f} in {name}" for name in pairs.classes)
    best = f"{top['gene_a']} with {top['gene_b']}, whose r is {r}."
    if not count:
        return (
            f"No pair of genes changes its correlation significantly. The top candidate is {best}"
        )
    found = "One pair of genes changes its" if count == 1 else f"{count:,} gene pairs change their"
    unchecked = "" if pairs.summary["parameters"]["permutations"] else ", by the paper's q-value"
    return f"{found} correlation{unchecked}. The strongest is {best}"


def _figures(pairs: PairResult) -> dict[str, Figure]:
    long_names = pairs.values.index.str.len().to_series().median() > 12
    network = partial(plots.network, top=30 if long_names else 60)
    figures = {
        "distribution": single(plots.distribution, pairs, WIDE, 4.2),
        "hubs": single(plots.hubs, pairs, 9.3, 4),
        "network": single(network, pairs, WIDE, 6.2),
    }
    if (count := len(pairs.classes)) <= MOST_PANELS:
        figures["heatmaps"], axes = panels(count, 2, 5.3)
        plots.heatmaps(pairs, axes=axes)
    return figures


def _tables(pairs: PairResult) -> dict[str, Table]:
    shuffled = pairs.summary["parameters"]["permutations"]
    top = ranked(
        pairs.top(PLOTTED_PAIRS),
        pairs.summary["n_listed"],
        "pairs.parquet",
        Column("gene_a", "Gene A", "name"),
        Column("gene_b", "Gene B", "name"),
        *(
            Column(f"r_{c}", f"r {style.shortened(c, 18)}", ".2f")
            for c in pairs.classes[:_MOST_R_COLUMNS]
        ),
        Column("statistic", "D" if len(pairs.classes) == 2 else "Q", ".1f"),
        Column("qvalue", "Paper's q", "p"),
        *([Column("fdr", "FDR", "p")] if shuffled else []),
        Column("significant", "Signif.", "flag"),
    )
    return {"top": top}


def _sheets(pairs: PairResult) -> dict[str, pd.DataFrame]:
    sheets = {"pairs": pairs.top(_WORKBOOK_PAIRS), "hubs": pairs.hubs()}
    if pairs.summary["parameters"]["modules"]:
        sheets["modules"] = pairs.modules()
    return sheets


def _methods(pairs: PairResult) -> str:
    s, chosen = pairs.summary, pairs.summary["parameters"]
    statistic = "D" if len(pairs.classes) == 2 else "Q, a test of homogeneity"
    tested = (
        f"For each of {counted(s['n_pairs'], 'gene pair')}, {METHODS[chosen['method']].title} was "
        "computed within each class and compared after Fisher's z-transformation "
        f"(statistic {statistic}; {ZHANG})."
    )
    if not chosen["permutations"]:
        return (
            f"{tested} Pairs were called significant at Storey's q ≤ {chosen['fdr']:g}, from "
            f"normal-theory p-values (π₀ = {s['pi0']:.3f})."
        )
    return (
        f"{tested} The false discovery rate (FDR) was estimated from "
        f"{counted(chosen['permutations'], 'permutation')} of the class labels, and pairs with an "
        f"FDR of at most {chosen['fdr']:g} were called significant."
    )


SECTION = Section(
    "Gene pairs",
    _card,
    _headline,
    _figures,
    _tables,
    _sheets,
    _methods,
    extras=lambda pairs: {"scatter": scatter_data(pairs)},
)
