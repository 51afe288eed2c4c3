"""The ranked table: sorted parts gain names, q-values and patterns, and stream into Parquet."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import special

from ooc_diffcorr import files
from ooc_diffcorr.engine.cache import Arrays
from ooc_diffcorr.pairs.ranking import Ranking
from ooc_diffcorr.pairs.reducer import Evidence
from ooc_diffcorr.stats.histogram import bin_of
from ooc_diffcorr.stats.multiple_testing import running_minimum

_SIGN_LEVEL = 0.05  # a class's own r counts as 0 in the pattern when its p is above this
_ZERO = 1e-12  # ranks and tied values give r = 0, which rounding must not give a sign


@dataclass(frozen=True)
class TableWriter:
    ranking: Ranking
    evidence: Evidence
    genes: list[str]  # of the prepared genes
    classes: tuple[str, ...]
    top: int
    top_pvalues: np.ndarray | None = None  # by permutation, for the first rows

    def write(self, url: str, done: Callable[[int], Any]) -> Arrays:
        """Write every significant row, and at least `top`. Returns what was counted on the way."""
        names, writer = pa.array(self.genes, pa.string()), None
        hubs = np.zeros((2, len(self.genes)), np.int64)
        counts = np.zeros(3, np.int64)  # listed, significant, significant by q-value
        cuts = np.full(2, np.inf)  # the weakest of the last two
        with files.atomic_writer(url) as stream:
            for first_rank, rows in self._judged_parts():
                significant, by_q = rows["significant"], rows["qvalue"] <= self.evidence.level
                listed = max(significant.sum(), min(self.top - first_rank + 1, len(by_q)))
                table = self._table(
                    {k: v[..., :listed] for k, v in rows.items()}, names, first_rank
                )
                writer = writer or _open_parquet(stream, table.schema)
                if listed:
                    writer.write_table(table)
                for row, chosen in enumerate([significant, significant & rows["sign_reversed"]]):
                    hubs[row] += np.bincount(rows["genes"][:, chosen].ravel(), minlength=len(names))
                counts += [listed, significant.sum(), by_q.sum()]
                weakest = [
                    rows["strength"][chosen].min(initial=np.inf) for chosen in (significant, by_q)
                ]
                cuts = np.minimum(cuts, weakest)
                done(1)
            assert writer is not None
            writer.close()
        return {"hubs": hubs, "counts": counts, "cuts": cuts}

    def _judged_parts(self) -> Iterator[tuple[int, Arrays]]:
        evidence, ranking = self.evidence, self.ranking
        scale = evidence.pi0 * evidence.n_pairs
        unlisted = evidence.q_beyond(int(ranking.ranges[-1]))
        later = np.array([*ranking.least_ratios[1:], np.inf]) * max(scale, 1)
        bounds = running_minimum(later, unlisted)
        for part, first_rank, beyond in zip(
            ranking.parts(), ranking.first_ranks, bounds, strict=False
        ):
            strength = evidence.statistic.strength(part["statistic"])
            pvalue = evidence.statistic.pvalue(strength)
            qvalue = running_minimum(scale * pvalue / (first_rank + np.arange(len(pvalue))), beyond)
            fdr = evidence.fdr[bin_of(strength)]
            yield (
                int(first_rank),
                part
                | {
                    "strength": strength,
                    "pvalue": pvalue,
                    "qvalue": qvalue,
                    "fdr": fdr,
                    "significant": (fdr if evidence.n_permutations else qvalue) <= evidence.level,
                    "sign_reversed": (part["r"] > _ZERO).any(axis=0)
                    & (part["r"] < -_ZERO).any(axis=0),
                },
            )

    def _table(self, rows: Arrays, names: pa.Array, first_rank: int) -> pa.Table:
        columns = {"gene_a": names.take(rows["genes"][0]), "gene_b": names.take(rows["genes"][1])}
        for prefix in ("r", "n"):
            for name, values in zip(self.classes, rows[prefix], strict=True):
                columns[f"{prefix}_{name}"] = values
        for name in ("statistic", "pvalue", "qvalue", "fdr", "significant", "sign_reversed"):
            columns[name] = rows[name]
        columns["pattern"] = _patterns(rows["r"], rows["n"], self.evidence.statistic.lost)
        if self.top_pvalues is not None:
            known = self.top_pvalues[first_rank - 1 :][: len(rows["pvalue"])]
            padding = (0, len(rows["pvalue"]) - len(known))
            columns["permutation_pvalue"] = np.pad(known, padding, constant_values=np.nan)
        return pa.table(columns)


def _open_parquet(stream: Any, schema: pa.Schema) -> pq.ParquetWriter:
    # Measurements neither repeat nor compress, and trying to costs most of the writing time.
    repeats = [part.name for part in schema if part.type != pa.float64() or part.name == "fdr"]
    return pq.ParquetWriter(
        stream, schema, use_dictionary=repeats, compression="none", write_page_checksum=True
    )


def _patterns(r: np.ndarray, n: np.ndarray, lost: tuple[int, ...]) -> pa.Array:
    symbols, signs = pa.array(["-", "0", "+"]), []
    for values, sizes, spent in zip(r, n, lost, strict=True):
        least = sizes.min(initial=np.iinfo(np.int32).max)
        free = np.arange(least, sizes.max(initial=0) + 1) - 2 - spent
        t = special.stdtrit(free, 1 - _SIGN_LEVEL / 2)
        critical = (t / np.sqrt(t * t + free))[sizes - least]
        signs.append(symbols.take(1 + (values >= critical).astype(np.int8) - (values <= -critical)))
    return pc.binary_join_element_wise(*signs, "/")
