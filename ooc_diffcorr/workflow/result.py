"""The result of `run`, and its folder."""

from ooc_diffcorr.report.contents import Contents


class RunResult(Contents):
    """The results of one run: `.pairs`, `.genes`, `.clustering`, `.enrichment`, or None."""
