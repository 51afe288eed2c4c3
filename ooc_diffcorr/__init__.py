"""Find the genes whose relationships change between conditions, at genome scale."""

from importlib import import_module
from typing import Any

from ooc_diffcorr.errors import DamagedStoreError, DesignWarning, UserError
from ooc_diffcorr.version import __version__

# Each name is imported on first use, so that `--help` never waits for pandas or numba.
_HOMES = {
    "Dataset": "matrix.dataset",
    "read": "readers.entry",
    "convert": "readers.entry",
    "rank_pairs": "pairs.entry",
    "PairResult": "pairs.result",
    "rank_genes": "genes.entry",
    "GeneResult": "genes.result",
    "correlation": "gene_arrays",
    "covariance_distance": "gene_arrays",
    "compare_clusterings": "clustering.entry",
    "ClusteringResult": "clustering.result",
    "enrich": "enrichment.entry",
    "simulate": "studies.simulations",
    "calibrate": "studies.calibration",
    "run": "workflow.entry",
    "RunResult": "workflow.result",
    "write_report": "report.exports",
    "write_xlsx": "report.exports",
    "write_graphml": "report.exports",
    "read_result": "workflow",
}

__all__ = ["DamagedStoreError", "DesignWarning", "UserError", "__version__"]
__all__ += list(_HOMES)


def __getattr__(name: str) -> Any:
    if name == "pl":
        return import_module("ooc_diffcorr.report.plots")
    if name in _HOMES:
        return getattr(import_module(f"ooc_diffcorr.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'ooc_diffcorr' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "pl"]
