"""The gene test's own options, once checked."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.step import Settings
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.genes import GeneOptions, ScoreName
from ooc_diffcorr.readers.lists import read_gene_list
from ooc_diffcorr.stats.methods import METHODS


@dataclass(kw_only=True)
class GeneSettings(Settings):
    declaration = GeneOptions

    score: ScoreName
    trim: float
    pfer: float | None  # the plan settles this and the next, from the number of genes
    permutations: int | None
    early_stop: bool
    subgroups: int
    trim_curve: bool | Sequence[int]
    genes: list[str] | None

    def settle(self, options: Options) -> None:
        keeps_scale = METHODS[options.method].keeps_scale
        self.score = self.score or ("distance" if keeps_scale else "correlation")
        if not keeps_scale and self.score != "correlation":
            raise UserError(
                f"`method='{options.method}'` discards each gene's scale, which "
                f"`score='{self.score}'` measures. Use `score='correlation'`, or "
                "`method='pearson'`."
            )
        if self.trim is None:
            self.trim = 0.5 if self.score == "distance" else 0.0
        if not isinstance(self.trim_curve, bool):
            self.trim_curve = [int(count) for count in self.trim_curve]
        if self.genes is not None:
            self.genes = read_gene_list(self.genes)

    def recorded(self) -> dict[str, Any]:
        return super().recorded() | {"genes": self.genes is not None}
