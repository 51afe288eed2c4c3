"""`read_result`: a saved result or run."""

from importlib import import_module
from typing import Any

from ooc_diffcorr import files
from ooc_diffcorr.analysis.results import find_summary
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.workflow.result import RunResult

_CLASSES = {
    "pairs": "PairResult",
    "genes": "GeneResult",
    "clustering": "ClusteringResult",
    "enrichment": "EnrichmentResult",
}


def read_result(folder: files.Location) -> Any:
    """The result saved in a folder or at a URL; a `RunResult` if `run` wrote it."""
    url = files.absolute(folder)
    summary = find_summary(url)
    if summary is None or summary["kind"] not in (*_CLASSES, "run"):
        raise UserError(
            f"{url} holds no whole result: its summary.json is missing or damaged. Name the "
            "output folder of an analysis or, if that was interrupted, run it again."
        )
    if summary["kind"] == "run":
        return RunResult(**{kind: read_result(f"{url}/{kind}") for kind in summary["parts"]})
    kind = summary["kind"]
    return getattr(import_module(f"ooc_diffcorr.{kind}.result"), _CLASSES[kind]).load(url, summary)
