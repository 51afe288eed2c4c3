"""All the analyses in one go, and reading saved results."""

from ooc_diffcorr.workflow.reading import read_result

__all__ = ["read_result"]
