"""Co-expression modules, found in all samples together and so blind to the labels.

Seeds are genes with many close neighbours in a panel. In each pass over the bands, a gene joins
the centre with which its |r| is largest, and each centre moves towards its closest genes.
"""

from dataclasses import dataclass, replace

import numpy as np

from ooc_diffcorr.analysis.prepared import Prepared, split_genes
from ooc_diffcorr.analysis.recipe import View
from ooc_diffcorr.engine.cache import Arrays, content_key
from ooc_diffcorr.engine.runner import Counted, Runner
from ooc_diffcorr.sets import layout
from ooc_diffcorr.sets.background import evenly
from ooc_diffcorr.sets.source import Source, packed

MODULES, EIGENGENES = "sets-modules", "sets-eigengenes"
_PASSES = 4
# A member's |r| with its centre is 3 standard errors from 0 or, with few samples, at least this.
_ERRORS, _CLOSE = 3, 0.5


@dataclass(frozen=True)
class Modules:
    genes: list[np.ndarray]  # ascending prepared genes; the most coherent module is first
    r: list[np.ndarray]  # of each member with its module's eigengene


@dataclass(frozen=True)
class _Search:
    source: Source
    centres: np.ndarray  # module x sample, of unit length

    def values(self, genes: np.ndarray) -> np.ndarray:
        """Centred genes of unit length, on all samples or an even choice of very many."""
        slabs = self.source.prepared.slabs
        chosen = np.zeros(slabs[-1].stop, bool)
        chosen[evenly(np.arange(len(chosen)), layout.MODULE_SAMPLES)] = True
        values = np.hstack([self.source.read(genes, slab)[:, chosen[slab]] for slab in slabs])
        values -= values.mean(axis=1, keepdims=True)
        return _unit_length(values)

    def seeds(self, item: tuple[np.ndarray, int]) -> np.ndarray:
        panel, count = item
        values = self.values(panel)
        pulls = _pulls(values @ values.T)
        # The fourth power of r, so that a few close neighbours outweigh many distant ones.
        density, centres = np.einsum("ij,ij->i", pulls, pulls, dtype=float) - 1, []
        for _ in range(min(count, len(panel))):
            seed = int(density.argmax())
            centres.append(_unit_length(pulls[[seed]] @ values)[0])
            # The next seed should lie where no centre is yet.
            density *= (1 - np.square(values @ centres[-1])) ** 4
            density[seed] = -1
        return np.array(centres)

    def assign(self, genes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each gene's nearest centre, and its r with it."""
        return self._nearest(self.values(genes))

    def pull(self, genes: np.ndarray) -> np.ndarray:
        """What these genes add to the next centres."""
        values = self.values(genes)
        nearest, r = self._nearest(values)
        weights = np.zeros((len(self.centres), len(genes)), np.float32)
        weights[nearest, np.arange(len(genes))] = _pulls(r)
        return np.asarray(weights @ values)

    def _nearest(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        r = values @ self.centres.T
        nearest = np.abs(r).argmax(axis=1)
        return nearest, r[np.arange(len(r)), nearest]

    def loadings(self, modules: list[np.ndarray]) -> list[np.ndarray]:
        """Each member's r with its module's first principal component; most are positive."""
        genes = np.sort(np.concatenate(modules))
        values, found = self.values(genes), []
        for members in modules:
            own = values[np.searchsorted(genes, members)].astype(np.float64)
            variances, directions = np.linalg.eigh(own @ own.T)
            r = directions[:, -1] * np.sqrt(variances[-1])
            found.append(r if r.sum() >= 0 else -r)
        return found


def _pulls(r: np.ndarray) -> np.ndarray:
    """A gene's weight in a centre: the square of its r, with its sign."""
    return np.asarray(r * np.abs(r))


def _unit_length(values: np.ndarray) -> np.ndarray:
    return values / np.maximum(np.linalg.norm(values, axis=1, keepdims=True), 1e-20)


def find_modules(
    prepared: Prepared, order: np.ndarray, count: int, sizes: range, runner: Runner
) -> Modules:
    """Up to `count` modules that share no gene. `order` ranks the genes by level."""

    def compute() -> Arrays:
        search = _Search(Source(prepared), np.empty(0))
        panel = np.sort(evenly(order, layout.PANEL_GENES))
        (centres,) = runner.map("Seeding modules", _Search.seeds, search, [(panel, count)])
        runs = _runs(prepared)
        for _ in range(_PASSES):
            search = replace(search, centres=centres)
            centres = _unit_length(runner.reduce("Finding modules", _Search.pull, search, runs))
        search = replace(search, centres=centres)
        parts = runner.map("Finding modules", _Search.assign, search, runs)
        nearest, r = (np.concatenate(column) for column in zip(*parts, strict=True))
        modules = _members(nearest, np.abs(r), centres.shape[1], sizes)
        return _ranked(search, modules, runner)

    key = content_key(prepared.digest, order, count, sizes.start, sizes.stop)
    found = prepared.cache.fetch(MODULES, key, compute)[0]
    ends = np.cumsum(found["sizes"])
    return Modules(np.split(found["genes"], ends)[:-1], np.split(found["r"], ends)[:-1])


def _runs(prepared: Prepared) -> list[np.ndarray]:
    """Runs of whole bands."""
    width = max(prepared.slab, min(prepared.recipe.design.n_samples, layout.MODULE_SAMPLES))
    starts = prepared.starts
    runs = packed(np.diff(starts) * width / (layout.VALUES_AT_ONCE / 2))
    genes = [np.arange(starts[run.start], starts[run.stop]) for run in runs]
    return [own for own in genes if len(own)]


def _members(
    nearest: np.ndarray, closeness: np.ndarray, n_samples: int, sizes: range
) -> list[np.ndarray]:
    close = np.flatnonzero(closeness >= min(_ERRORS / np.sqrt(n_samples), _CLOSE))
    close = close[np.argsort(-closeness[close], kind="stable")]
    found = [close[nearest[close] == centre][: sizes[-1]] for centre in np.unique(nearest)]
    return [np.sort(genes) for genes in found if len(genes) in sizes]


def _ranked(search: _Search, modules: list[np.ndarray], runner: Runner) -> Arrays:
    sizes = np.array([len(genes) for genes in modules], np.int64)
    if not modules:
        return {"sizes": sizes, "genes": sizes, "r": np.empty(0)}
    runs = [modules[run] for run in packed(sizes / layout.PANEL_GENES)]
    parts = runner.map("Summarising modules", _Search.loadings, search, runs)
    loadings = [r for part in parts for r in part]
    ranks = np.argsort([-np.square(r).sum() for r in loadings], kind="stable")
    return {
        "sizes": sizes[ranks],
        "genes": np.concatenate([modules[number] for number in ranks]),
        "r": np.concatenate([loadings[number] for number in ranks]),
    }


def eigengenes(prepared: Prepared, modules: Modules) -> Counted[np.ndarray]:
    """Module x sample, with mean 0 and SD 1. The classes keep their differences in level."""
    positions = prepared.genes[np.concatenate(modules.genes)]
    owners = np.repeat(np.arange(len(modules.genes)), [len(genes) for genes in modules.genes])
    weights, order = np.concatenate(modules.r), np.argsort(positions)
    recipe = replace(prepared.recipe, view=View(False, scale_free=False))
    store, everyone = recipe.expression.store, slice(0, recipe.design.n_samples)

    def compute() -> Arrays:
        scores = np.zeros((len(modules.genes), everyone.stop))
        for run in split_genes(store, positions[order], store.band_size):
            values, kept, _ = recipe.usable(run)
            prepared.recipe.view.method.once_scored.standardise(values, everyone, centre=True)
            members = order[np.searchsorted(positions, run[kept], sorter=order)]
            for member, row in zip(members, values, strict=True):
                scores[owners[member]] += weights[member] * np.nan_to_num(row)
        return {"scores": _unit_length(scores) * np.sqrt(everyone.stop)}

    key = content_key(store.digest, prepared.recipe.identity, positions, owners, weights)
    entry, fresh = prepared.cache.fetch(EIGENGENES, key, compute)
    return Counted(entry["scores"], fresh, not fresh)
