"""One analysis: its data, design, cache and workers, set up from the shared options."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.components import principal_components
from ooc_diffcorr.analysis.names import GeneNames
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.prepared import Prepared
from ooc_diffcorr.analysis.recipe import Dropped, Recipe, View
from ooc_diffcorr.analysis.results import FORMAT_VERSION
from ooc_diffcorr.analysis.values import Values, choose_values
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.cache import Cache, content_key
from ooc_diffcorr.engine.memory import Budget, parse_memory
from ooc_diffcorr.engine.runner import Runner, Work
from ooc_diffcorr.errors import DesignWarning, UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import Design, make_design
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.options.types import GeneList, MatrixSource
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.readers.lists import read_gene_list
from ooc_diffcorr.readers.matching import UNLISTED
from ooc_diffcorr.stats.methods import Method
from ooc_diffcorr.stats.products import GapCost, gap_cost
from ooc_diffcorr.version import __version__


@dataclass(frozen=True)
class Analysis:
    options: Options
    data: Dataset
    design: Design
    values: Values
    cache: Cache
    runner: Runner
    genes: np.ndarray  # the ascending store positions that take part
    notes: list[str]
    doubts: list[str]  # about the data or the design. They are said before any finding.

    @cached_property
    def names(self) -> GeneNames:
        return GeneNames(self.data)

    @property
    def budget(self) -> Budget:
        return self.runner.budget

    @property
    def expression(self) -> Expression:
        return self.values.expression

    @property
    def method(self) -> Method:
        return self.values.method

    @property
    def gap_cost(self) -> GapCost:
        return gap_cost(self.expression.store.n_missing > 0)

    @property
    def identity(self) -> list[object]:
        """The data, the design and the shared options, for cache keys."""
        names = content_key(self.data.genes.tolist(), self.design.classes, self.genes)
        prepared = self.recipe(self.exchangeable()).identity
        return [self.expression.store.digest, names, prepared, self.options.recorded()]

    def within(self, budget: Budget) -> "Analysis":
        """The same analysis, with as many threads as a plan has room for."""
        return replace(self, runner=self.runner.within(budget))

    def for_step(self) -> "Analysis":
        """A copy with its own notes and its own count of work."""
        return replace(
            self,
            runner=replace(self.runner, work=Work()),
            notes=[*self.notes],
            doubts=[*self.doubts],
        )

    def recipe(self, view: View) -> Recipe:
        return Recipe(self.expression, self.design, self.values.filters, view)

    def exchangeable(self, scale_free: bool = True, null: bool = False) -> View:
        """The view whose labels can be permuted, with the chosen method and centring."""
        center = self.options.center
        sparing = null and center == "auto" and bool(self.design.lost.any())
        return View(True, self.method, center, scale_free, sparing)

    def prepare(self, view: View, slab: int, runs: list[np.ndarray], dry_run: bool) -> Prepared:
        """These runs of genes in the cache. A dry run only looks for them there."""
        planned = Prepared.plan(self.recipe(view), self.cache, slab, runs)
        return planned.peek() if dry_run else planned.build(self.runner)

    def warn(self, message: str) -> None:
        """Say now, before the work, and again in the summary."""
        warnings.warn(message, DesignWarning, stacklevel=2)
        self.notes.append(message)

    def find_genes(self, listed: GeneList, keyword: str) -> np.ndarray:
        """The ascending store positions of a file or an iterable of ids. Others are counted."""
        names = pd.Index(read_gene_list(listed)).unique()
        found = self.names.rows_of(names)
        self.note_unknown(
            names[~names.isin(found["name"])],
            len(names),
            keyword,
        )
        return np.unique(found["row"])

    def note_unknown(self, unknown: pd.Index, n_listed: int, keyword: str) -> None:
        if len(unknown) == n_listed:
            raise UserError(
                f"No id of `{keyword}` is in the matrix. The list has "
                f"{listing(unknown, 3) or 'none'}, and the matrix {listing(self.data.genes[:3])}. "
                "Use the same kind of id in both."
            )
        if len(unknown):
            self.notes.append(
                f"{len(unknown):,} of the {n_listed:,} ids of --{keyword.replace('_', '-')} "
                f"are not in the matrix: {listing(unknown, 3)}."
            )

    def require_genes(self, count: int, dropped: Dropped) -> None:
        if count < 2:
            reasons = "; ".join(f"{len(own):,} with {why}" for why, own in dropped.items())
            raise UserError(
                f"Only {count} of the genes can be tested, and two are needed (left out: "
                f"{reasons or 'none'}). Give more genes, or relax the filters."
            )

    def table_of(self, genes: Iterable[int], per_class: int | None = None) -> pd.DataFrame:
        """Testable genes as they were analysed, free of covariates, with columns (class, sample).

        `genes` are store positions. `per_class` thins large classes evenly, for plots.
        """
        positions, recipe = np.fromiter(genes, np.int64), self.recipe(View(False, scale_free=False))
        shown = np.concatenate([_evenly(span, per_class) for span in self.design.spans])
        step, parts, names = self.data.store.band_size, [np.empty((0, len(shown)))], []
        for start in range(0, len(positions), step):
            values, kept, _ = recipe.usable(positions[start : start + step])
            parts.append(values[:, shown])
            names += self.data.genes[positions[start : start + step][kept]].tolist()
        classes = np.array(self.design.classes, object)[self.design.labels[shown]]
        samples = self.data.samples.index[self.design.columns[shown]]
        columns = pd.MultiIndex.from_arrays([classes, samples], names=["class", "sample"])
        return pd.DataFrame(np.concatenate(parts), pd.Index(names, name="gene"), columns)

    def gene_table(self, genes: np.ndarray) -> pd.DataFrame:
        """The `gene` and `symbol` of these store positions."""
        return pd.DataFrame({"gene": self.data.genes[genes], "symbol": self.data.symbols[genes]})

    def left_out(self, tested: np.ndarray, dropped: Dropped) -> pd.DataFrame:
        """The `gene`, `symbol` and `reason` of every gene of the data that was not tested."""
        reasons = np.full(len(self.data.genes), "not among the chosen genes", object)
        for reason, genes in dropped.items():
            reasons[genes] = reason
        others = np.setdiff1d(np.arange(len(reasons)), tested)
        return self.gene_table(others).assign(reason=reasons[others]).astype(str)

    def summary(
        self, kind: str, figures: dict[str, Any], parameters: dict[str, Any], dropped: Dropped
    ) -> dict[str, Any]:
        """The content of summary.json. `figures` must hold n_genes and n_significant."""
        counts = {reason: len(genes) for reason, genes in dropped.items()}
        n_genes = figures["n_genes"] + sum(counts.values())
        left_out = [f"Left out {n:,} of {n_genes:,} genes with {why}." for why, n in counts.items()]
        # The design counts these among the samples that have no class.
        on_reading = [note for note in self.data.notes if not note.startswith(UNLISTED)]
        return {
            "format_version": FORMAT_VERSION,
            "kind": kind,
            **figures,
            "blocks_computed": self.runner.work.computed,
            "blocks_reused": self.runner.work.reused,
            "classes": dict(zip(self.design.classes, self.design.sizes.tolist(), strict=True)),
            "parameters": self.options.recorded() | parameters,
            "input_hash": self.data.store.digest,
            "versions": dict(_versions()),
            "dropped_genes": counts,
            "n_dropped_samples": self.data.store.n_samples - self.design.n_samples,
            "doubts": list(self.doubts),
            "notes": [*on_reading, *self.design.notes, *self.notes, *left_out],
        }


def _evenly(span: slice, most: int | None) -> np.ndarray:
    size = span.stop - span.start
    count = min(size, most or size)
    return span.start + np.arange(count) * size // count


@lru_cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "numba", "dask", "zarr")}
    return {"ooc_diffcorr": __version__, "python": python_version(), **libraries}


@contextmanager
def open_analysis(source: MatrixSource, options: Options) -> Iterator[Analysis]:
    """Read and check the input, then hold the workers for as long as the block runs."""
    memory, cache = parse_memory(options.memory), Cache.at(options.cache)
    data = read(
        source,
        options.samples,
        cache=cache.url,
        prefer_counts=options.prefers_counts,
        **options.reading,
    )
    design = make_design(
        data.samples, options.by, options.groups, options.covariates, options.strata, options.unit
    )
    needed = [data.store.url, cache.url]
    with open_backend(options.cluster, options.workers, memory, needed) as backend:
        runner = Runner(backend, options.progress)
        values = choose_values(options, data, design, runner, cache)
        genes, notes = np.arange(data.store.n_genes), list(values.notes)
        analysis = Analysis(
            options, data, design, values, cache, runner, genes, notes, list(values.doubts)
        )
        yield _with_components(analysis) if options.components else analysis


def _with_components(analysis: Analysis) -> Analysis:
    count = analysis.options.components
    if count >= analysis.design.sizes.min():
        raise UserError(
            f"`components={count}` leaves nothing of a class of {analysis.design.sizes.min()} "
            "samples. Use fewer components."
        )
    recipe = analysis.recipe(View(False, scale_free=False))
    components = principal_components(recipe, count, analysis.runner, analysis.cache)
    note = f"Regressed out the top {count} principal components within each class."
    return replace(analysis, design=analysis.design.with_covariates(components, note))
