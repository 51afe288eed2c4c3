"""How genes are named to a reader: by symbol, where a result has symbols."""

from collections.abc import Iterable

import pandas as pd

from ooc_diffcorr.analysis.results import Result

NO_GENES = pd.DataFrame({"gene": [], "symbol": []}, dtype=object)


def genes_of(result: Result) -> pd.DataFrame:
    """The `gene` and `symbol` of the tested genes. An enrichment has none of its own."""
    return getattr(result, "tested", NO_GENES)


def labels_of(tested: pd.DataFrame) -> dict[str, str]:
    """Labels for the ids whose symbol says more. A symbol of several ids is followed by the id."""
    shared = tested["symbol"].duplicated(keep=False)
    return {
        gene: f"{symbol} ({gene})" if is_shared else symbol
        for gene, symbol, is_shared in zip(tested["gene"], tested["symbol"], shared, strict=True)
        if symbol not in (gene, gene.rpartition(".")[0])  # SEPT2.1 is a repeat of SEPT2
    }


def labelled(result: Result, genes: Iterable[str]) -> list[str]:
    labels = labels_of(genes_of(result))
    return [labels.get(gene, gene) for gene in genes]
