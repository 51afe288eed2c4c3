"""Cell Ranger's folder of matrix.mtx, barcodes.tsv and features.tsv or genes.tsv."""

import re
import zlib
from typing import Any

import numpy as np

from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.store_format import check_size
from ooc_diffcorr.readers import text
from ooc_diffcorr.readers.arrays import write_matrix
from ooc_diffcorr.readers.source import GENES_IN_ROWS, Labels, Source

_MATRIX = re.compile(r"(.*)matrix\.mtx(\.gz)?")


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
    matrix_url, features_url, barcodes_url = (f"{url}/{name}" for name in names)
    shape = _claimed_shape(matrix_url)
    features = [text.split(line, "\t") for _, line in text.read_lines(features_url)]
    barcodes = [text.split(line, "\t")[0] for _, line in text.read_lines(barcodes_url)]
    if shape != (len(features), len(barcodes)):
        raise UserError(
            f"{matrix_url} is {shape[0]:,} x {shape[1]:,}, but there are {len(features):,} "
            f"features and {len(barcodes):,} barcodes. Use the three files of one run."
        )
    kinds = np.array([cells[2] if len(cells) > 2 else "" for cells in features])
    kept = kinds == "Gene Expression" if "Gene Expression" in kinds else np.ones(len(kinds), bool)
    genes = [(cells[1:2] or cells)[0] or cells[0] for cells in features]
    labels = Labels([genes[at] for at in np.flatnonzero(kept)], barcodes, lies=GENES_IN_ROWS)
    if not kept.all():
        others = ", ".join(np.unique(kinds[~kept]))
        labels.notes.append(
            f"Features that are not genes were skipped: {(~kept).sum()} ({others})."
        )
    return Source(labels, lambda writer: write_matrix(writer, _load(matrix_url, kept), False))


def _claimed_shape(url: str) -> tuple[int, int]:
    line = next((line for _, line in text.read_lines(url) if not line.startswith("%")), "")
    sizes = [int(size) for size in line.split() if re.fullmatch(r"[0-9]{1,18}", size)]
    if len(sizes) != 3 or sizes[2] > sizes[0] * sizes[1]:
        raise UserError(f"{url} has no valid line of rows, columns and entries. Download it again.")
    check_size(sizes[0], sizes[1], url)
    return sizes[0], sizes[1]


def _load(url: str, kept: np.ndarray) -> Any:
    from scipy.io import mmread

    try:
        with text.open_binary(url) as stream:
            matrix = mmread(stream, spmatrix=False).T.tocsr()
    except (ValueError, EOFError, OverflowError, zlib.error) as error:
        raise UserError(f"{url} is truncated or damaged ({error}). Download it again.") from error
    return matrix if kept.all() else matrix[:, np.flatnonzero(kept)]
