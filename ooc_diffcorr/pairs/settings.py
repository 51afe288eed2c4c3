"""The pair test's own options, once checked."""

import math
from dataclasses import dataclass, field
from typing import Any

from ooc_diffcorr.analysis.context import Analysis
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.step import Settings
from ooc_diffcorr.engine.cache import content_key
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.options.pairs import PairNull, PairOptions
from ooc_diffcorr.options.types import MatrixSource
from ooc_diffcorr.options.values import TransformName
from ooc_diffcorr.pairs.replication import Earlier
from ooc_diffcorr.readers.lists import read_gene_list, read_pair_list

_LISTS = ("genes", "against", "pairs")


@dataclass(kw_only=True)
class PairSettings(Settings):
    declaration = PairOptions

    null: PairNull
    fdr: float
    top: int
    permutations: int | None  # None under the normal null
    pair_permutations: int
    modules: bool
    genes: list[str] | None
    against: list[str] | str | None  # the only text is "all"
    pairs: list[tuple[str, str]] | None
    other: MatrixSource | None
    other_transform: TransformName | None
    earlier: Earlier | None = field(default=None, init=False)  # if `pairs` is a result
    # No number was given, so `permutations` is only the usual one: rounds may end sooner or later.
    adaptive: bool = field(default=False, init=False)

    def settle(self, options: Options) -> None:
        self._read_lists()
        self.null = self.null or ("normal" if options.as_published else "permutation")
        if self.null == "permutation":
            self.adaptive = self.permutations is None
            self.permutations = self.permutations or math.ceil(round(2.5 / self.fdr, 9))
        elif options.strata or options.unit:
            raise UserError(
                "`strata` and `unit` are rules for permuting, but the normal null permutes nothing "
                "and takes every sample as independent. Use `null='permutation'`."
            )
        else:
            self.permutations = None

    def _read_lists(self) -> None:
        if self.pairs is not None:
            if self.genes is not None or self.against is not None:
                raise UserError("`pairs` names the pairs itself. Leave out `genes` and `against`.")
            self.earlier = Earlier.of(self.pairs)
            self.pairs = [] if self.earlier else read_pair_list(self.pairs)
        if self.genes is not None:
            self.genes = read_gene_list(self.genes)
        is_all = isinstance(self.against, str) and self.against == "all"
        if self.against is not None and not is_all:
            self.against = read_gene_list(self.against)

    def key(self, analysis: Analysis) -> str:
        return content_key(super().key(analysis), self.adaptive)

    def recorded(self) -> dict[str, Any]:
        values = super().recorded()
        focus = [name for name in _LISTS if values.pop(name) is not None]
        return values | {"focus": focus, "other": self.other is not None}
