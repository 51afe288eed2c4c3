"""The experiments of the paper on the covariance distance, each beside the published figures."""

from collections.abc import Iterator
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ooc_diffcorr.engine.progress import progress_bar
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.options.genes import ScoreName
from ooc_diffcorr.options.simulation import ModelName
from ooc_diffcorr.readers.entry import read
from ooc_diffcorr.studies import published
from ooc_diffcorr.studies.simulations import Simulation, simulate
from ooc_diffcorr.workflow.functions import rank_genes

EFFECTS: dict[ModelName, tuple[float, ...]] = {
    "simu1": (0.01, 0.02, 0.03, 0.04),
    "simu2": (0.04, 0.08, 0.12, 0.16),
}
_SCORES: dict[str, ScoreName] = {"CV": "correlation", "COV": "covariance"}
_CURVE_GENES = 500
_KEYS = ["simulation", "effect", "count", "method"]


def simulated_table(
    name: ModelName, replicates: int, permutations: int, seed: int, engine: dict[str, Any]
) -> pd.DataFrame:
    """True and false positives of every method in SIMU1 or SIMU2: Tables 1 to 3."""
    runs, rows = list(product(EFFECTS[name], range(replicates))), []
    with progress_bar(name.upper(), len(runs), engine.get("progress", True)) as bar:
        for effect, number in runs:
            own = _seed(seed, EFFECTS[name].index(effect), number)
            study = simulate(name, own, effect=effect)
            for _, count, method, n in positives(study, ["CV", "COV"], permutations, engine):
                rows.append((name, effect, count, method, n))
            bar.update(1)
    return _beside_published(rows)


def resampled_table(
    data: Dataset, replicates: int, permutations: int, seed: int, engine: dict[str, Any]
) -> pd.DataFrame:
    """True and false positives in SIMU3, drawn from this matrix: Table 4."""
    rows = []
    with progress_bar("SIMU3", replicates, engine.get("progress", True)) as bar:
        for number in range(replicates):
            study = simulate("simu3", _seed(seed, number), data=data)
            found = list(positives(study, ["CV"], permutations, engine))
            rows += [("simu3", *row) for row in found]
            for method in dict.fromkeys(row[2] for row in found):
                total = sum(row[3] for row in found if row[1:3] == ("TP", method))
                rows.append(("simu3", "all", "TP", method, total))
            bar.update(1)
    return _beside_published(rows)


def _as_published(engine: dict[str, Any], **keywords: Any) -> dict[str, Any]:
    return engine | keywords | {"as_published": True}


def _seed(*parts: int) -> int:
    return int(np.random.SeedSequence(parts).generate_state(1)[0])


def positives(
    study: Simulation, others: list[str], permutations: int, engine: dict[str, Any]
) -> Iterator[tuple[str, str, str, int]]:
    """Rows of (kind of gene, "TP" or "FP", method, genes found) at PFER 1."""
    genes = study.values.index
    kinds = study.true_genes.set_index("gene")["planted"].reindex(genes).fillna("all")
    data = read(study.values, study.samples, cache=engine.get("cache"))
    common = _as_published(engine, permutations=permutations, progress=False)
    trims = dict(zip(published.METHODS, (50, 100, len(genes) // 2), strict=False))
    found = {}
    for method in others:
        table = rank_genes(data, "class", score=_SCORES[method], **common).table
        found[method] = table.loc[table["significant"], "gene"]
    for kind, members in kinds.groupby(kinds, sort=False).groups.items():
        # The three trims share their permutations, but give only counts. So each kind of gene
        # is tested on its own, at its share of the PFER, which leaves the cut-off on p as it was.
        share = {"genes": members, "pfer": len(members) / len(genes)}
        curve = rank_genes(data, "class", trim_curve=list(trims.values()), **share, **common)
        assert curve.trim_curve is not None
        counts = curve.trim_curve.set_index("n_trimmed")["n_significant"]
        count = "FP" if kind == "all" else "TP"
        yield from ((kind, count, method, int(counts[k])) for method, k in trims.items())
        yield from ((kind, count, m, int(ids.isin(members).sum())) for m, ids in found.items())


def _beside_published(rows: list[Any]) -> pd.DataFrame:
    found = pd.DataFrame(rows, columns=[*_KEYS, "n"]).groupby(_KEYS, sort=False)["n"]
    ours = found.agg(ours="mean", ours_sd="std", replicates="size").round(2).reset_index()
    printed = [
        (*key, method, *figures)
        for key, row in published.POSITIVES.items()
        for method, figures in zip(published.METHODS, row, strict=False)
    ]
    theirs = pd.DataFrame(printed, columns=[*_KEYS, "published", "published_sd"])
    return theirs.astype({"effect": str}).merge(ours.astype({"effect": str}), on=_KEYS)


def trim_curve(
    data: Dataset, by: str, permutations: int, seed: int, engine: dict[str, Any]
) -> pd.DataFrame:
    """Significant genes against K, among 500 random genes: Figure 1."""
    genes = np.sort(np.random.default_rng(seed).permutation(len(data.genes))[:_CURVE_GENES])
    subset = read(data.values(data.genes[genes]), data.samples, cache=engine.get("cache"))
    common = _as_published(engine, permutations=permutations, seed=seed)
    n_genes = rank_genes(subset, by, **common).summary["n_genes"]
    curve = rank_genes(subset, by, trim_curve=[*range(0, n_genes, 10), n_genes - 1], **common)
    assert curve.trim_curve is not None
    return curve.trim_curve


def leukemia_counts(
    data: Dataset, by: str, permutations: int | None, seed: int, engine: dict[str, Any]
) -> pd.DataFrame:
    """The counts of the paper's section 3.2."""
    common = _as_published(engine, permutations=permutations, seed=seed)
    s = rank_genes(data, by, **common).summary
    by_cv = rank_genes(data, by, score="correlation", **common).summary["n_significant"]
    ours = [s["n_genes"], s["n_significant"], by_cv, s["n_variance"], s["n_de"], s["n_de_overlap"]]
    table = pd.DataFrame(published.LEUKEMIA.items(), columns=["count", "published"])
    return table.assign(ours=ours)
