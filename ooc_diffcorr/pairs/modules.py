"""Communities in the network of significant pairs."""

import networkx as nx
import numpy as np
import pandas as pd


def find_modules(pairs: pd.DataFrame, classes: list[str], seed: int) -> pd.DataFrame:
    """Louvain communities, largest first, with each class's mean r and |r| over their pairs."""
    # Numbers, unlike text, hash alike in every process, which keeps the answer repeatable.
    codes, genes = pd.factorize(pairs[["gene_a", "gene_b"]].to_numpy().ravel())
    edges, module = codes.reshape(-1, 2), np.zeros(len(genes), np.int64)
    communities = nx.community.louvain_communities(nx.Graph(edges.tolist()), seed=seed)
    for number, members in enumerate(sorted(communities, key=lambda c: (-len(c), min(c))), 1):
        module[list(members)] = number
    inside = module[edges[:, 0]] == module[edges[:, 1]]
    r = pairs.loc[inside, [f"r_{name}" for name in classes]]
    grouped = r.join(r.abs().add_prefix("abs_")).groupby(module[edges[inside, 0]])
    table = pd.DataFrame({"module": module, "gene": pd.Series(genes, dtype=str)})
    table["n_genes"] = np.bincount(module, minlength=1)[module]
    table["n_pairs"] = table["module"].map(grouped.size()).fillna(0).astype(np.int64)
    table = table.join(grouped.mean().add_prefix("mean_"), on="module")
    return table.sort_values("module", kind="stable", ignore_index=True)
