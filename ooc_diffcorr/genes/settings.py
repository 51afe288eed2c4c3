"""The keywords of `rank_genes` that are not shared with other analyses."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.options import Options, check_choice, check_count, check_number
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.genes.kernel import SCORES


@dataclass
class GeneSettings:
    score: str | None = None
    trim: float | None = None
    pfer: float | None = None
    permutations: int | None = None
    early_stop: bool = True
    subgroups: int = 1
    trim_curve: bool | Sequence[int] = False
    genes: Any = None

    def settle(self, options: Options) -> None:
        """Check the values, and fill in the defaults that depend on others."""
        self.score = self.score or ("distance" if options.method == "pearson" else "correlation")
        check_choice("score", self.score, SCORES)
        if options.method != "pearson" and self.score != "correlation":
            raise UserError(
                f"`method='{options.method}'` discards each gene's scale, which "
                f"`score='{self.score}'` measures. Use `score='correlation'`, or "
                "`method='pearson'`."
            )
        if self.trim is None:
            self.trim = 0.5 if self.score == "distance" else 0.0
        check_number("trim", self.trim, 0, 1)
        check_number("pfer", 1 if self.pfer is None else self.pfer, 0, above=True)
        check_count("permutations", self.permutations, 1)
        check_count("subgroups", self.subgroups, 1, 50)
