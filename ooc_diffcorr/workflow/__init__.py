"""All the analyses in one go, and reading saved results."""

from ooc_diffcorr.workflow.reading import read_result
from ooc_diffcorr.workflow.result import RunResult

__all__ = ["RunResult", "read_result"]
