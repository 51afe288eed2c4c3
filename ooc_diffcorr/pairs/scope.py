"""Which pairs are tested, cut into blocks."""

from dataclasses import dataclass
from itertools import combinations_with_replacement, pairwise

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.prepared import Prepared, split_genes
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store import Store

_LISTED_PER_BLOCK = 50_000


@dataclass(frozen=True)
class Block:
    """The pairs between two runs of prepared genes, within one, or listed among them."""

    left: range
    right: range
    listed: np.ndarray | None = None  # 2 x pair, of prepared genes

    @property
    def n_pairs(self) -> int:
        if self.listed is not None:
            return self.listed.shape[1]
        height = len(self.left)
        return height * (height - 1) // 2 if self.left == self.right else height * len(self.right)

    @property
    def genes(self) -> np.ndarray:
        sides = sorted({self.left, self.right}, key=lambda side: side.start)
        return np.concatenate([np.arange(side.start, side.stop) for side in sides])

    def pairs(self, places: np.ndarray) -> np.ndarray:
        """The prepared genes, as 2 x pair, at these places. A place is row x width + column."""
        if self.listed is not None:
            return self.listed[:, places]
        rows, columns = np.divmod(places.astype(np.int64), len(self.right))
        return np.stack([rows + self.left.start, columns + self.right.start])


@dataclass(frozen=True)
class Scope:
    """Disjoint sets of store positions, and which sets meet which."""

    sets: list[np.ndarray]
    meetings: list[tuple[int, int]]
    listed: np.ndarray | None = None  # 2 x pair, of store positions in the only set

    @classmethod
    def of(
        cls,
        analysis: Analysis,
        genes: list[str] | None = None,
        against: list[str] | str | None = None,
        pairs: list[tuple[str, str]] | None = None,
    ) -> "Scope":
        everything = analysis.genes
        if pairs is not None:
            listed = _find_pairs(analysis, pairs)
            return cls([np.unique(listed)], [(0, 0)], listed)
        first = everything if genes is None else analysis.find_genes(genes, "genes")
        if against is None and analysis.n_first is None:
            return cls([first], [(0, 0)])
        listed_too = against is not None and against != "all"
        second = analysis.find_genes(against or [], "against") if listed_too else everything
        if analysis.n_first is not None:
            first, second = first[first < analysis.n_first], second[second >= analysis.n_first]
        sets = [
            np.setdiff1d(first, second),
            np.intersect1d(first, second),
            np.setdiff1d(second, first),
        ]
        return cls(sets, [(0, 1), (0, 2), (1, 1), (1, 2)])

    @property
    def n_genes(self) -> int:
        return sum(map(len, self.sets))

    def bands(self, store: Store, side: int) -> list[np.ndarray]:
        return [run for genes in self.sets for run in split_genes(store, genes, side)]

    def blocks(self, prepared: Prepared, side: int) -> list[Block]:
        panels = self._panels(prepared, side)
        if self.listed is not None:
            return _listed_blocks(self.listed, prepared, panels[0])
        blocks = []
        for a, b in self.meetings:
            across = [(left, right) for left in panels[a] for right in panels[b] if a != b]
            sides = across if a != b else combinations_with_replacement(panels[a], 2)
            blocks += [Block(left, right) for left, right in sides]
        return [block for block in blocks if block.n_pairs]

    def _panels(self, prepared: Prepared, side: int) -> list[list[range]]:
        """Each set's runs of whole bands. Dropping a gene never moves a later run's bands."""
        panels, band = [], 0
        for genes in self.sets:
            cuts, filled, passed = [band], 0, 0
            while passed < len(genes):
                size = len(prepared.bands[band].asked)
                if filled + size > side:
                    cuts.append(band)
                    filled = 0
                band, filled, passed = band + 1, filled + size, passed + size
            edges = prepared.starts[[*cuts, band]].tolist()
            panels.append([range(start, stop) for start, stop in pairwise(edges) if stop > start])
        return panels


def _find_pairs(analysis: Analysis, pairs: list[tuple[str, str]]) -> np.ndarray:
    listed = pd.Index(np.array(pairs, object).ravel()).unique()
    unknown = listed[~listed.isin(analysis.names.rows_of(listed)["name"])]
    analysis.note_unknown(unknown, len(listed), "pairs")
    known = analysis.names.pairs_of(pairs)[["low", "high"]].to_numpy()
    known = known[np.isin(known, analysis.genes).all(axis=1)]
    if analysis.n_first is not None:
        known = known[(known[:, 0] < analysis.n_first) & (known[:, 1] >= analysis.n_first)]
    distinct = np.unique(known[known[:, 0] != known[:, 1]], axis=0)
    if not len(distinct):
        raise UserError("`pairs` has no row with two different genes of the matrix. Check its ids.")
    if repeats := len(known) - len(distinct):
        analysis.notes.append(f"Left out {repeats:,} listed pairs that repeat a pair or a gene.")
    return distinct.T


def _listed_blocks(listed: np.ndarray, prepared: Prepared, panels: list[range]) -> list[Block]:
    usable = listed[:, np.isin(listed, prepared.genes).all(axis=0)]
    pairs = np.searchsorted(prepared.genes, usable)
    homes = np.searchsorted([panel.start for panel in panels], pairs, side="right") - 1
    blocks = []
    for (left, right), rows in pd.DataFrame(homes.T).groupby([0, 1]).indices.items():
        for start in range(0, len(rows), _LISTED_PER_BLOCK):
            own = pairs[:, rows[start : start + _LISTED_PER_BLOCK]]
            blocks.append(Block(panels[left], panels[right], own))
    return blocks
