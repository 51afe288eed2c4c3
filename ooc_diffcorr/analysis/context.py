"""One analysis: its data, design, cache and workers, set up from the shared options."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from importlib.metadata import version
from platform import python_version
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.components import principal_components
from ooc_diffcorr.analysis.names import GeneNames, with_symbols
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.prepared import Prepared, merged
from ooc_diffcorr.analysis.recipe import Dropped, Recipe, View
from ooc_diffcorr.analysis.results import FORMAT_VERSION
from ooc_diffcorr.analysis.samples import (
    choose_design,
    exclusions,
    with_bins,
    with_room_for_samples,
)
from ooc_diffcorr.analysis.shown import ShownValues
from ooc_diffcorr.analysis.values import Values, choose_values
from ooc_diffcorr.analysis.variable import most_variable
from ooc_diffcorr.engine.backends import open_backend
from ooc_diffcorr.engine.cache import Cache, content_key
from ooc_diffcorr.engine.memory import Budget, parse_memory
from ooc_diffcorr.engine.runner import Runner, Work
from ooc_diffcorr.errors import DesignWarning, NotApplicableError, UserError, listing
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import Design, label_samples
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.matrix.selection import Exclusions
from ooc_diffcorr.options.types import GeneList, MatrixSource
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.readers.lists import read_gene_list, read_symbols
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
    excluded: Dropped = field(default_factory=dict)  # the genes that do not take part
    n_first: int | None = None  # of two joined matrices, the genes in the first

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
        names = content_key(
            self.data.genes.tolist(), self.data.symbols.tolist(), self.design.classes, self.genes
        )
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
        return np.intersect1d(found["row"], self.genes)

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
            raise NotApplicableError(
                f"Only {count} of the genes can be tested, and two are needed (left out: "
                f"{reasons or 'none'}). Give more genes, or relax the filters."
            )

    @property
    def shown_values(self) -> ShownValues:
        recipe = self.recipe(View(False, scale_free=False))
        return ShownValues(recipe, self.data.genes, self.data.sample_ids)

    def table_of(self, genes: Iterable[int], per_class: int | None = None) -> pd.DataFrame:
        return self.shown_values.of(np.fromiter(genes, np.int64), per_class)

    def shown_names(self, genes: np.ndarray) -> pd.DataFrame:
        """The columns that name genes in a table: `symbol` only if symbols were given."""
        return self.gene_table(genes)[
            ["gene"] if self.options.symbols is None else ["gene", "symbol"]
        ]

    def gene_table(self, genes: np.ndarray) -> pd.DataFrame:
        """The `gene` and `symbol` of these store positions."""
        return pd.DataFrame({"gene": self.data.genes[genes], "symbol": self.data.symbols[genes]})

    def left_out(self, tested: np.ndarray, dropped: Dropped) -> pd.DataFrame:
        """The `gene`, `symbol` and `reason` of every gene of the data that was not tested."""
        reasons = np.full(len(self.data.genes), "not among the chosen genes", object)
        for reason, genes in merged([self.excluded, dropped]).items():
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
        # The design counts these.
        on_reading = [note for note in self.data.notes if not note.startswith(UNLISTED)]
        return {
            "format_version": FORMAT_VERSION,
            "kind": kind,
            **figures,
            "blocks_computed": self.runner.work.computed,
            "blocks_reused": self.runner.work.reused,
            "classes": dict(zip(self.design.classes, self.design.sizes.tolist(), strict=True)),
            "parameters": self.options.recorded() | parameters,
            **self.values.recorded,
            "input_hash": self.data.store.digest,
            "versions": dict(_versions()),
            "dropped_genes": counts,
            "n_dropped_samples": self.data.store.n_samples - self.design.n_samples,
            "doubts": list(self.doubts),
            "notes": [*on_reading, *self.design.notes, *self.notes, *left_out],
        }


@lru_cache
def _versions() -> dict[str, str]:
    libraries = {name: version(name) for name in ("numpy", "numba", "dask", "zarr")}
    return {"ooc_diffcorr": __version__, "python": python_version(), **libraries}


@dataclass(frozen=True)
class Study:
    """One reading of the input, and one set of workers. It may serve several analyses."""

    options: Options
    data: Dataset
    cache: Cache
    runner: Runner

    def analysis(self, excluded: Exclusions | None = None) -> Analysis:
        """Of the samples that the options choose, less any that are `excluded` besides."""
        data, runner, cache = self.data, self.runner, self.cache
        excluded = exclusions(data, self.options) | (excluded or {})
        design, unit, doubts = choose_design(data, self.options, excluded)
        options = replace(self.options, unit=unit)
        values = choose_values(options, data, design, runner, cache)
        genes, notes = np.arange(data.store.n_genes), list(values.notes)
        doubts = [*values.doubts, *doubts]
        analysis = Analysis(options, data, design, values, cache, runner, genes, notes, doubts)
        if options.top_variable:
            analysis = with_most_variable(analysis, options.top_variable)
        return _with_components(analysis) if options.components else analysis


@contextmanager
def open_study(source: MatrixSource, options: Options) -> Iterator[Study]:
    """Read and check the input, then hold the workers for as long as the block runs."""
    memory, cache = parse_memory(options.memory), Cache.at(options.cache)
    counts = options.prefers_counts
    data = read(source, options.samples, cache=cache.url, prefer_counts=counts, **options.reading)
    data, options = with_bins(data, options)
    if options.symbols is not None:
        symbols = read_symbols(options.symbols)
        if (named := with_symbols(data, symbols)) is data:
            raise UserError(
                f"No id of `symbols` is in the matrix. It has {listing(list(symbols)[:3])}, and "
                f"the matrix {listing(data.genes[:3])}. Put the matrix's ids in its first column."
            )
        data, options = named, replace(options, symbols=symbols)
    # A mistake in the classes should not have to wait for a cluster's queue.
    label_samples(data.aligned_samples(), options.by, options.groups, exclusions(data, options))
    needed = [data.store.url, cache.url]
    with open_backend(options.cluster, options.workers, memory, needed) as backend:
        budget = with_room_for_samples(backend.budget, data, options)
        yield Study(options, data, cache, Runner(backend, options.progress).within(budget))


@contextmanager
def open_analysis(source: MatrixSource, options: Options) -> Iterator[Analysis]:
    with open_study(source, options) as study:
        yield study.analysis()


def with_most_variable(analysis: Analysis, count: int) -> Analysis:
    genes = most_variable(analysis.recipe(View(False)), count, analysis.runner, analysis.cache)
    analysis.notes.append(
        f"Kept the {len(genes):,} most variable of {len(analysis.genes):,} genes, chosen blind to "
        "the labels."
    )
    excluded = {"too little variation": np.setdiff1d(analysis.genes, genes)}
    return replace(analysis, genes=genes, excluded=excluded)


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
