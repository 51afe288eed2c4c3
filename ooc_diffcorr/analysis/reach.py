"""Saying, before the work, that the permutations cannot give a small enough p-value."""

import math

from ooc_diffcorr.analysis.context import Analysis


def warn_if_out_of_reach(
    analysis: Analysis, goal: str, pvalue: float, n_splits: float, n_permutations: int | None
) -> None:
    """`goal`, such as "any pair to be significant", needs this `pvalue`.

    `n_splits` is how many the design allows. `n_permutations` is None if all of them are tried.
    """
    needed = math.ceil(round(1 / pvalue, 9))
    if n_splits < needed:
        analysis.warn(
            f"The design allows only {n_splits:,.0f} distinct splits of the samples, too few for "
            f"{goal}. The ranking still holds; significance needs more samples or units."
        )
    elif n_permutations is not None and n_permutations + 1 < needed:
        analysis.warn(
            f"{n_permutations:,} permutations are too few for {goal}. Use at least {needed:,}, "
            "or the default."
        )
