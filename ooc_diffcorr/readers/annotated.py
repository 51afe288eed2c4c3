"""AnnData: in memory, as .h5ad and as .zarr."""

import json
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter
from ooc_diffcorr.readers.arrays import check_numeric, write_matrix
from ooc_diffcorr.readers.source import SAMPLES_IN_ROWS, Labels, Source, as_cells, as_ids


def matrix_of(data: Any, layer: str | None, name: str) -> tuple[Any, pd.Index]:
    """The chosen matrix of an AnnData object, and its genes."""
    choices = [key for key in data.layers if key] + ["raw"] * (data.raw is not None)
    _check_layer(layer, choices, data.X is not None, name)
    if layer in (None, "X"):
        return data.X, data.var_names
    if layer in data.layers:
        return data.layers[layer], data.var_names
    return data.raw.X, data.raw.var_names


def cell_source(matrix: Any, genes: pd.Index, cells: pd.DataFrame, name: str) -> Source:
    check_numeric(matrix, name)
    if tuple(matrix.shape) != (len(cells), len(genes)):
        raise UserError(f"{name}: obs and var do not fit the matrix. Export the data again.")
    labels = Labels(as_ids(genes), as_ids(cells.index), as_cells(cells), lies=SAMPLES_IN_ROWS)

    def write(writer: StoreWriter) -> None:
        with _explained(name):
            write_matrix(writer, matrix, genes_in_rows=False)

    return Source(labels, write)


def open_h5ad(url: str, layer: str | None, stack: ExitStack) -> Source:
    import h5py

    fs, path = files.filesystem(url)
    with _explained(url):
        handle = path if files.is_local(url) else stack.enter_context(fs.open(path, "rb"))
        root = stack.enter_context(h5py.File(handle, "r"))
        if isinstance(root["obs"], h5py.Group):
            return _open_group(root, layer, url)
        # Before anndata 0.7 the layout was another, which can only be read whole.
        import anndata

        data = anndata.read_h5ad(handle)
        return cell_source(*matrix_of(data, layer, url), data.obs, url)


def open_zarr(url: str, layer: str | None, names: list[str]) -> Source:
    """`names` are the files in the folder."""
    import zarr

    fs, path = files.filesystem(url)
    with _explained(url):
        for name in names:
            if name.endswith((".zarray", ".zmetadata", "zarr.json")):
                json.loads(fs.cat_file(f"{path}/{name}"), object_hook=_refuse_pickle)
        return _open_group(zarr.open_group(url, mode="r"), layer, url)


def _refuse_pickle(entry: dict[str, Any]) -> dict[str, Any]:
    # Zarr would unpickle such an array, and so run whatever code is in it.
    if entry.get("id", entry.get("name")) in ("pickle", "numcodecs.pickle"):
        raise ValueError("it holds pickled data, which is never read")
    return entry


def _open_group(root: Any, layer: str | None, url: str) -> Source:
    from anndata.io import read_elem, sparse_dataset

    layers = list(root["layers"]) if "layers" in root else []
    _check_layer(layer, layers + ["raw"] * ("raw/X" in root), "X" in root, url)
    if layer in (None, "X"):
        matrix, genes = root["X"], root["var"]
    elif layer in layers:
        matrix, genes = root["layers"][layer], root["var"]
    else:
        matrix, genes = root["raw/X"], root["raw/var"]
    matrix = matrix if hasattr(matrix, "dtype") else sparse_dataset(matrix)
    check_size(matrix.shape[1], matrix.shape[0], url)
    return cell_source(matrix, read_elem(genes).index, read_elem(root["obs"]), url)


def _check_layer(layer: str | None, choices: list[str], has_x: bool, name: str) -> None:
    choices = ["X"] * has_x + choices
    if (layer or "X") not in choices:
        raise UserError(f"{name} has no layer {layer or 'X'!r}. Choose `layer` from {choices}.")


@contextmanager
def _explained(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about old layouts, and parts that we do not read
            yield
    except UserError:
        raise
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        if getattr(error, "errno", None):
            raise
        raise UserError(
            f"{name} is truncated, damaged or not AnnData ({error}). Download or export it again."
        ) from error
