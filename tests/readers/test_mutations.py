"""Each text format, damaged at random: the right values or one clear error, never a traceback."""

import numpy as np
import pandas as pd
import pytest

import ooc_diffcorr as odc

GENES, SAMPLES = [f"g{letter}" for letter in "ABCDEF"], [f"S{letter}" for letter in "WXYZ"]
MATRIX = pd.DataFrame(
    np.arange(1010.0, 1034).reshape(6, 4), pd.Index(GENES, name="gene"), SAMPLES
).astype(int)
SHEET = "sample,class\nSW,a\nSX,a\nSY,b\nSZ,b\n"
TSV = MATRIX.to_csv(sep="\t")
DESCRIBED = MATRIX.assign(NAME="x")[["NAME", *SAMPLES]].to_csv(sep="\t")
ENTRIES = "".join(f"{r + 1} {c + 1} {value}\n" for (r, c), value in np.ndenumerate(MATRIX))
COLUMNS = {sample: column.to_csv(sep="\t", header=False) for sample, column in MATRIX.items()}

# The files of each format. The first is the one that is damaged.
FORMATS = {
    "tsv": {"m": TSV},
    "csv": {"m": MATRIX.to_csv(quoting=2)},
    "semicolons": {"m": (MATRIX + 0.0).to_csv(sep=";", decimal=",")},
    "samples in rows": {"m": MATRIX.T.rename_axis("sample").to_csv()},
    "gct": {"m": "#1.2\n6\t4\n" + DESCRIBED},
    "pcl": {"m": DESCRIBED.replace("\n", "\nEWEIGHT\t\t1\t1\t1\t1\n", 1)},
    "series matrix": {
        "m": "!Series_title\tx\n!Sample_geo_accession\tSW\tSX\tSY\tSZ\n"
        f"!series_matrix_table_begin\n{TSV}!series_matrix_table_end\n"
    },
    "soft dataset": {"m": f"^DATASET = x\n!dataset_table_begin\n{TSV}!dataset_table_end\n"},
    "soft family": {
        "m": "".join(
            f"^SAMPLE = {sample}\n!sample_table_begin\nID_REF\tVALUE\n{rows}!sample_table_end\n"
            for sample, rows in COLUMNS.items()
        )
    },
    "10x": {
        "m/matrix.mtx": f"%%MatrixMarket matrix coordinate integer general\n6 4 24\n{ENTRIES}",
        "m/genes.tsv": "\n".join(GENES),
        "m/barcodes.tsv": "\n".join(SAMPLES),
    },
    "htseq": {f"m/{sample}.txt": rows for sample, rows in COLUMNS.items()},
    "sheet": {"sheet.csv": SHEET, "m": TSV},
    "cls": {"sheet.cls": "4 2 1\n# a b\n0 0 1 1\n", "m": TSV},
}
# No digit, sign or decimal mark, which would only spell another number.
NOISE = [b"\t", b"\n", b"\r", b'"', b"#", b";", b"|", b"x", b"\x00", b"\xff", b"\xc2\xb2", b"NA"]


def mutated(content, rng):
    lines = content.splitlines(keepends=True)
    place, line = rng.integers(len(content)), rng.integers(len(lines))
    noise = NOISE[rng.integers(len(NOISE))]
    return [
        content[:place] + noise + content[place:],
        content[:place] + noise + content[place + 1 :],
        content[:place],
        b"".join(lines[:line] + lines[line + 1 :]),
        b"".join(lines[: line + 1] + lines[line:]),
        b"".join([*lines[:line], noise + b"\n", *lines[line:]]),
    ][rng.integers(6)]


def check_one(name, seed, save):
    """Whether the damaged input was read. At most the value that was hit may then differ."""
    rng, parts = np.random.default_rng(seed), FORMATS[name]
    for file, content in ({"sheet.csv": SHEET} | parts).items():
        save(content, file)
    damaged = next(iter(parts))
    content = mutated(parts[damaged].encode(), rng)
    save(content, damaged)
    sheet = damaged if damaged.startswith("sheet") else "sheet.csv"
    try:
        data = odc.read("m", sheet if seed % 2 or name in ("sheet", "cls") else None)
    except odc.UserError:
        return False
    found = data.values(data.genes)
    genes, samples = found.index.intersection(GENES), found.columns.intersection(SAMPLES)
    wrong = found.loc[genes, samples].to_numpy() != MATRIX.loc[genes, samples].to_numpy()
    assert wrong.sum() <= 1, content
    # And it is never a neighbour's value.
    assert not np.isin(found.loc[genes, samples].to_numpy()[wrong], MATRIX).any(), content
    if "class" in data.samples:
        classes = data.samples["class"].reindex(SAMPLES)
        assert not (classes == list("bbaa")).any(), content
    return True


@pytest.mark.parametrize("name", FORMATS)
def test_damage_gives_right_values_or_one_error(name, save):
    outcomes = {check_one(name, seed, save) for seed in range(40)}
    assert outcomes == {True, False}
