"""What the real classes show in a set: how much changes, in which way, and in which genes."""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted, Runner
from ooc_diffcorr.matrix.design import Design
from ooc_diffcorr.sets import layout
from ooc_diffcorr.sets.labellings import contrast
from ooc_diffcorr.sets.source import Source, packed

OBSERVED = "sets-observed"


class ClassDifferences:
    """Gathers one set's correlations class by class, so that many classes take no more memory."""

    def __init__(self, n_genes: int, design: Design, dtype: DTypeLike) -> None:
        self._shares = (design.sizes / design.n_samples).tolist()
        self.mean, self._spread = np.zeros((2, n_genes, n_genes), dtype)  # r, over the classes
        self.strengths: list[float] = []  # the root mean square of each class's r

    def add(self, r: np.ndarray) -> None:
        """The next class's correlations, which are overwritten (West's running variance)."""
        label = len(self.strengths)
        share, seen = self._shares[label], sum(self._shares[: label + 1])
        self.strengths.append(float(np.linalg.norm(r)) / np.sqrt(len(r) * (len(r) - 1)))
        r -= self.mean
        self.mean += r * (share / seen)
        self._spread += np.square(r, out=r) * (share * (1 - share / seen))

    def changes(self) -> np.ndarray:
        """Gene x gene: (r_A - r_B)², or its mean over the pairs of several classes."""
        return self._spread * (2 / (1 - sum(share**2 for share in self._shares)))


def class_differences(
    source: Source, sets: Sequence[np.ndarray], dtype: DTypeLike
) -> list[ClassDifferences]:
    design = source.prepared.recipe.design
    found = [ClassDifferences(len(genes), design, dtype) for genes in sets]
    for matrices in source.class_correlations(sets, dtype):
        for own, r in zip(found, matrices, strict=True):
            own.add(r)
    return found


def describe(source: Source, sets: list[np.ndarray], runner: Runner) -> Arrays:
    """Each set's `change` and `strengths`, and each member's `share` of the change."""
    sizes = np.array([len(genes) for genes in sets])
    costs = np.maximum(
        sizes**2 / (2 * layout.PAIRS_AT_ONCE), sizes * source.prepared.slab / layout.VALUES_AT_ONCE
    )
    parts = runner.map("Testing sets", _described, source, [sets[run] for run in packed(costs)])
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _described(source: Source, sets: list[np.ndarray]) -> Counted[Arrays]:
    def compute() -> Arrays:
        found = class_differences(source, sets, np.float64)
        by_gene = [own.changes().sum(axis=1) for own in found]
        return {
            "change": np.array([own.mean() / (len(own) - 1) for own in by_gene]),
            "strengths": np.array([own.strengths for own in found]),
            "share": np.concatenate([own / (own.sum() or 1) for own in by_gene]),
        }

    return _cached(source, "description", sets, compute)


def correlations(source: Source, sets: list[np.ndarray]) -> Counted[Arrays]:
    """By each set's number: class x pair, for the pairs above the diagonal."""

    def compute() -> Arrays:
        classes = [
            [r[np.triu_indices(len(r), 1)] for r in matrices]
            for matrices in source.class_correlations(sets, np.float64)
        ]
        return {str(at): np.array(own) for at, own in enumerate(zip(*classes, strict=True))}

    return _cached(source, "correlations", sets, compute)


def _cached(
    source: Source, what: str, sets: list[np.ndarray], compute: Callable[[], Arrays]
) -> Counted[Arrays]:
    prepared = source.prepared
    key = content_key(what, prepared.digest, prepared.recipe.design.labels, sets)
    entry, fresh = prepared.cache.fetch(OBSERVED, key, compute)
    return Counted(entry, fresh, not fresh)


def directions(change: np.ndarray, strengths: np.ndarray, design: Design) -> list[str]:
    """Tighter or looser, if the classes' mean r² differ by half of the change; otherwise rewired.

    Correlations that fade, in all genes or in some, alter r² by at least the change. Those that
    reverse or move leave it as it was. Chance adds to both, and is taken out first. The class that
    is named is the first of two, or the one of several that is furthest from the others.
    """
    weights = contrast(design.sizes / design.n_samples)
    chance = (1 - strengths**2) ** 2 / (design.sizes - 1 - design.lost)
    true = np.maximum(strengths**2 - chance, 0)
    differences = np.array([-np.sum(weights * np.abs(own - own[:, None])) / 2 for own in true])
    scaled = differences > np.maximum(change - chance @ weights.diagonal(), 0) / 2
    apart = true - true.mean(axis=1, keepdims=True)
    named = np.abs(apart).argmax(axis=1) if len(weights) > 2 else np.zeros(len(change), int)
    words = np.where(apart[np.arange(len(change)), named] > 0, "tighter", "looser")
    return [
        f"{word} in {design.classes[label]}" if is_scaled else "rewired"
        for word, label, is_scaled in zip(words, named, scaled, strict=True)
    ]
