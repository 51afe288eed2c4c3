"""The report's tables, as cells that carry both what is shown and what is sorted by."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.pairs.result import PLOTTED_PAIRS, PairResult
from ooc_diffcorr.report.plots import style

GENE_ROWS, OTHER_ROWS = 500, 300
_MOST_SAMPLES = 1000  # in all classes together, which bounds the size of the page
_MOST_R_COLUMNS = 8


@dataclass(frozen=True)
class Column:
    key: str
    title: str
    form: str  # a number's format; "p"; "flag"; "text"; or "name" for text that is searched

    @property
    def is_text(self) -> bool:
        return self.form in ("name", "text", "flag")

    def show(self, value: Any) -> str:
        if pd.isna(value):
            return "" if self.is_text else "NA"
        if self.form == "flag":
            return "yes" if value else "no"
        if self.form == "p":
            return f"{value:.3f}" if value >= 0.001 else f"{value:.1e}" if value else "<1e-300"
        return str(value)[:300] if self.is_text else format(value, self.form)


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    frame: pd.DataFrame

    def rows(self) -> list[tuple[bool, list[tuple[Column, Any]]]]:
        """For each row, whether it is only a candidate, and its cells."""
        return [
            (not row.get("significant", True), [(c, row[c.key]) for c in self.columns])
            for row in self.frame.to_dict("records")
        ]


def _ranked(frame: pd.DataFrame, *columns: Column) -> Table:
    present = [column for column in columns if column.key in frame]
    return Table([Column("rank", "#", "d"), *present], frame.assign(rank=range(1, len(frame) + 1)))


def pair_table(pairs: PairResult) -> Table:
    shuffled = pairs.summary["parameters"]["permutations"]
    return _ranked(
        pairs.top(PLOTTED_PAIRS),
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


def gene_table(genes: Any) -> Table:
    return _ranked(
        genes.top(GENE_ROWS),
        Column("gene", "Gene", "name"),
        Column("statistic", "Statistic", "#.4g"),
        Column("pvalue", "p", "p"),
        Column("pfer", "PFER", ",.2f"),
        Column("fdr", "FDR", "p"),
        Column("significant", "Significant", "flag"),
        Column("mean_difference", "Level difference", ".2f"),
        Column("de_pvalue", "Level p", "p"),
        Column("variance_ratio", "Variance ratio", ".2f"),
        Column("variance_pvalue", "Variance p", "p"),
    )


def clustering_table(clustering: Any) -> Table:
    columns = [
        Column("algorithm", "Algorithm", "name"),
        Column("condition", "Samples", "name"),
        Column("k", "k", "d"),
        Column("index1", "Index 1", ".3f"),
        Column("index2", "Index 2", ".3f"),
        Column("pvalue_index2", "p, index 2", "p"),
        Column("index3", "Index 3", ".3f"),
        Column("pvalue_index3", "p, index 3", "p"),
    ]
    frame = clustering.table.head(OTHER_ROWS)
    return Table([column for column in columns if column.key in frame], frame)


def enrichment_table(enrichment: Any) -> Table:
    return _ranked(
        enrichment.top(OTHER_ROWS),
        Column("set", "Gene set", "name"),
        Column("query", "Among", "name"),
        Column("n_overlap", "Found", ",d"),
        Column("expected", "Expected", ",.1f"),
        Column("n_set", "Set size", ",d"),
        Column("pvalue", "p", "p"),
        Column("fdr", "FDR", "p"),
        Column("significant", "Significant", "flag"),
        Column("genes", "Genes", "name"),
    )


def scatter_data(pairs: PairResult) -> dict[str, Any]:
    """What the page needs to draw each row of the pair table. Sample ids are left out."""
    top, values, names = pairs.top(PLOTTED_PAIRS), pairs.values, pairs.classes
    labels, kept, classes = values.columns.get_level_values("class"), list[int](), []
    for number, name in enumerate(names):
        own = np.flatnonzero(labels == name)
        count = min(len(own), _MOST_SAMPLES // len(names))
        span = {"start": len(kept), "stop": len(kept) + count}
        classes.append({"name": name, "colour": style.colour(number), **span})
        kept.extend(own[np.arange(count) * len(own) // count])
    return {
        "classes": classes,
        "thinned": len(kept) < sum(pairs.summary["classes"].values()),
        "genes": values.index.tolist(),
        "values": [_rounded(row) for row in values.to_numpy()[:, kept]],
        "pairs": [
            {
                "genes": [values.index.get_loc(row[side]) for side in ("gene_a", "gene_b")],
                "r": [row[f"r_{name}"] for name in names],
                "n": [row[f"n_{name}"] for name in names],
            }
            for row in top.to_dict("records")
        ],
    }


def _rounded(row: np.ndarray) -> list[float | None]:
    """To a ten-thousandth of the gene's range or finer, whatever its scale."""
    digits = 4 - math.floor(math.log10(np.nanmax(row) - np.nanmin(row) or 1))
    return [None if math.isnan(value) else round(value, digits) for value in row.tolist()]
