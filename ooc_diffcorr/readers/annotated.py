"""AnnData: in memory, as .h5ad and as .zarr."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, TYPE_CHECKING, Any

import pandas as pd

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.readers.arrays import Matrix, array_source, check_numeric, explained, holds_counts
from ooc_diffcorr.readers.source import SAMPLES_IN_ROWS, Labels, Source, as_ids, as_table

if TYPE_CHECKING:
    import h5py
    from anndata import AnnData

_COUNTS_NAME = re.compile(r"count|umi|^raw$", re.I)


@dataclass(frozen=True)
class Layer:
    """Which matrix of an input to read: the one named, or else its counts or its main one."""

    name: str | None = None
    prefer_counts: bool = False

    def choose(self, names: list[str], matrix: Callable[[str], Matrix], source: str) -> str:
        """`names` are those of X, the layers and raw.X, and `matrix` opens one."""
        if self.name is None and self.prefer_counts:
            others = sorted(filter(_COUNTS_NAME.search, names), key=lambda name: name != "counts")
            # Where X is the only candidate, its values need no look.
            for name in ["X", *others] if others else []:
                if name in names and holds_counts(matrix(name)):
                    return name
        if (self.name or "X") not in names:
            raise UserError(
                f"{source} has no layer {self.name or 'X'!r}. Choose `layer` from {names}."
            )
        return self.name or "X"

    def notes(self, chosen: str) -> list[str]:
        if chosen == (self.name or "X"):
            return []
        place = "raw.X" if chosen == "raw" else f"the layer {chosen!r}"
        return [f"The counts in {place} were read instead of X. To read X, give --layer X."]


def open_object(data: "AnnData", layer: Layer, name: str) -> tuple[Matrix, Source]:
    """The chosen matrix of an AnnData object, and its source."""
    layers = [key for key in data.layers if key]
    names = ["X"] * (data.X is not None) + layers + ["raw"] * (data.raw is not None)

    def matrix(key: str) -> Any:
        if key == "X":
            return data.X
        return data.layers[key] if key in layers else data.raw.X

    chosen = layer.choose(names, matrix, name)
    genes = data.var_names if chosen in ("X", *layers) else data.raw.var_names
    values = matrix(chosen)
    return values, _cell_source(values, genes, data.obs[[]], layer.notes(chosen), name)


def _cell_source(
    matrix: Matrix, genes: pd.Index, cells: pd.DataFrame, notes: list[str], name: str
) -> Source:
    check_numeric(matrix, name)
    if tuple(matrix.shape) != (len(cells), len(genes)):
        raise UserError(f"{name}: obs and var do not fit the matrix. Export the data again.")
    labels = Labels(as_ids(genes), as_ids(cells.index), as_table(cells), notes)
    labels.lies = SAMPLES_IN_ROWS
    return array_source(labels, matrix, name, genes_in_rows=False)


def open_h5ad(root: "h5py.File", handle: str | IO[bytes], layer: Layer, url: str) -> Source:
    if not hasattr(root["obs"], "dtype"):
        return _open_group(root, layer, url)
    # Before anndata 0.7, obs was one array. That layout can only be read whole.
    import anndata

    data = anndata.read_h5ad(handle)
    source = open_object(data, layer, url)[1]
    source.labels.table = as_table(data.obs)
    return source


def open_zarr(url: str, layer: Layer, names: list[str]) -> Source:
    """`names` are the files in the folder."""
    import zarr

    fs, path = files.filesystem(url)
    with explained(url):
        for name in names:
            if name.endswith((".zarray", ".zmetadata", "zarr.json")):
                json.loads(fs.cat_file(files.join(path, name)), object_hook=_refuse_pickle)
        root = zarr.open_group(url, mode="r")
        if "obs" not in root or "var" not in root:
            raise UserError(
                f"{url} is Zarr, but neither AnnData nor a store. Open the array in Python, and "
                "pass it with `gene_ids` and `sample_ids`."
            )
        return _open_group(root, layer, url)


def _refuse_pickle(entry: dict[str, Any]) -> dict[str, Any]:
    # Zarr would unpickle such an array, and so run whatever code is in it.
    if entry.get("id", entry.get("name")) in ("pickle", "numcodecs.pickle"):
        raise ValueError("it holds pickled data, which is never read")
    return entry


def _open_group(root: Any, layer: Layer, url: str) -> Source:
    from anndata.io import read_elem, sparse_dataset

    paths = {"X": "X"} if "X" in root else {}
    for key in root.get("layers", ()):
        paths.setdefault(key, f"layers/{key}")
    if "raw/X" in root:
        paths.setdefault("raw", "raw/X")

    def matrix(key: str) -> Any:
        element = root[paths[key]]
        found = element if hasattr(element, "dtype") else sparse_dataset(element)
        check_size(found.shape[1], found.shape[0], url)
        return found

    chosen = layer.choose(list(paths), matrix, url)
    values = matrix(chosen)
    genes = read_elem(root["raw/var" if paths[chosen] == "raw/X" else "var"]).index
    return _cell_source(values, genes, read_elem(root["obs"]), layer.notes(chosen), url)
