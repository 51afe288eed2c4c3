"""Do genes cluster more tightly within each class than in all samples?"""

from itertools import combinations, product

import numpy as np
import pandas as pd

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.estimate import Estimate
from ooc_diffcorr.analysis.step import Step
from ooc_diffcorr.clustering import kernel
from ooc_diffcorr.clustering.algorithms import Clusterer, distances_of, recovered
from ooc_diffcorr.clustering.plan import check, chosen_genes, estimate, make_clusterer
from ooc_diffcorr.clustering.result import LEVEL, ClusteringResult, condition_names
from ooc_diffcorr.clustering.settings import ClusteringSettings
from ooc_diffcorr.clustering.significance import pvalues, warn_of_limits
from ooc_diffcorr.errors import UserError, listing


def _estimate(analysis: Analysis, settings: ClusteringSettings) -> Estimate:
    warn_of_limits(analysis, settings)
    return estimate(analysis, settings)


def _compare(analysis: Analysis, settings: ClusteringSettings) -> ClusteringResult:
    warn_of_limits(analysis, settings)
    positions, values, dropped = chosen_genes(analysis, settings)
    genes = pd.Index(analysis.data.genes[positions], name="gene")
    truth = _true_codes(analysis, positions, settings.true_clusters)
    clusterer = make_clusterer(analysis, settings, len(genes))
    distances = _distances(analysis, values)
    labels = np.stack([clusterer.labels(part) for part in distances.values()])
    looseness = np.stack(list(map(kernel.looseness, distances.values(), labels)))
    each, overall, n_draws = pvalues(analysis, settings, clusterer, positions, looseness[1:])

    # From condition x (algorithm, k) to rows of (algorithm, k, condition).
    labels = labels.swapaxes(0, 1)
    keys = product(clusterer.algorithms, clusterer.ks, distances)
    table = pd.DataFrame(keys, columns=["algorithm", "k", "condition"])
    assignments = _assignments(
        table, labels.reshape(len(table), -1), analysis.shown_names(positions)
    )
    table[["index2", "index3"]] = looseness.swapaxes(0, 1).reshape(-1, 2)
    each = np.concatenate([np.full_like(each[:1], np.nan), each])
    table[["pvalue_index2", "pvalue_index3"]] = each.swapaxes(0, 1).reshape(-1, 2)
    if truth is not None:
        table["index1"] = [recovered(row, truth) for row in labels.reshape(len(table), -1)]

    figures = {
        "n_genes": len(genes),
        "n_significant": int((table["pvalue_index2"] <= LEVEL).sum()),
        "n_permutations": n_draws,
        "overall_pvalues": dict(zip(analysis.design.classes, overall.tolist(), strict=True)),
    }
    parameters = settings.recorded() | {"k": list(clusterer.ks)}
    summary = analysis.summary("clustering", figures, parameters, dropped)
    frames = {
        name: pd.DataFrame(part, genes, genes, copy=False) for name, part in distances.items()
    }
    agreement = _agreement(clusterer, list(distances), labels)
    return ClusteringResult(
        summary, table, assignments, agreement, frames, analysis.gene_table(positions)
    )


def _true_codes(
    analysis: Analysis, positions: np.ndarray, clusters: dict[str, str] | None
) -> np.ndarray | None:
    if clusters is None:
        return None
    genes, symbols = analysis.data.genes[positions], analysis.data.symbols[positions]
    found = [clusters.get(g, clusters.get(s)) for g, s in zip(genes, symbols, strict=True)]
    codes = pd.factorize(np.array(found, object))[0]
    if (codes < 0).any():
        raise UserError(
            f"`true_clusters` has no cluster for {listing(genes[codes < 0], 3)}. "
            "Give one for every gene that is clustered."
        )
    return codes


def _distances(analysis: Analysis, values: np.ndarray) -> dict[str, np.ndarray]:
    spans = [slice(None), *analysis.design.spans]
    names, distances = condition_names(analysis.design.classes), {}
    lacking = np.zeros((len(values), len(values)), bool)
    for name, span in zip(names, spans, strict=True):
        r = analysis.method.once_scored.correlations(values[:, span])
        lacking |= np.isnan(r)
        distances[name] = distances_of(r)
    if unknown := np.count_nonzero(np.triu(lacking, 1)):
        analysis.notes.append(
            f"{unknown:,} pairs share too few samples of a class, and were given distance 1 there."
        )
    return distances


def _assignments(keys: pd.DataFrame, labels: np.ndarray, genes: pd.DataFrame) -> pd.DataFrame:
    table = keys.loc[keys.index.repeat(len(genes))].reset_index(drop=True)
    names = genes.take(np.tile(np.arange(len(genes)), len(keys))).reset_index(drop=True)
    table = names.join(table)
    table["cluster"] = np.concatenate([pd.factorize(row)[0] + 1 for row in labels])
    return table


def _agreement(clusterer: Clusterer, conditions: list[str], labels: np.ndarray) -> pd.DataFrame:
    from sklearn.metrics import adjusted_rand_score

    rows = [
        (*key, a, b, adjusted_rand_score(first, second))
        for key, found in zip(product(clusterer.algorithms, clusterer.ks), labels, strict=True)
        for (a, first), (b, second) in combinations(zip(conditions, found, strict=True), 2)
    ]
    columns = ["algorithm", "k", "condition_a", "condition_b", "adjusted_rand"]
    return pd.DataFrame(rows, columns=columns)


STEP = Step(ClusteringSettings, check, _estimate, _compare)
