"""Finds the reader for an object in memory, and returns its conversion."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeGuard

import pandas as pd

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.readers import annotated, arrays, frames
from ooc_diffcorr.readers.arrays import Matrix
from ooc_diffcorr.readers.conversions import Conversion, Converter
from ooc_diffcorr.readers.formats import Request
from ooc_diffcorr.readers.source import Source

if TYPE_CHECKING:
    import dask.dataframe as dd
    from anndata import AnnData


def from_memory(
    source: MatrixSource,
    converter: Converter,
    request: Request,
    row_ids: Iterable[object] | None,
    column_ids: Iterable[object] | None,
) -> Conversion:
    name = converter.name
    if is_anndata(source):
        return _from_matrix(*annotated.open_object(source, request.layer, name), converter)
    request.refuse_layer(name)
    if isinstance(source, pd.DataFrame):
        return converter.convert_values(*frames.open_frame(source, name, request.guide))
    if _is_dask_frame(source):
        digest = frames.partitions_digest(source)
        opened = frames.open_frames(frames.partitions(source), name, request.guide)
        return converter.convert_opened(
            digest, opened, lambda: frames.partitions_digest(source) != digest
        )
    if is_array(source):
        return _from_matrix(source, arrays.open_array(source, row_ids, column_ids), converter)
    raise UserError(f"{name} is not a matrix. Give a path, a DataFrame, an AnnData or an array.")


def _from_matrix(matrix: Matrix, source: Source, converter: Converter) -> Conversion:
    # A lazy or mapped array reads a file, and that may be rewritten meanwhile.
    digest = arrays.matrix_digest(matrix)
    return converter.convert_values(digest, source, lambda: arrays.matrix_digest(matrix) != digest)


def is_anndata(source: object) -> "TypeGuard[AnnData]":
    return hasattr(type(source), "obs_names")


def _is_dask_frame(source: object) -> "TypeGuard[dd.DataFrame]":
    return hasattr(type(source), "get_partition") and hasattr(source, "columns")


def may_be_table(source: object) -> bool:
    return isinstance(source, str | pd.DataFrame) or _is_dask_frame(source)


def is_array(source: object) -> TypeGuard[Matrix]:
    return not may_be_table(source) and hasattr(source, "shape") and hasattr(source, "dtype")
