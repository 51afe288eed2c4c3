"""`convert` on each format, beside the library that people would otherwise read it with."""

import gzip
import shutil
import tempfile
from pathlib import Path

import anndata
import h5py
import numpy as np
import scipy.io
import scipy.sparse

from benchmarks.harness import Shape, apart, cli, header, python, row

_PANDAS = "import sys, pandas as pd; pd.read_csv(sys.argv[1], sep='\\t', index_col=0, skiprows={})"
READERS = {
    "matrix.tsv": ("pandas.read_csv", _PANDAS.format(0)),
    "matrix.tsv.gz": ("pandas.read_csv", _PANDAS.format(0)),
    "matrix.gct": ("pandas.read_csv", _PANDAS.format(2)),
    "matrix.parquet": (
        "pandas.read_parquet",
        "import sys, pandas as pd; pd.read_parquet(sys.argv[1])",
    ),
    "matrix.xlsx": (
        "pandas.read_excel",
        "import sys, pandas as pd; pd.read_excel(sys.argv[1], engine='calamine')",
    ),
    "matrix.h5ad": ("anndata.read_h5ad", "import sys, anndata; anndata.read_h5ad(sys.argv[1])"),
    "10x": (
        "scipy.io.mmread",
        "import sys, scipy.io, pandas; scipy.io.mmread(sys.argv[1] + '/matrix.mtx')",
    ),
    "10x.h5": (
        "h5py and SciPy",
        "import sys, h5py, pandas, scipy.sparse as s; m = h5py.File(sys.argv[1])['matrix']; "
        "s.csc_array((m['data'][:], m['indices'][:], m['indptr'][:]), tuple(m['shape']))",
    ),
    "matrix.loom": ("h5py", "import sys, h5py, pandas; h5py.File(sys.argv[1])['matrix'][:]"),
    "matrix.zarr.zip": (
        "anndata.read_zarr",
        "import sys, anndata, zarr; "
        "anndata.read_zarr(zarr.open_group(zarr.storage.ZipStore(sys.argv[1]), mode='r'))",
    ),
    "matrix.soft": ("pandas.read_csv", _PANDAS.format(2)),
    "salmon": (
        "pandas.read_csv and concat",
        "import sys, glob, pandas as pd; names = glob.glob(sys.argv[1] + '/*/quant.sf'); "
        "pd.concat([pd.read_csv(n, sep='\\t', index_col=0)['NumReads'] for n in names], axis=1)",
    ),
}


def _counts(n_cells, n_genes):
    rng = np.random.default_rng(0)
    part = scipy.sparse.random_array(
        (2000, n_genes), density=0.05, format="csr", dtype=np.float32, rng=rng
    )
    part.data = np.ceil(5 * part.data)
    return scipy.sparse.vstack([part] * (n_cells // 2000), format="csr")


def _write_usual(folder, n_genes=20_000):
    matrix = Shape(n_genes, seed=21).matrix().round(4)
    matrix.to_csv(folder / "matrix.tsv", sep="\t")
    with (
        (folder / "matrix.tsv").open("rb") as source,
        gzip.open(folder / "matrix.tsv.gz", "wb", 1) as target,
    ):
        shutil.copyfileobj(source, target)
    described = matrix.assign(Description="na")[["Description", *matrix.columns]].rename_axis(
        "Name"
    )
    (folder / "matrix.gct").write_text(f"#1.2\n{n_genes}\t200\n" + described.to_csv(sep="\t"))
    matrix.to_parquet(folder / "matrix.parquet")
    matrix[:4000].to_excel(folder / "matrix.xlsx", engine="xlsxwriter")
    anndata.AnnData(matrix.T).write_h5ad(folder / "matrix.h5ad")
    anndata.AnnData(matrix.T).write_zarr(folder / "matrix.zarr")
    shutil.make_archive(folder / "matrix.zarr", "zip", folder / "matrix.zarr")
    table = (folder / "matrix.tsv").read_text()
    (folder / "matrix.soft").write_text(
        f"^DATASET = GDS0\n!dataset_table_begin\n{table}!dataset_table_end\n"
    )
    with h5py.File(folder / "matrix.loom", "w") as root:
        root.create_dataset("matrix", data=matrix, chunks=(64, 64), compression="gzip")
        root["row_attrs/Gene"], root["col_attrs/CellID"] = list(matrix.index), list(matrix.columns)
    for sample, reads in matrix.iloc[:, :50].items():
        (folder / "salmon" / sample).mkdir(parents=True)
        quant = reads.to_frame("NumReads").assign(Length=900, EffectiveLength=850.5, TPM=reads)
        quant.iloc[:, [1, 2, 3, 0]].to_csv(folder / "salmon" / sample / "quant.sf", sep="\t")
    Shape(n_genes).sheet()[::2].to_csv(folder / "half.tsv", sep="\t")
    _write_cell_ranger(folder, _counts(4000, n_genes).astype(np.int32))


def _write_cell_ranger(folder, counts):
    cells, genes = (
        [f"{kind}{n}" for n in range(size)] for kind, size in zip("cg", counts.shape, strict=True)
    )
    (folder / "10x").mkdir()
    scipy.io.mmwrite(folder / "10x/matrix.mtx", counts.T)
    (folder / "10x/genes.tsv").write_text("\n".join(genes))
    (folder / "10x/barcodes.tsv").write_text("\n".join(cells))
    with h5py.File(folder / "10x.h5", "w") as root:
        for part in ("data", "indices", "indptr"):
            root.create_dataset(f"matrix/{part}", data=getattr(counts, part), compression="gzip")
        root["matrix/shape"], root["matrix/barcodes"] = counts.shape[::-1], cells
        root["matrix/features/name"] = genes
        root["matrix/features/feature_type"] = ["Gene Expression"] * len(genes)


def _write_large(folder):
    header_line, *lines = (
        Shape(1000, (1000, 1000)).matrix().to_csv(sep="\t", float_format="%.5f").splitlines(True)
    )
    with (folder / "matrix.tsv").open("w") as stream:
        stream.write(header_line)
        for copy in range(62):
            stream.writelines(f"c{copy}{line}" for line in lines)
    anndata.AnnData(_counts(100_000, 10_000)).write_h5ad(folder / "matrix.h5ad")


def _compare(path, note, repeats):
    peer, code = READERS[path.name]
    other = python(code, path, repeats=repeats)
    timing = cli("convert", path, "store.zarr", repeats=repeats)
    row(f"convert {path.name}, {note}", timing, f"{peer} ({other.peak_mb:,.0f} MB)", other.seconds)


def _compare_half(folder, repeats):
    """Only the columns that a sheet lists are parsed."""
    path = folder / "matrix.tsv"
    code = _PANDAS.format("0, usecols=[0, *range(1, 201, 2)]")
    other = python(code, path, repeats=repeats)
    timing = cli("info", path, "--samples", folder / "half.tsv", repeats=repeats)
    job = "info matrix.tsv, with a sheet of every second sample"
    row(job, timing, f"pandas.read_csv of those ({other.peak_mb:,.0f} MB)", other.seconds)


def main():
    header("Reading (whole commands)")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(_write_usual, folder)
        sizes = {"matrix.xlsx": "4,000 x 200", "salmon": "20,000 x 50 files"}
        sizes |= dict.fromkeys(["10x", "10x.h5"], "20,000 x 4,000 sparse")
        for file in READERS:
            _compare(folder / file, sizes.get(file, "20,000 x 200"), 2)
        _compare_half(folder, 2)
        apart(_write_large, folder)
        _compare(folder / "matrix.tsv", f"{(folder / 'matrix.tsv').stat().st_size / 1e9:.2f} GB", 1)
        _compare(folder / "matrix.h5ad", "10,000 x 100,000 sparse (4 GB dense)", 1)
