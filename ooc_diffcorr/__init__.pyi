from . import pl
from .clustering.result import ClusteringResult
from .enrichment.result import EnrichmentResult
from .errors import DamagedStoreError, DesignWarning, UserError
from .gene_arrays import correlation, covariance_distance
from .genes.result import GeneResult
from .matrix.dataset import Dataset
from .pairs.result import PairResult
from .readers.entry import convert, read
from .report.exports import write_graphml, write_report, write_xlsx
from .sets.result import SetResult
from .studies.calibration import calibrate
from .studies.simulations import simulate
from .version import __version__
from .workflow.functions import compare_clusterings, enrich, rank_genes, rank_pairs, rank_sets, run
from .workflow.reading import read_result
from .workflow.result import RunResult
from .workflow.within import WithinResult

__all__ = [
    "ClusteringResult",
    "DamagedStoreError",
    "Dataset",
    "DesignWarning",
    "EnrichmentResult",
    "GeneResult",
    "PairResult",
    "RunResult",
    "SetResult",
    "UserError",
    "WithinResult",
    "__version__",
    "calibrate",
    "compare_clusterings",
    "convert",
    "correlation",
    "covariance_distance",
    "enrich",
    "pl",
    "rank_genes",
    "rank_pairs",
    "rank_sets",
    "read",
    "read_result",
    "run",
    "simulate",
    "write_graphml",
    "write_report",
    "write_xlsx",
]
