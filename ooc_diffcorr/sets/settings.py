"""The set test's own options, once checked."""

from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.gene_sets import read_gene_sets
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.step import Settings
from ooc_diffcorr.engine.cache import content_key
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.checks import check_count
from ooc_diffcorr.options.sets import SetOptions

_LARGEST_SET, _LARGEST_MODULE = 500, 50


@dataclass(kw_only=True)
class SetSettings(Settings):
    declaration = SetOptions

    sets: dict[str, frozenset[str]] | None
    fdr: float
    permutations: int | None  # the plan settles this and `n_modules`
    min_size: int
    max_size: int
    n_modules: int | None

    def settle(self, options: Options) -> None:
        if self.sets is not None and self.n_modules is not None:
            raise UserError("Modules are found only without `sets`. Leave out `n_modules`.")
        check_count("max_size", self.max_size, self.min_size)
        usual = _LARGEST_MODULE if self.sets is None else _LARGEST_SET
        self.max_size = self.max_size or max(usual, self.min_size)
        if self.sets is not None:
            self.sets = read_gene_sets(self.sets)

    def recorded(self) -> dict[str, Any]:
        return super().recorded() | {"sets": self.sets is not None}

    def key(self, analysis: Analysis) -> str:
        listed = [[name, sorted(genes)] for name, genes in (self.sets or {}).items()]
        return content_key(analysis.identity, self.recorded(), listed)
