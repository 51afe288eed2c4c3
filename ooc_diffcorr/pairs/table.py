"""The ranked table: sorted parts gain names, q-values and patterns, and stream into Parquet."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from scipy import special

from ooc_diffcorr import files
from ooc_diffcorr.engine.cache import Arrays
from ooc_diffcorr.pairs import intervals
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
    genes: pd.DataFrame  # the `gene` of each prepared one, and its `symbol` if that is shown
    classes: tuple[str, ...]
    top: int
    top_pvalues: np.ndarray | None = None  # by permutation, for the first rows

    def write(self, url: str, key: str, done: Callable[[int], object]) -> Arrays:
        """Write every significant row, and at least `top`. Returns what was counted on the way."""
        writer = None
        hubs = np.zeros((2, len(self.genes)), np.int64)
        counts = np.zeros(3, np.int64)  # listed, significant, significant by q-value
        cuts = np.full(2, np.inf)  # the weakest of the last two
        with files.atomic_writer(url) as stream:
            for first_rank, rows in self._judged_parts():
                significant, by_q = rows["significant"], rows["qvalue"] <= self.evidence.level
                listed = max(significant.sum(), min(self.top - first_rank + 1, len(by_q)))
                table = self._table({k: v[..., :listed] for k, v in rows.items()}, first_rank)
                writer = writer or _open_parquet(stream, table.schema, key)
                if listed:
                    writer.write_table(table)
                for row, chosen in enumerate([significant, significant & rows["sign_reversed"]]):
                    hubs[row] += np.bincount(
                        rows["genes"][:, chosen].ravel(), minlength=hubs.shape[1]
                    )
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
            signs = sides = _clear_signs(part["r"], part["n"], evidence.statistic.lost)
            if not evidence.n_permutations:  # the paper takes any r's sign, however small it is
                sides = np.where(np.abs(part["r"]) > _ZERO, part["r"], 0)
            yield (
                int(first_rank),
                part
                | {
                    "strength": strength,
                    "pvalue": pvalue,
                    "qvalue": qvalue,
                    "fdr": fdr,
                    "significant": (fdr if evidence.n_permutations else qvalue) <= evidence.level,
                    "signs": signs,
                    "sign_reversed": (sides > 0).any(axis=0) & (sides < 0).any(axis=0),
                },
            )

    @cached_property
    def _names(self) -> dict[str, pa.Array]:
        return {kind: pa.array(ids.tolist(), pa.string()) for kind, ids in self.genes.items()}

    @cached_property
    def _widening(self) -> float:
        return intervals.widening(self.evidence)

    def _table(self, rows: Arrays, first_rank: int) -> pa.Table:
        columns = {
            f"{kind}_{side}": names.take(genes)
            for kind, names in self._names.items()
            for side, genes in zip("ab", rows["genes"], strict=True)
        }
        for prefix in ("r", "n"):
            for name, values in zip(self.classes, rows[prefix], strict=True):
                columns[f"{prefix}_{name}"] = values
        for name in ("statistic", "pvalue", "qvalue", "fdr", "significant", "sign_reversed"):
            columns[name] = rows[name]
        columns["pattern"] = _patterns(rows["signs"])
        weights = self.evidence.statistic.weights(rows["n"])
        columns |= intervals.changes(rows["r"], weights, self._widening)
        if self.top_pvalues is not None:
            known = self.top_pvalues[first_rank - 1 :][: len(rows["pvalue"])]
            padding = (0, len(rows["pvalue"]) - len(known))
            columns["permutation_pvalue"] = np.pad(known, padding, constant_values=np.nan)
        return pa.table(columns)


def _open_parquet(stream: IO[bytes], schema: pa.Schema, key: str) -> pq.ParquetWriter:
    # Measurements neither repeat nor compress, and trying to costs most of the writing time.
    repeats = [part.name for part in schema if part.type != pa.float64() or part.name == "fdr"]
    writer = pq.ParquetWriter(
        stream, schema, use_dictionary=repeats, compression="none", write_page_checksum=True
    )
    writer.add_key_value_metadata({"ooc_diffcorr_key": key})  # tells it from any other table
    return writer


def _clear_signs(r: np.ndarray, n: np.ndarray, lost: tuple[int, ...]) -> np.ndarray:
    """Class x pair: the sign of r, or 0 if it may well be chance."""
    signs = np.zeros(r.shape, np.int8)
    for own, values, sizes, spent in zip(signs, r, n, lost, strict=True):
        least = sizes.min(initial=np.iinfo(np.int32).max)
        free = np.arange(least, sizes.max(initial=0) + 1) - 2 - spent
        t = special.stdtrit(free, 1 - _SIGN_LEVEL / 2)
        critical = (t / np.sqrt(t * t + free))[sizes - least]
        own[:] = (values >= critical).astype(np.int8) - (values <= -critical)
    return signs


def _patterns(signs: np.ndarray) -> pa.Array:
    marks = pa.array(["-", "0", "+"])
    return pc.binary_join_element_wise(*(marks.take(1 + own) for own in signs), "/")
