"""What the pair test found, in sentences. Results of release 0.1 lack some of the figures."""

from typing import Any

import pandas as pd

from ooc_diffcorr.errors import listing
from ooc_diffcorr.pairs.power import MODERATE

Summary = dict[str, Any]


def on_pairs(s: Summary, compared: str) -> list[str]:
    lines = [
        f"Tested {s['n_pairs']:,} pairs of {s['n_genes']:,} genes for a change in correlation "
        f"between {compared}."
    ]
    if s["n_untestable_pairs"]:
        lines.append(
            f"Left out {s['n_untestable_pairs']:,} pairs that share too few samples "
            "of a class, or do not vary on them."
        )
    if s["n_perfect_by_chance"]:
        lines.append(
            f"{s['n_perfect_by_chance']:,} pairs have r = ±1 in one class, as floored or "
            "sparse genes do by chance; the FDR counts them as false."
        )
    return [*lines, _on_significance(s), *_on_replication(s), _on_qvalues(s), *_on_power(s)]


def _on_significance(s: Summary) -> str:
    level, count = s["parameters"]["fdr"], s["parameters"]["permutations"]
    judge = "by Storey's q-value"
    if count:
        count = s.get("n_permutations", count)
        judge = f"by {count:,} label shuffle{'s' * (count != 1)}"
    if not s["n_significant"]:
        return f"No pair is significant at FDR {level:g}, {judge}."
    line = (
        f"Significant pairs: {s['n_significant']:,} ({s['n_reversed']:,} reverse sign) at FDR "
        f"{level:g}, {judge}."
    )
    low, high = s.get("n_significant_range") or (0, 0)
    return f"{line} Other seeds would give about {low:,} to {high:,}." if low < high else line


def _on_qvalues(s: Summary) -> str:
    if not s["parameters"]["permutations"]:
        return (
            "That q-value assumes normal data and often overstates; the default "
            "permutation null says how many pairs would pass it with shuffled labels."
        )
    if not s["n_qvalue_significant"]:
        return "No pair passes Storey's q-value, which assumes normal data."
    about = "" if s["n_qvalue_significant_is_exact"] else "about "
    chance = s["n_qvalue_shuffled"]
    return (
        f"Storey's q-value, which assumes normal data, passes {about}"
        f"{s['n_qvalue_significant']:,}; with shuffled labels, "
        f"{chance:,.{0 if chance >= 10 else 1}f} on average reach the same cut-off."
    )


def _on_replication(s: Summary) -> list[str]:
    if not (found := s.get("replication")):
        return []
    tested, same = found["n_tested"], found["n_same_direction"]
    return [
        f"Of the earlier result's {found['n_earlier']:,} {found['of']}, {tested:,} could be "
        f"tested here, and {same:,} ({same / max(tested, 1):.0%}) keep their direction; chance "
        f"would give half. {found['n_confirmed']:,} of those are significant again."
    ]


def _on_power(s: Summary) -> list[str]:
    if not (power := s.get("power")):
        return []
    change, needed = power["detectable_r"], power["samples_needed"]
    seen = f"a change in r from 0 to about {change:.2f}"
    if change >= 0.99:
        seen = "hardly any change"
    if s["parameters"]["unit"]:
        more = f"It takes more values of {s['parameters']['unit']!r}, not more samples of each."
    elif needed > min(s["classes"].values()):
        more = f"A change from 0 to {MODERATE} needs about {needed:,} samples in each class."
    else:
        more = f"A change from 0 to {MODERATE} needs about {needed:,} a class in normal data."
    return [
        f"In a lone pair, this study would probably have seen {seen}. {more}",
        "To see smaller changes, test pathways or modules with `ooc-diffcorr sets`, or ask about "
        "fewer pairs with --genes or --top-variable.",
    ]


def on_hubs(s: Summary, hubs: pd.DataFrame) -> list[str]:
    if "hub" not in hubs or not s["n_significant"]:
        return []
    names = _names(hubs[hubs["hub"]])
    if names.empty:
        return ["No gene is a hub: none has clearly more of these pairs than other genes."]
    return [
        f"Hubs, with clearly more pairs than other genes: {len(names):,} ({listing(names, 3)})."
    ]


def on_communities(s: Summary, members: pd.DataFrame | None, most_pairs: int) -> list[str]:
    if members is None or members.empty:
        return []
    cut = s["n_significant"] > most_pairs
    pairs = f"the strongest {most_pairs:,} pairs" if cut else "the significant pairs"
    line = f"Communities in the network of {pairs}: {members['module'].nunique():,}."
    if "mean_abs_change" not in members:
        return [line]
    largest = members[members["module"] == 1]
    first = largest.iloc[0]
    shares = {name: first[f"share_strongest_{name}"] for name in s["classes"]}
    leading = max(shares, key=shares.__getitem__)
    return [
        f"{line} The largest has {len(largest):,} genes, led by {listing(_names(largest)[:3])}. "
        f"Its pairs change r by {first['mean_abs_change']:.2f} on average, and "
        f"{shares[leading]:.0%} of them are strongest in {leading}."
    ]


def _names(table: pd.DataFrame) -> pd.Series:
    return table["symbol" if "symbol" in table else "gene"]
