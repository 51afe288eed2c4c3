"""Formats that are not read: what each is, and how to export it."""

import re

from ooc_diffcorr import files
from ooc_diffcorr.errors import UserError

_FROM_R = (
    "In R, write the matrix and the sample table with write.csv(), or single cells with "
    "DropletUtils::write10xCounts()"
)
_FORMATS = {
    "rds|rdata|rda|robj|qs|qs2": ("R data", _FROM_R),
    "h5seurat": ("a Seurat object", _FROM_R),
    "h5mu": ("MuData", "Save one modality as .h5ad, as in mdata['rna'].write_h5ad(...)"),
    "gctx": ("a GCTx matrix", "Turn it into GCT with cmapPy's gctx2gct"),
    "cloupe": ("a Loupe Browser file", "Give Cell Ranger's filtered_feature_bc_matrix.h5"),
    "biom": ("a BIOM table", "Export it with: biom convert --to-tsv"),
    "mtx": (
        "a Matrix Market file, which has no ids",
        "Name it matrix.mtx, and put features.tsv and barcodes.tsv beside it",
    ),
    "pkl|pickle|npy|npz|feather|arrow": (
        "a saved Python object",
        "Load it in Python and pass the DataFrame or array, or save it as Parquet or TSV",
    ),
    "sav|dta|sas7bdat|xpt": ("an SPSS, Stata or SAS table", "Export it as CSV"),
    "ods|xlsb|numbers": ("a kind of spreadsheet", "Save it as .xlsx or CSV"),
    "pdf|docx?": ("a document", "Save its table as CSV"),
    "cel|idat|chp": (
        "one raw microarray",
        "Normalise the arrays, for example with oligo or limma, and export the matrix as TSV",
    ),
    "bam|cram|sam|fastq|fq|sra": (
        "sequencing reads",
        "Count the reads of each gene first, for example with salmon or featureCounts",
    ),
    "tar|tgz|7z|rar": ("an archive", "Unpack it, and give the folder or the matrix in it"),
}


def refuse_foreign(url: str) -> None:
    name = files.split(url)[1]
    for endings, (what, remedy) in _FORMATS.items():
        if re.search(rf"\.({endings})(\.(gz|bz2|xz|zip))?$", name, re.I):
            raise UserError(f"{url} is {what}, which ooc-diffcorr does not read. {remedy}.")
