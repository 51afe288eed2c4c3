"""The set test in the report."""

import pandas as pd

from ooc_diffcorr.report import plots
from ooc_diffcorr.report.citations import BENJAMINI, BESAG, CHOI
from ooc_diffcorr.report.figures import HALF, MOST_PANELS, WIDE, Figures, separate, single
from ooc_diffcorr.report.section import Card, Section
from ooc_diffcorr.report.tables import MOST_ROWS, Column, Table, ranked
from ooc_diffcorr.report.words import counted, series
from ooc_diffcorr.sets.result import LEVEL, SetResult


def _card(sets: SetResult) -> Card:
    s = sets.summary
    if not s["n_significant"] and sets.overall_pvalue <= LEVEL:
        detail = f"but in no single {sets.noun} of {s['n_sets']:,}"
        return Card(0, "Overall change", detail, instead=f"p = {sets.overall_pvalue:.2g}")
    detail = (
        f"of {s['n_sets']:,}, at FDR {s['parameters']['fdr']:g}; "
        f"overall p = {sets.overall_pvalue:.2g}"
    )
    return Card(s["n_significant"], f"Significant {sets.noun}s", detail)


def _found(sets: SetResult) -> bool:
    return bool(sets.summary["n_significant"]) or sets.overall_pvalue <= LEVEL


def _headline(sets: SetResult) -> str:
    found = sets.table[sets.table["significant"]]
    if found.empty:
        return f"{sets.overall_finding()} No single {sets.noun} changes significantly."
    named = series((found["set"] + " (" + found["change"] + ")").tolist(), 3)
    return f"{sets.overall_finding()} They change within {counted(len(found), sets.noun)}: {named}."


def _figures(sets: SetResult) -> Figures:
    if sets.table.empty:
        return {}
    height = 1.2 + 0.27 * max(min(len(sets.table), 15), 3)
    bars = {"sets": single(plots.sets, sets, WIDE, height)}
    if (count := len(sets.classes)) > MOST_PANELS:
        return bars
    return {**bars, "inside": separate(plots.set_heatmaps, sets, count, HALF, 4.8)}


def _tables(sets: SetResult) -> dict[str, Table]:
    top = ranked(
        sets.top(MOST_ROWS),
        len(sets.table),
        "sets.tsv",
        Column("set", sets.noun.capitalize(), "name"),
        Column("n_genes", "Genes", ",d"),
        Column("statistic", "Change in r", ".2f", "Of a typical pair, chance included."),
        Column("pvalue", "p", "p"),
        Column("fdr", "FDR", "p"),
        Column("significant", "Significant", "flag"),
        Column(
            "change",
            "How",
            "text",
            "Tighter or looser if the correlations mainly grow or fade; else rewired.",
        ),
        Column(
            "relative_change",
            "Against random",
            ".2f",
            "Above 1, it changes more than random genes of like expression do.",
        ),
        Column(
            "competitive_pvalue",
            "Its p",
            "p",
            "How often random genes change as much. Read it only in a significant row.",
        ),
        Column("top_genes", "Carried by", "name", "The genes whose correlations change most."),
    )
    return {"top": top}


def _sheets(sets: SetResult) -> dict[str, pd.DataFrame]:
    """The members of given sets are known to the user, and can be too many for a sheet."""
    if sets.eigengenes is None:
        return {"sets": sets.table}
    return {"sets": sets.table, "members": sets.members, "eigengenes": sets.eigengenes}


def _members(sets: SetResult) -> dict[str, list[str]]:
    top = sets.top(MOST_ROWS)
    genes = sets.members[sets.members["set"].isin(top["set"])].groupby("set")["gene"].agg(list)
    return {
        f"{name} (FDR {fdr:.2g})": genes[name]
        for name, fdr in zip(top["set"], top["fdr"], strict=True)
    }


def _methods(sets: SetResult) -> str:
    s, chosen = sets.summary, sets.summary["parameters"]
    whole = f"all {s['n_genes']:,} genes"
    if s["overall_n_genes"] < s["n_genes"]:
        whole = f"{s['overall_n_genes']:,} genes, spread evenly over the levels of expression"
    origin = (
        f"Modules of {chosen['min_size']:,} to {chosen['max_size']:,} co-expressed genes were "
        "found in all samples together, by clustering on the absolute correlation. "
    )
    draws = f"up to {counted(chosen['permutations'], 'permutation')} of the labels"
    if s["exhaustive"]:
        draws = f"the {chosen['permutations']:,} splits of the samples"
    return (
        f"{origin if sets.has_modules else ''}Each of {counted(s['n_sets'], sets.noun)} was scored "
        f"by the root mean square difference between the classes' correlations ({CHOI}). P-values "
        f"came from {draws}, with early stopping ({BESAG}), and were adjusted for an FDR of "
        f"{chosen['fdr']:g} ({BENJAMINI}). Each score was also compared with those of "
        "random genes of like mean expression. The overall test applied the same score to "
        f"{whole}."
    )


SECTION = Section(
    "Gene sets and modules",
    _card,
    _headline,
    _figures,
    _tables,
    _sheets,
    _methods,
    found=_found,
    members=_members,
)
