"""Finds the reader for an input, and returns the input's conversion."""

import os
import posixpath
from contextlib import ExitStack
from typing import Any

import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError, listing
from ooc_diffcorr.matrix.store import Store, read_record
from ooc_diffcorr.matrix.store_format import CHECKSUMS, RECORD
from ooc_diffcorr.readers import annotated, arrays, cdt, frames, gct, geo, htseq, tenx, text
from ooc_diffcorr.readers.annotated import Layer
from ooc_diffcorr.readers.conversions import Conversion, Converter
from ooc_diffcorr.readers.delimited import open_table
from ooc_diffcorr.readers.numbers import NumberStyle
from ooc_diffcorr.readers.source import Source

_PARQUET = (".parquet", ".pq")


def name_of(source: Any) -> str:
    """What messages call an input."""
    if isinstance(source, str | os.PathLike):
        return files.absolute(source)
    return f"The {type(source).__name__}"


def from_location(url: str, converter: Converter, layer: Layer, decimal: str | None) -> Conversion:
    fs, path = files.filesystem(url)
    if fs.isdir(path):
        return _from_folder(url, converter, layer)
    if not fs.exists(path):
        raise UserError(f"There is no file or folder {url}. Check the path.")
    if url.endswith(("matrix.mtx", "matrix.mtx.gz")):
        folder, name = posixpath.split(url)
        return _from_folder(folder, converter, layer, name)
    is_h5ad, is_parquet = url.lower().endswith(".h5ad"), url.lower().endswith(_PARQUET)
    if not (is_h5ad or text.is_workbook(url)):
        refuse_layer(layer.name, url)

    def opener() -> Source:
        if is_h5ad:
            return annotated.open_h5ad(url, layer, stack)
        return (
            frames.open_parquet(url, stack) if is_parquet else _open_text(url, layer.name, decimal)
        )

    with ExitStack() as stack:
        return converter.convert(
            lambda: [files.file_digest(url), layer.name, is_h5ad and layer.prefer_counts, decimal],
            opener,
        )


def _open_text(url: str, sheet: str | None, decimal: str | None) -> Source:
    style = None if decimal is None else NumberStyle(decimal, grouped=True)
    head, lines = text.peek(text.read_lines(url, sheet, decimal or "."), 4)
    if text.is_workbook(url):
        return open_table(url, lines, style or NumberStyle(), "\t")
    if gct.is_gct(head):
        return gct.open_gct(url, lines, style)
    if geo.is_series_matrix(head):
        return geo.open_series_matrix(url, lines, style)
    if cdt.is_cdt(head):
        return cdt.open_cdt(url, lines, style)
    return open_table(url, lines, style)


def _from_folder(
    url: str, converter: Converter, layer: Layer, matrix: str | None = None
) -> Conversion:
    fs, path = files.filesystem(url)
    names = sorted(posixpath.basename(name) for name in fs.ls(path, detail=False))
    if read_record(url) is not None or posixpath.dirname(CHECKSUMS) in names:
        refuse_layer(layer.name, url)
        return Conversion.of(Store.open(url))

    def content(parts: list[str]) -> list[Any]:
        return [vars(layer), [(part, files.file_digest(f"{url}/{part}")) for part in parts]]

    if RECORD in names or ".zgroup" in names:
        parts = sorted(posixpath.relpath(name, path) for name in fs.find(path))
        return converter.convert(
            lambda: content(parts), lambda: annotated.open_zarr(url, layer, parts)
        )
    refuse_layer(layer.name, url)
    names = [name for name in names if not name.startswith(".")]
    if parts := tenx.tenx_files(url, names, matrix):
        return converter.convert(lambda: content(parts), lambda: tenx.open_tenx(url, parts))
    if parts := htseq.count_files(url, names):
        found = converter.convert(lambda: content(parts), lambda: htseq.open_counts(url, parts))
        if others := sorted(set(names) - set(parts)):
            found.labels.notes.append(
                f"Files that are not HTSeq counts were skipped: {listing(others)}."
            )
        return found
    raise UserError(
        f"The folder {url} is not a store, AnnData, a 10x matrix or a set of HTSeq count files. "
        "Give the path of the matrix file itself."
    )


def from_memory(
    source: Any, converter: Converter, layer: Layer, row_ids: Any, column_ids: Any
) -> Conversion:
    name = converter.name
    if is_anndata(source):
        matrix, opened = annotated.open_object(source, layer, name)
        return converter.convert_values(["cells", arrays.matrix_digest(matrix)], opened)
    refuse_layer(layer.name, name)
    if isinstance(source, pd.DataFrame):
        return converter.convert_values(*frames.open_frame(source, name))
    if hasattr(source, "get_partition") and hasattr(source, "columns"):
        return converter.convert(
            lambda: frames.partitions_digest(source),
            lambda: frames.open_frames(frames.partitions(source), name),
        )
    if is_array(source):
        opened = arrays.open_array(source, row_ids, column_ids)
        return converter.convert_values(arrays.matrix_digest(source), opened)
    raise UserError(f"{name} is not a matrix. Give a path, a DataFrame, an AnnData or an array.")


def is_anndata(source: Any) -> bool:
    return hasattr(type(source), "obs_names")


def is_array(source: Any) -> bool:
    return (
        not isinstance(source, pd.DataFrame)
        and hasattr(source, "shape")
        and hasattr(source, "dtype")
    )


def refuse_layer(layer: str | None, name: str) -> None:
    if layer is not None:
        raise UserError(f"{name} has no layers. Leave out `layer`, which is for AnnData and xlsx.")
