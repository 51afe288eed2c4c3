"""Communities in the network of significant pairs."""

import networkx as nx
import numpy as np
import pandas as pd


def find_modules(pairs: pd.DataFrame, classes: list[str], seed: int) -> pd.DataFrame:
    """One row a gene, from the largest community and its best connected gene down."""
    # Numbers, unlike text, hash alike in every process, which keeps the answer repeatable.
    codes, genes = pd.factorize(pairs[["gene_a", "gene_b"]].to_numpy().ravel())
    edges = codes.reshape(-1, 2)
    module = _communities(edges, len(genes), seed)
    inside = module[edges[:, 0]] == module[edges[:, 1]]
    table = pd.DataFrame({"module": module, "gene": pd.Series(genes, dtype=str)})
    if "symbol_a" in pairs:
        first_seen = np.unique(codes, return_index=True)[1]
        table["symbol"] = pairs[["symbol_a", "symbol_b"]].to_numpy().ravel()[first_seen]
    table["n_genes"] = np.bincount(module, minlength=1)[module]
    grouped = _traits(pairs[inside], classes).groupby(module[edges[inside, 0]])
    table["n_pairs"] = table["module"].map(grouped.size()).fillna(0).astype(np.int64)
    table = table.join(grouped.mean(), on="module")
    table["n_own_pairs"] = np.bincount(edges[inside].ravel(), minlength=len(genes))
    return table.sort_values(["module", "n_own_pairs"], ascending=[True, False], ignore_index=True)


def _communities(edges: np.ndarray, n_genes: int, seed: int) -> np.ndarray:
    """Each gene's Louvain community, numbered from 1 by size."""
    numbers = np.zeros(n_genes, np.int64)
    communities = nx.community.louvain_communities(nx.Graph(edges.tolist()), seed=seed)
    for number, members in enumerate(sorted(communities, key=lambda c: (-len(c), min(c))), 1):
        numbers[list(members)] = number
    return numbers


def _traits(pairs: pd.DataFrame, classes: list[str]) -> pd.DataFrame:
    """What is averaged over a community's pairs. Signs cancel in the mean r, not in the others."""
    r = pairs[[f"r_{name}" for name in classes]]
    strongest = np.abs(r.to_numpy()).argmax(axis=1)
    traits = r.join(r.abs().add_prefix("abs_")).add_prefix("mean_")
    traits["mean_abs_change"] = r.max(axis=1) - r.min(axis=1)
    for number, name in enumerate(classes):
        traits[f"share_strongest_{name}"] = 1.0 * (strongest == number)
    return traits
