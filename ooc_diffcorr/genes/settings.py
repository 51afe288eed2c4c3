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

_PANEL = 1024  # partners
# With less trimming a few partners can make a finding, and a panel might lack them.
_LEAST_TRIM = 0.25


def takes_published_form(options: Options) -> bool:
    """Whether the statistic and the stopping rule are the paper's."""
    return options.as_published or options.method == "pearson"


@dataclass(kw_only=True)
class GeneSettings(Settings):
    declaration = GeneOptions

    score: ScoreName
    trim: float
    partners: str | int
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
        self.partners = self._partners(options)

    def _partners(self, options: Options) -> str | int:
        if self.partners is None:
            numbers_to_trim = not isinstance(self.trim_curve, bool)
            whole = takes_published_form(options) or numbers_to_trim or self.trim < _LEAST_TRIM
            return "all" if whole else _PANEL
        text = str(self.partners).strip()
        if text != "all" and not (text.isdecimal() and int(text) >= 2):
            raise UserError(
                f"`partners` cannot be {self.partners!r}. Give a whole number from 2 up, or use "
                "`partners='all'`."
            )
        return text if text == "all" else int(text)

    def recorded(self) -> dict[str, Any]:
        return super().recorded() | {"genes": self.genes is not None}
