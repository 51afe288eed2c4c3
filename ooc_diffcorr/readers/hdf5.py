"""HDF5 files: tells AnnData, Cell Ranger and loom apart, and reads loom."""

from contextlib import ExitStack
from typing import TYPE_CHECKING

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.readers import annotated, tenx
from ooc_diffcorr.readers.annotated import Layer
from ooc_diffcorr.readers.arrays import array_source, check_numeric, explained, strings
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Labels, Source

if TYPE_CHECKING:
    import h5py

ENDINGS = (".h5ad", ".h5", ".hdf5", ".loom")
# The attributes under which loompy, velocyto, scanpy and Seurat keep the ids.
_LOOM_GENES = ("Gene", "var_names", "gene_names", "GeneName", "gene_name", "Accession")
_LOOM_CELLS = ("CellID", "obs_names", "cell_names", "cell_id", "Barcode")


def open_hdf5(url: str, layer: Layer, stack: ExitStack) -> Source:
    import h5py

    fs, path = files.filesystem(url)
    with explained(url):
        handle = path if files.is_local(url) else stack.enter_context(fs.open(path, "rb"))
        root = stack.enter_context(h5py.File(handle, "r"))
        if "obs" in root and "mod" not in root:
            return annotated.open_h5ad(root, handle, layer, url)
        if "row_attrs" in root:
            return _open_loom(root, layer, url)
        groups = [name for name in root if f"{name}/indptr" in root and f"{name}/barcodes" in root]
        if groups:
            return tenx.open_h5(root, groups, layer.name, url)
    raise UserError(
        f"{url} is HDF5, but not AnnData, loom or a Cell Ranger matrix. "
        "Export the matrix as TSV or .h5ad with the program that wrote it."
    )


def _open_loom(root: "h5py.File", layer: Layer, url: str) -> Source:
    paths = {"X": "matrix"} | {name: f"layers/{name}" for name in root.get("layers", ())}
    for path in paths.values():
        check_numeric(root[path], url)
    chosen = layer.choose(list(paths), lambda name: root[paths[name]], url)
    matrix = root[paths[chosen]]
    n_genes, n_cells = matrix.shape
    check_size(n_genes, n_cells, url)
    genes = _attributes(root["row_attrs"], n_genes)
    cells = _attributes(root["col_attrs"], n_cells)
    labels = Labels(
        strings(genes.pop(_id_attribute(genes, _LOOM_GENES, url))),
        strings(cells.pop(_id_attribute(cells, _LOOM_CELLS, url))),
        {name: [label or None for label in strings(column)] for name, column in cells.items()},
        layer.notes(chosen),
        lies=GENES_IN_ROWS,
    )
    return array_source(labels, matrix, url, genes_in_rows=True)


def _attributes(group: "h5py.Group", length: int) -> "dict[str, h5py.Dataset]":
    """Those with one value for each gene or cell, which leaves out embeddings."""
    return {name: part for name, part in group.items() if getattr(part, "shape", ()) == (length,)}


def _id_attribute(attributes: "dict[str, h5py.Dataset]", usual: tuple[str, ...], url: str) -> str:
    for name in usual:
        if name in attributes:
            return name
    raise UserError(
        f"{url} has no ids under a usual name such as {usual[0]!r}, only {list(attributes)[:20]}. "
        "Read it with anndata.io.read_loom, and pass the AnnData or save it as .h5ad."
    )
