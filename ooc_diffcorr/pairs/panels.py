"""The panels that pair tasks multiply."""

import threading
from typing import Any

import numpy as np

from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.pairs.scope import Block
from ooc_diffcorr.stats.panel import Panel


class RecentPanels:
    """Each panel serves many blocks, so a process's tasks share the latest `most` of them."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._kept: dict[tuple[str, range], Panel] = {}  # from the least recently used

    def __reduce__(self) -> tuple[Any, ...]:
        return RecentPanels, (self._most,)  # a worker loads its own

    def of(self, prepared: Prepared, block: Block) -> tuple[Panel, Panel]:
        """A block's two sides. Within one run of genes, they are the same object."""
        left = self._panel(prepared, block.left)
        return left, left if block.left == block.right else self._panel(prepared, block.right)

    def _panel(self, prepared: Prepared, genes: range) -> Panel:
        with self._lock:  # not held for long: a panel loads its values on first use
            key = prepared.digest, genes
            panel = self._kept.pop(key, None) or prepared.panel(np.arange(genes.start, genes.stop))
            self._kept[key] = panel
            if len(self._kept) > self._most:
                del self._kept[next(iter(self._kept))]
            return panel


def panel_of_pairs(prepared: Prepared, pairs: np.ndarray) -> tuple[Panel, np.ndarray]:
    """A panel of just these pairs' genes, and the pairs in its numbering."""
    used = np.zeros(len(prepared.genes), bool)
    used[pairs] = True
    return prepared.panel(np.flatnonzero(used), by_gene=True), (np.cumsum(used) - 1)[pairs]
