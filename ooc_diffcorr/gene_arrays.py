"""Gene x gene matrices as lazy Dask arrays."""

from dataclasses import dataclass
from typing import Annotated, Unpack

import dask.array as da
import numpy as np
from numpy.typing import DTypeLike

from ooc_diffcorr.engine.cache import content_key
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.expression import Expression
from ooc_diffcorr.matrix.sheet import as_text, require_column
from ooc_diffcorr.options.checks import checked
from ooc_diffcorr.options.declaration import Option
from ooc_diffcorr.options.describing import takes
from ooc_diffcorr.options.reading import InputOptions
from ooc_diffcorr.options.shared import CacheOption
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.options.values import TransformOption
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.stats import associations, rows
from ooc_diffcorr.stats.panel import Panel
from ooc_diffcorr.stats.products import Products

_SLAB = 4096


class ArrayOptions(InputOptions, TransformOption, CacheOption, total=False):
    block_size: Annotated[int, Option("Genes along the side of a block.", 2048, least=1)]


@takes(ArrayOptions)
def correlation(
    data: MatrixSource,
    by: str | None = None,
    group: str | None = None,
    **options: Unpack[ArrayOptions],
) -> da.Array:
    """Pearson's r of every two genes, in the order of `read(data).genes`.

    With `by` and `group`, within that class alone. A pair that shares fewer than 4 samples, or
    has a constant gene, is NaN.
    """
    return _matrix(associations.CORRELATION, data, by, group, options)


@takes(ArrayOptions)
def covariance_distance(
    data: MatrixSource,
    by: str | None = None,
    group: str | None = None,
    **options: Unpack[ArrayOptions],
) -> da.Array:
    """The standard deviation of the difference of every two genes. See `correlation`."""
    return _matrix(associations.DISTANCE, data, by, group, options)


def _matrix(
    measure: int, source: MatrixSource, by: str | None, group: str | None, options: ArrayOptions
) -> da.Array:
    reading = checked(ArrayOptions, options)
    transform, block_size = reading.pop("transform"), reading.pop("block_size")
    data = read(source, prefer_counts=transform == "auto", **reading)
    columns = np.arange(data.store.n_samples)
    if by is not None or group is not None:
        classes = as_text(require_column(data.samples, by or "", "by"))
        columns = np.flatnonzero(classes == str(group))
        if not len(columns):
            choices = listing(sorted(classes.dropna().unique()), 20)
            raise UserError(f"{by!r} has no class {group!r}. Give group= one of: {choices}.")
    if len(columns) < 2:
        raise UserError("A gene x gene matrix needs at least two samples. Give more.")
    expression = Expression.of(data.store, columns, transform)
    genes = da.arange(data.store.n_genes, chunks=block_size)
    name = f"gene-matrix-{content_key(data.store.digest, expression.identity, measure, block_size)}"
    block, meta = _Block(expression, measure), np.empty((0, 0))
    return da.blockwise(block, "ij", genes, "i", genes, "j", name=name, meta=meta)


@dataclass(frozen=True)
class _Block:
    expression: Expression
    measure: int

    def __call__(self, left: np.ndarray, right: np.ndarray) -> np.ndarray:
        products = Products(self._panel(left), self._panel(right), self.measure, 1, np.float64)
        block = products.matrix(np.zeros(len(self.expression.columns), np.int8))[0]
        is_distance = self.measure == associations.DISTANCE
        # A gene against itself is known exactly, where rounding would leave it slightly off.
        block[(left[:, None] == right) & ~np.isnan(block)] = 0 if is_distance else 1
        if not is_distance and len(self.expression.columns) < associations.MIN_SAMPLES:
            block[:] = np.nan
        return block if is_distance else np.clip(block, -1, 1, out=block)

    def _panel(self, genes: np.ndarray) -> Panel:
        n = len(self.expression.columns)
        slabs = [slice(start, min(start + _SLAB, n)) for start in range(0, n, _SLAB)]
        first = self.expression.of_samples(slabs[0]).read(genes)
        level = np.nan_to_num(rows.median(first))[:, None]  # keeps the sums from cancelling

        def load(samples: slice, chosen: np.ndarray, dtype: DTypeLike) -> np.ndarray:
            values = (
                first if samples == slabs[0] else self.expression.of_samples(samples).read(chosen)
            )
            return np.ascontiguousarray((values - level).T, dtype=dtype)

        return Panel(load, genes, slabs, self.expression.store.n_missing > 0)
