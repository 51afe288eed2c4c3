"""The gene test in the report."""

from collections.abc import Iterator

import pandas as pd
from scipy.special import pdtrc

from ooc_diffcorr.genes.result import GeneResult
from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import BESAG, BROWN, HU
from ooc_diffcorr.report.figures import HALF, Figures, single
from ooc_diffcorr.report.labels import labelled, labels_of
from ooc_diffcorr.report.section import Card, GeneFacts, Section
from ooc_diffcorr.report.tables import Column, Table, ranked
from ooc_diffcorr.report.words import counted, pvalue, series

_ROWS = 500
_CHANGES = {
    "correlation": ", and its correlations change",
    "variance": ", but its own variance explains that",
}


def _count(genes: GeneResult) -> int:
    """Of the genes whose correlations change. Results of the first release do not tell."""
    return int(genes.summary.get("n_correlation_changes", genes.summary["n_significant"]))


def _beats_chance(count: int, genes: GeneResult) -> bool:
    """A PFER lets a few genes through in any data."""
    return count > 0 and pdtrc(count - 1, genes.summary["parameters"]["pfer"]) <= 0.05


def _card(genes: GeneResult) -> Card:
    s = genes.summary
    what = "Genes whose correlations change" if "change" in genes.table else "Significant genes"
    detail = f"of {s['n_genes']:,}; about {s['parameters']['pfer']:g} by chance"
    return Card(_count(genes), what, detail)


def _headline(genes: GeneResult) -> str:
    significant = genes.table[genes.table["significant"]]
    if significant.empty:
        return "No gene changes its associations with the other genes significantly."
    if "change" not in significant:
        return _changing(genes, significant["gene"], "associations")
    by_variance = significant["change"] == "variance"
    headline = _changing(genes, significant.loc[~by_variance, "gene"], "correlations")
    if not by_variance.any():
        return headline
    names = labelled(genes, significant.loc[by_variance, "gene"])
    findings = counted(len(names), "finding" if by_variance.all() else "more finding")
    return f"{headline} A change in the gene's own variance explains {findings}: {series(names)}."


def _changing(genes: GeneResult, ids: pd.Series, what: str) -> str:
    if ids.empty:
        return f"No gene clearly changes its {what} with the other genes."
    found = "One gene changes its" if len(ids) == 1 else f"{len(ids):,} genes change their"
    sentence = f"{found} {what} with the other genes: {series(labelled(genes, ids))}."
    return sentence if _beats_chance(len(ids), genes) else f"{sentence} So few may be chance."


def _figures(genes: GeneResult) -> Figures:
    figures = {"association": single(plots.association, genes, HALF, 4.4)}
    if genes.trim_curve is not None:
        figures["trim_curve"] = single(plots.trim_curve, genes, HALF, 4.4)
    return figures


def _tables(genes: GeneResult) -> dict[str, Table]:
    first, second = genes.classes
    top = ranked(
        genes.top(_ROWS),
        len(genes.table),
        "genes.tsv",
        Column("gene", "Gene", "gene"),
        Column(
            "statistic", "Statistic", "#.4g", "How far its associations differ, taken together."
        ),
        Column("pvalue", "p", "p", "How often shuffled labels give the gene such a statistic."),
        Column(
            "pfer",
            "PFER",
            ",.2f",
            "The per-family error rate: how many genes would do this well by chance. It decides "
            "what is significant.",
        ),
        Column("fdr", "FDR", "p", "The share of false genes to expect in a list that ends here."),
        Column("significant", "Significant", "flag"),
        Column(
            "change",
            "Change in",
            "text",
            "“Correlation” if the gene still stands out once its variance is made equal in both "
            "classes; otherwise its own variance explains the finding.",
        ),
        Column("mean_difference", "Level difference", ".2f", f"{first} minus {second}."),
        Column("de_pvalue", "Level p", "p"),
        Column("variance_ratio", "Variance ratio", ".2f", f"{first} over {second}."),
        Column("variance_pvalue", "Variance p", "p"),
        labels=labels_of(genes.tested),
    )
    return {"top": top}


def _sheets(genes: GeneResult) -> dict[str, pd.DataFrame]:
    curve = {} if genes.trim_curve is None else {"trim_curve": genes.trim_curve}
    return {"genes": genes.table} | curve


def _methods(genes: GeneResult) -> str:
    return " ".join([*_on_scoring(genes), *_on_judging(genes)])


def _on_scoring(genes: GeneResult) -> Iterator[str]:
    s, chosen = genes.summary, genes.summary["parameters"]
    score = "covariance distance" if chosen["score"] == "distance" else chosen["score"]
    partners = "all other genes"
    if s["n_partners"] < s.get("n_candidates", 0):
        partners = f"a panel of {s['n_partners']:,} genes, drawn at random and blind to the classes"
    trim = f", ignoring its {s['n_trimmed']:,} most changed partners" if s["n_trimmed"] else ""
    yield (
        f"Each of {counted(s['n_genes'], 'gene')} was scored by the change in its {score} to "
        f"{partners}{trim} ({HU})."
    )
    if s.get("partners_rescaled"):
        yield (
            "In every labelling, each partner was rescaled within each class to its overall "
            "standard deviation."
        )


def _on_judging(genes: GeneResult) -> Iterator[str]:
    s, chosen = genes.summary, genes.summary["parameters"]
    draws = f"{counted(chosen['permutations'], 'permutation')} of the labels"
    if s["exhaustive"]:
        draws = f"all {chosen['permutations']:,} splits of the samples"
    if chosen["early_stop"]:
        draws = f"up to {draws}, stopping once a gene's outcome was settled ({BESAG})"
    yield f"P-values came from {draws}."
    yield f"Genes were called significant at a per-family error rate (PFER) of {chosen['pfer']:g}."
    if "change" in genes.table:
        yield (
            "Each significant gene was tested again at one standard deviation in both classes, "
            "and was said to change its correlations if it stayed significant, or if that "
            "p-value was below the one for its variance."
        )
    yield (
        "Changes in level were tested by Wilcoxon's rank-sum test, and changes in variance by the "
        f"Brown-Forsythe test ({BROWN}), at the same PFER."
    )


def _genes(genes: GeneResult) -> GeneFacts:
    table = genes.table.assign(rank=range(1, len(genes.table) + 1)).set_index("gene")
    verdicts = table["significant"].map({True: "Significant", False: "Tested, not significant"})
    if "change" in table:
        verdicts += table["change"].map(_CHANGES).fillna("")
    rows = zip(table.index, verdicts, table["rank"], table["pvalue"], strict=True)
    sentences = {
        gene: f"{verdict}: rank {rank:,} of {len(table):,}, p = {pvalue(p)}."
        for gene, verdict, rank, p in rows
    }
    listed = table[table["significant"]].filter(["rank", "pvalue", "change"])
    return GeneFacts(sentences, listed.add_prefix("gene_test_"))


SECTION = Section(
    title="Genes",
    card=_card,
    headline=_headline,
    figures=_figures,
    tables=_tables,
    sheets=_sheets,
    methods=_methods,
    found=lambda genes: _beats_chance(_count(genes), genes),
    fineness=1,
    genes=_genes,
)
