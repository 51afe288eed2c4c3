"""Whether a set changes more than random genes of like expression do."""

from dataclasses import dataclass

import numpy as np

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted, Runner
from ooc_diffcorr.sets.description import class_differences
from ooc_diffcorr.sets.layout import PANEL_GENES
from ooc_diffcorr.sets.source import Source, packed
from ooc_diffcorr.stats import rows
from ooc_diffcorr.stats.compiled import compiled

LEVELS, PANEL, COMPARED = "sets-levels", "sets-panel", "sets-compared"
_BINS, _FEWEST_IN_A_BIN = 10, 50
_STOP_AT, _MOST_DRAWS, _DRAWS_AT_ONCE = 10, 999, 37
_PAIRS_A_TASK = 2e7


def by_level(prepared: Prepared, runner: Runner) -> np.ndarray:
    """The prepared genes, from the least expressed to the most."""
    bands = [band.genes for band in prepared.bands if len(band.genes)]
    levels = runner.map("Ordering genes by level", _levels, prepared, bands)
    return np.argsort(np.concatenate(levels), kind="stable")


def _levels(prepared: Prepared, genes: np.ndarray) -> np.ndarray:
    # Of the values as given, since a transform may centre them.
    store, columns = prepared.recipe.expression.store, prepared.recipe.design.columns

    def compute() -> Arrays:
        return {"levels": rows.mean(store.read(genes, columns).astype(np.float64))}

    key = content_key(store.digest, genes, columns)
    return prepared.cache.fetch(LEVELS, key, compute)[0]["levels"]


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    """All items or, of too many, an evenly spaced choice."""
    count = min(len(items), most)
    return items[(2 * np.arange(count) + 1) * len(items) // (2 * count)]


@dataclass(frozen=True)
class Background:
    """A panel of genes at all levels of expression, from which random sets are drawn."""

    source: Source
    order: np.ndarray  # as from `by_level`
    seed: int

    def compare(self, sets: list[np.ndarray], changes: np.ndarray, runner: Runner) -> Arrays:
        """For each set, the `expected` change of random genes, and the `pvalue` of its own."""
        runner.map("Drawing random genes", Background._save_panel, self, [None])
        runs = packed(np.array([len(genes) ** 2 for genes in sets]) / _PAIRS_A_TASK)
        items = [(sets[run], changes[run]) for run in runs]
        parts = runner.map("Comparing with random genes", Background._compared, self, items)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    @property
    def _key(self) -> str:
        prepared = self.source.prepared
        return content_key(prepared.digest, prepared.recipe.design.labels, self.order)

    def _save_panel(self, _: None) -> None:
        if not self.source.prepared.cache.has(PANEL, self._key):
            self._panel_changes()

    def _panel_changes(self) -> np.ndarray:
        """The change of each pair of the panel, whose genes are in the order of their levels."""

        def compute() -> Arrays:
            panel = evenly(self.order, PANEL_GENES)
            changes = class_differences(self.source, [np.sort(panel)], np.float32)[0].changes()
            places = np.searchsorted(np.sort(panel), panel)
            return {"changes": changes[places][:, places]}

        return self.source.prepared.cache.fetch(PANEL, self._key, compute)[0]["changes"]

    def _compared(self, item: tuple[list[np.ndarray], np.ndarray]) -> Counted[Arrays]:
        sets, changes = item

        def compute() -> Arrays:
            panel = self._panel_changes()
            n_bins = int(np.clip(len(panel) // _FEWEST_IN_A_BIN, 1, _BINS))
            bins = np.argsort(self.order) * n_bins // len(self.order)
            edges = np.arange(n_bins + 1) * len(panel) // n_bins
            found = [
                _against_random(panel, edges, np.sort(bins[genes]), change, self.seed)
                for genes, change in zip(sets, changes, strict=True)
            ]
            return dict(zip(("expected", "pvalue"), np.array(found).T, strict=True))

        key = content_key(self._key, self.seed, sets, changes)
        entry, fresh = self.source.prepared.cache.fetch(COMPARED, key, compute)
        return Counted(entry, fresh, not fresh)


def _against_random(
    panel: np.ndarray, edges: np.ndarray, bins: np.ndarray, change: float, seed: int
) -> tuple[float, float]:
    """Each member is replaced by a gene from its bin, until enough random sets reach the change."""
    rng, found = np.random.default_rng(seed), np.empty(0)
    while len(found) < _MOST_DRAWS and np.count_nonzero(found >= change) < _STOP_AT:
        drawn = rng.integers(edges[bins], edges[bins + 1], (_DRAWS_AT_ONCE, len(bins)))
        found = np.append(found, _mean_changes(panel, np.sort(drawn, axis=1)))
        found = found[~np.isnan(found)]
    reached = np.flatnonzero(found >= change)
    if len(reached) >= _STOP_AT:
        return found.mean(), _STOP_AT / (reached[_STOP_AT - 1] + 1)
    return found.mean(), (len(reached) + 1) / (len(found) + 1)


@compiled
def _mean_changes(panel: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """For each row of genes, the mean over its pairs. A gene drawn twice is no pair."""
    means = np.empty(len(drawn))
    for number in range(len(drawn)):
        genes, total, count = drawn[number].astype(np.uint32), 0.0, 0
        for i in range(len(genes)):
            row, own = panel[genes[i]], np.float32(0)
            for j in range(i):
                own += row[genes[j]]
                count += genes[j] != genes[i]
            total += float(own)
        means[number] = total / count
    return means
