"""The figures, which users reach as `odc.pl`."""

from ooc_diffcorr.report.plots.clustering import dendrograms, indices
from ooc_diffcorr.report.plots.enrichment import enrichment
from ooc_diffcorr.report.plots.expression import heatmaps, pair
from ooc_diffcorr.report.plots.genes import association, trim_curve
from ooc_diffcorr.report.plots.graph import network
from ooc_diffcorr.report.plots.pairs import distribution, hubs
from ooc_diffcorr.report.plots.sets import set_heatmaps, sets

__all__ = [
    "association",
    "dendrograms",
    "distribution",
    "enrichment",
    "heatmaps",
    "hubs",
    "indices",
    "network",
    "pair",
    "set_heatmaps",
    "sets",
    "trim_curve",
]
