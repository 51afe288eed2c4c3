"""The calibration study on each public matrix. `error_rates` runs it and prints its tables."""

import os
import pickle
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

import ooc_diffcorr as odc
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.studies.calibration import read_pool, run_trial
from ooc_diffcorr.studies.calibration_scenarios import SCENARIOS, make_trial, with_fractions

N_GENES, N_GENES_IN_GENE_TEST, N_GENES_WITH_REAL_LABELS = 300, 150, 1000


@dataclass(frozen=True)
class Matrix:
    title: str
    file: str
    by: str = "class"
    options: dict = field(default_factory=dict)
    held_out: bool = False  # whether it played no part in choosing the defaults
    cells: bool = False
    keep: tuple = ()  # a column of an AnnData, and its values whose cells are used
    donors: str | None = None
    best_detected: bool = False  # whether to use only the genes with fewest zeros

    def read(self, cache):
        """Genes x samples as stored, and the sheet of the two largest classes."""
        folder = Path(os.environ["OOC_DIFFCORR_SHARED"]) / "data"
        sheet = self.options.get("samples", self.file.replace(".tsv.gz", ".samples.tsv"))
        data = odc.read(
            folder / self.file, None if sheet == self.file else folder / sheet, cache=cache
        )
        samples = data.samples
        if self.keep:
            samples = samples[samples[self.keep[0]].isin(self.keep[1:])]
        classes = samples[self.by].astype(str)
        samples = samples[classes.isin(classes.value_counts().index[:2])]
        values = data.store.read(
            np.arange(len(data.genes)), data.samples.index.get_indexer(samples.index)
        )
        sheet = pd.DataFrame({"class": classes[samples.index]})
        sheet["half"] = samples[self.donors].astype(str) if self.donors else sheet.index
        matrix = pd.DataFrame(values.astype(float), data.genes, samples.index)
        if self.best_detected:
            matrix = matrix.loc[(matrix > 0).sum(axis=1).nlargest(N_GENES).index]
        return matrix, sheet


_MONOCYTES = "cluster_id", "CD14+ Monocytes", "FCGR3A+ Monocytes"
MATRICES = {
    "dlbcl": Matrix("DLBCL", "dlbcl_alizadeh.tsv.gz"),
    "golub": Matrix("Golub", "golub.tsv.gz"),
    "khan": Matrix("Khan", "khan_srbct.tsv.gz"),
    "yeoh": Matrix("Yeoh", "leukemia500.tsv.gz"),
    "armstrong": Matrix(
        "Armstrong", "formats/Leukemia_hgu95av2.gct", options={"samples": "formats/Leukemia.cls"}
    ),
    "pickrell": Matrix("Pickrell", "pickrell_counts.tsv.gz"),
    "darmanis": Matrix("Darmanis", "darmanis_dgca.tsv.gz", cells=True),
    "pbmc": Matrix("PBMC", "pbmc68k_sparse.h5ad", "bulk_labels", cells=True),
    "kang": Matrix(
        "Kang, control", "kang_muscat.h5ad", "cluster_id", cells=True, keep=("group_id", "ctrl")
    ),
    "monocytes": Matrix(
        "Kang, monocytes", "kang_muscat.h5ad", "group_id", cells=True, keep=_MONOCYTES
    ),
    "p53": Matrix("NCI-60", "p53_gsar.tsv.gz", "p53", held_out=True),
    "breast-mrna": Matrix("Breast, mRNA", "brca_mixomics_mrna.tsv.gz", "subtype", held_out=True),
    "breast-mirna": Matrix("Breast, miRNA", "brca_mixomics_mirna.tsv.gz", "subtype", held_out=True),
    "breast-protein": Matrix(
        "Breast, protein", "brca_mixomics_protein.tsv.gz", "subtype", held_out=True
    ),
    "thyroid": Matrix("Thyroid", "thyroid_csdR.tsv.gz", held_out=True),
    "onek1k": Matrix(
        "OneK1K", "onek1k_bcell.h5ad", "cell_type", held_out=True, cells=True, donors="indiv"
    ),
}
MATRICES |= {
    f"{name}-best": replace(own, title=f"{own.title}, best detected", best_detected=True)
    for name, own in MATRICES.items()
    if name in ("kang", "onek1k")
}


def study(name, seed, replicates):
    """All that is measured on one matrix. The gene test and planted changes get fewer runs."""
    with tempfile.TemporaryDirectory() as cache:
        matrix, sheet = MATRICES[name].read(cache)
        shared = {"cache": cache, "workers": 1, "progress": False, "seed": seed}
        pool = read_pool(matrix, Options.of("class", shared | {"samples": sheet[["class"]]}))
        rng = np.random.default_rng(seed)
        return {
            "seed": seed,
            "sizes": pool.sizes,
            "runs": _runs(pool, seed, replicates),
            **_agreement(pool, rng, shared),
            "halves": _halves(matrix, sheet, rng, shared),
        }


def _runs(pool, seed, replicates):
    runs, planted = [], []
    for name, scenario in SCENARIOS.items():
        if not scenario.suits(pool):
            continue
        for number in range(replicates):
            options, about = {"seed": seed + number, "workers": 1}, {"scenario": name}
            trial = make_trial(name, pool, N_GENES, seed, number)
            forms = ["default", "published"] if name == "shuffled" else ["default"]
            runs += [about | row for row in run_trial(trial, ["pairs"], forms, options)]
            if scenario.changes_pairs:
                planted.append((about, trial, seed + number))
            elif number < -(-replicates // 2):
                trial = make_trial(name, pool, N_GENES_IN_GENE_TEST, seed, number)
                runs += [about | row for row in run_trial(trial, ["genes"], forms, options)]
    return runs + _by_release(planted)


# Run by the earlier release's own code, so it uses only what that has.
_RELEASE = """
import pickle, sys, tempfile, warnings
import ooc_diffcorr as odc
warnings.simplefilter("ignore")
found = []
for matrix, sheet, options in pickle.load(sys.stdin.buffer):
    with tempfile.TemporaryDirectory() as cache:
        result = odc.rank_pairs(matrix, "class", samples=sheet, cache=cache, top=1, **options)
        found.append(result.significant(10**7)[["gene_a", "gene_b"]])
pickle.dump(found, sys.stdout.buffer)
"""


def _by_release(planted):
    """The same trials under the defaults of the checkout in OOC_DIFFCORR_RELEASE, if it is set."""
    if not (folder := os.environ.get("OOC_DIFFCORR_RELEASE")):
        return []
    jobs = []
    for _, trial, seed in planted:
        options = {"seed": seed, "workers": 1, "progress": False, "orientation": "genes-in-rows"}
        jobs.append(
            (*trial.frames(), options | {"transform": "none" if trial.on_log_scale else "auto"})
        )
    done = subprocess.run(
        [sys.executable, "-c", _RELEASE],
        input=pickle.dumps(jobs),
        stdout=subprocess.PIPE,
        cwd=folder,
        env=os.environ | {"PYTHONPATH": folder},
        check=True,
    )
    return [
        about | {"test": "pairs", "form": "release"} | trial.judge_pairs(found)
        for (about, trial, _), found in zip(planted, pickle.loads(done.stdout), strict=True)
    ]


def _agreement(pool, rng, shared):
    """How many of the top 100 pairs two forms of the same values share, with the real labels."""
    genes = rng.permutation(len(pool.logs))[:N_GENES_WITH_REAL_LABELS]

    def shared_by(*forms):
        tops = [top_pairs(values[genes], pool.sizes, shared) for values in forms]
        return len(tops[0] & tops[1])

    stored, found = pool.stored, {}
    if np.nanmax(stored) < 40 and np.nanmax(stored) > 1:
        found["linear and log"] = shared_by(stored, _undone(stored))
    elif np.nanmin(stored) >= 0:
        found["linear and log"] = shared_by(
            stored, np.log2(stored * (1e6 if stored.max() <= 1 else 1) + 1)
        )
    if pool.counts is not None:
        whole = np.round(pool.counts)
        found["whole and fractional"] = shared_by(whole, with_fractions(whole, rng))
    return found


def _undone(logs):
    """Cells come as ln(1 + x), and arrays as log2(x)."""
    return np.expm1(logs) if np.nanmin(logs) == 0 else 2**logs


def top_pairs(values, sizes, shared):
    matrix = pd.DataFrame(values).add_prefix("g", axis=0).add_prefix("s", axis=1)
    sheet = pd.DataFrame({"class": np.repeat(["A", "B"], sizes)}, matrix.columns)
    top = odc.rank_pairs(matrix, "class", samples=sheet, top=100, **shared).top(100)
    return set(zip(top["gene_a"], top["gene_b"], strict=True))


def _halves(matrix, sheet, rng, shared, n_splits=2):
    """The significant pairs of one half, and how many change the same way in the other."""
    expressed = matrix[(matrix != 0).mean(axis=1) > 0.1]
    genes = expressed.index[np.sort(rng.permutation(len(expressed))[:N_GENES_WITH_REAL_LABELS])]
    n_significant = n_same = 0
    for _ in range(n_splits):
        units = sheet.drop_duplicates("half").sample(frac=1, random_state=rng)
        chosen = units["half"][units.groupby("class").cumcount() % 2 == 0]
        results = []
        for half in (sheet[sheet["half"].isin(chosen)], sheet[~sheet["half"].isin(chosen)]):
            unit = "half" if half["half"].duplicated().any() else None
            options = shared | {"samples": half, "unit": unit}
            result = odc.rank_pairs(
                matrix.loc[genes, half.index], "class", top=len(genes) ** 2, **options
            )
            table = result.top(len(genes) ** 2).set_index(["gene_a", "gene_b"])["statistic"]
            results.append((np.sign(table), result.summary["n_significant"]))
        for (own, count), (other, _) in (results, results[::-1]):
            both = pd.concat([own[:count], other.reindex(own.index[:count])], axis=1).dropna()
            n_significant += len(both)
            n_same += int((both.iloc[:, 0] == both.iloc[:, 1]).sum())
    return {"significant": n_significant, "same": n_same}
