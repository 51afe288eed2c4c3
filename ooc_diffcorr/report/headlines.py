"""Each result in a sentence or two, for a reader who does not know the methods."""

from collections.abc import Iterable
from typing import Any

from ooc_diffcorr.clustering.result import LEVEL
from ooc_diffcorr.report.contents import Contents


def headlines(contents: Contents) -> dict[str, str]:
    tellers = {"pairs": _pairs, "genes": _genes, "clustering": _clustering, "enrichment": _sets}
    return {kind: tellers[kind](part) for kind, part in contents.parts.items()}


def _series(names: Iterable[str], most: int = 4) -> str:
    *others, last = names
    if len(others) > most:
        others, last = others[:most], f"{len(others) + 1 - most:,} more"
    return f"{', '.join(others)} and {last}" if others else last


def _pairs(pairs: Any) -> str:
    count, top = pairs.summary["n_significant"], pairs.top(1).iloc[0]
    r = _series(f"{top[f'r_{name}']:.2f} in {name}" for name in pairs.classes)
    best = f"{top['gene_a']} with {top['gene_b']}, whose r is {r}."
    if not count:
        return (
            f"No pair of genes changes its correlation significantly. The top candidate is {best}"
        )
    found = "One pair of genes changes its" if count == 1 else f"{count:,} gene pairs change their"
    unchecked = "" if pairs.summary["parameters"]["permutations"] else ", by the paper's q-value"
    return f"{found} correlation{unchecked}. The strongest is {best}"


def _genes(genes: Any) -> str:
    names = genes.table.loc[genes.table["significant"], "gene"]
    if names.empty:
        return "No gene changes its associations with the other genes significantly."
    found = "One gene changes its" if len(names) == 1 else f"{len(names):,} genes change their"
    return (
        f"{found} associations with the other genes: {_series(names)}. Chance alone would flag "
        f"about {genes.summary['parameters']['pfer']:g}."
    )


def _clustering(clustering: Any) -> str:
    tighter = [name for name, p in clustering.summary["overall_pvalues"].items() if p <= LEVEL]
    if not tighter:
        return "There is no evidence that genes cluster more tightly within a class than pooled."
    return f"Genes cluster more tightly within {_series(tighter)} than in all samples pooled."


def _sets(enrichment: Any) -> str:
    names = enrichment.table.loc[enrichment.table["significant"], "set"].unique()
    if not len(names):
        return "No gene set is over-represented among the genes that were found."
    return f"Over-represented among the genes that were found: {_series(names)}."
