"""`convert` on each format, beside the library that people would otherwise read it with."""

import gzip
import shutil
import tempfile
from pathlib import Path

import anndata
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
}


def _counts(n_cells, n_genes):
    rng = np.random.default_rng(0)
    part = scipy.sparse.random_array(
        (2000, n_genes), density=0.05, format="csr", dtype=np.float32, rng=rng
    )
    part.data = np.ceil(5 * part.data)
    return scipy.sparse.vstack([part] * (n_cells // 2000), format="csr")


def _write_usual(folder):
    matrix = Shape(20_000, seed=21).matrix().round(4)
    matrix.to_csv(folder / "matrix.tsv", sep="\t")
    with (
        (folder / "matrix.tsv").open("rb") as source,
        gzip.open(folder / "matrix.tsv.gz", "wb", 1) as target,
    ):
        shutil.copyfileobj(source, target)
    described = matrix.assign(Description="na")[["Description", *matrix.columns]].rename_axis(
        "Name"
    )
    (folder / "matrix.gct").write_text("#1.2\n20000\t200\n" + described.to_csv(sep="\t"))
    matrix.to_parquet(folder / "matrix.parquet")
    matrix[:4000].to_excel(folder / "matrix.xlsx", engine="xlsxwriter")
    anndata.AnnData(matrix.T).write_h5ad(folder / "matrix.h5ad")
    (folder / "10x").mkdir()
    scipy.io.mmwrite(folder / "10x/matrix.mtx", _counts(4000, 20_000).T.astype(np.int32))
    (folder / "10x/genes.tsv").write_text("".join(f"id{n}\tg{n}\n" for n in range(20_000)))
    (folder / "10x/barcodes.tsv").write_text("".join(f"c{n}\n" for n in range(4000)))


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


def main():
    header("Reading (whole commands)")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        apart(_write_usual, folder)
        sizes = {"matrix.xlsx": "4,000 x 200", "10x": "20,000 x 4,000 sparse"}
        for file in READERS:
            _compare(folder / file, sizes.get(file, "20,000 x 200"), 2)
        apart(_write_large, folder)
        _compare(folder / "matrix.tsv", f"{(folder / 'matrix.tsv').stat().st_size / 1e9:.2f} GB", 1)
        _compare(folder / "matrix.h5ad", "10,000 x 100,000 sparse (4 GB dense)", 1)
