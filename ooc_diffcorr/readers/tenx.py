"""Cell Ranger's matrices: a folder of matrix.mtx, barcodes and features, or one HDF5 file."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.matrix.store_writer import StoreWriter, checked
from ooc_diffcorr.readers import market, text
from ooc_diffcorr.readers.arrays import array_source, strings, write_matrix
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Labels, Source

if TYPE_CHECKING:
    import h5py
    from scipy.sparse import csr_array

_MATRIX = re.compile(r"(.*)matrix\.mtx(\.gz)?")
_GENE = "Gene Expression"


def is_matrix(url: str) -> bool:
    return _MATRIX.fullmatch(files.split(url)[1]) is not None


def tenx_files(url: str, names: list[str], chosen: str | None = None) -> list[str]:
    """The matrix, features and barcodes among these names; empty if there is no matrix."""
    matrices = [name for name in names if _MATRIX.fullmatch(name) and chosen in (None, name)]
    if not matrices:
        return []
    if len(matrices) > 1:
        raise UserError(f"{url} holds several matrices: {matrices[:5]}. Give the path of one.")
    found, prefix = matrices[:1], _MATRIX.sub(r"\1", matrices[0])
    for kinds in (("features", "genes"), ("barcodes",)):
        options = [f"{prefix}{kind}.tsv{ending}" for kind in kinds for ending in ("", ".gz")]
        present = [name for name in options if name in names]
        if not present:
            raise UserError(f"{url} lacks {options[0]}. Put it beside {matrices[0]}.")
        found.append(present[0])
    return found


def open_tenx(url: str, names: list[str]) -> Source:
    matrix_url, features_url, barcodes_url = (files.join(url, name) for name in names)
    shape = market.claimed_shape(matrix_url)
    features, barcodes = _rows(features_url, shape[0]), _rows(barcodes_url, shape[1])
    if shape != (len(features), len(barcodes)):
        raise UserError(
            f"{matrix_url} is {shape[0]:,} x {shape[1]:,}, which is not the number of features "
            "and of barcodes. Use the three files of one run."
        )
    labels, kept = _labels(
        [(fields[1:2] or fields)[0] or fields[0] for fields in features],
        [fields[2] if len(fields) > 2 else "" for fields in features],
        [fields[0] for fields in barcodes],
    )

    def write(writer: StoreWriter) -> None:
        write_matrix(writer, _only(market.read_transposed(matrix_url), kept), False)

    return Source(labels, write)


def _rows(url: str, expected: int) -> list[list[str]]:
    return [text.split(line, "\t") for _, line in islice(text.read_lines(url), expected + 1)]


def open_h5(root: "h5py.File", groups: list[str], chosen: str | None, url: str) -> Source:
    """Before Cell Ranger 3 there was a group for each genome."""
    if chosen not in groups and (chosen is not None or len(groups) > 1):
        raise UserError(f"{url} holds the matrices {groups}. Choose one with `layer`.")
    group = root[chosen or groups[0]]
    n_features, n_cells = map(int, group["shape"][:])
    check_size(n_features, n_cells, url)
    parts = ("features/name", "features/feature_type") if "features" in group else ("gene_names",)
    lengths = [len(group[part]) for part in (*parts, "barcodes", "indptr")]
    if lengths != [*[n_features] * len(parts), n_cells, n_cells + 1]:
        raise ValueError("its ids do not fit its matrix")
    genes = strings(group[parts[0]])
    kinds = strings(group[parts[1]]) if len(parts) > 1 else [_GENE] * n_features
    labels, kept = _labels(genes, kinds, strings(group["barcodes"]))
    return array_source(labels, _Cells(group, group["indptr"][:], kept), url, genes_in_rows=False)


@dataclass(frozen=True)
class _Cells:
    """The cells x genes matrix of an HDF5 group, read a slab at a time."""

    group: "h5py.Group"
    starts: np.ndarray  # of each cell's entries
    kept: np.ndarray  # for each feature
    format = "csr"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.starts) - 1, int(self.kept.sum())

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(self.group["data"].dtype)

    def __getitem__(self, cells: slice) -> "csr_array":
        from scipy.sparse import csr_array

        starts = self.starts[cells.start : cells.stop + 1]
        entries = slice(int(starts[0]), int(starts[-1]))
        parts = self.group["data"][entries], self.group["indices"][entries], starts - starts[0]
        return _only(checked(csr_array(parts, (len(starts) - 1, len(self.kept)))), self.kept)


def _labels(genes: list[str], kinds: list[str], barcodes: list[str]) -> tuple[Labels, np.ndarray]:
    """The labels, and which of the features they keep."""
    kept = np.array([kind == _GENE for kind in kinds] if _GENE in kinds else [True] * len(kinds))
    labels = Labels([genes[at] for at in np.flatnonzero(kept)], barcodes, lies=GENES_IN_ROWS)
    if not kept.all():
        others = ", ".join(sorted(set(kinds) - {_GENE}))
        labels.notes.append(
            f"Features that are not genes were skipped: {(~kept).sum()} ({others})."
        )
    return labels, kept


def _only(matrix: "csr_array", kept: np.ndarray) -> "csr_array":
    return matrix if kept.all() else matrix[:, np.flatnonzero(kept)]
