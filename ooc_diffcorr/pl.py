"""`odc.pl`: the report's figures. Each takes matplotlib axes, or makes them, and returns them."""

from ooc_diffcorr.report.plots import *  # noqa: F403
from ooc_diffcorr.report.plots import __all__ as __all__
