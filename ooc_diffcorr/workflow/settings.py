"""The keywords of `run`, sorted by the step that they belong to, and checked."""

from dataclasses import dataclass
from typing import Any

from ooc_diffcorr.analysis.options import Options, check_choice
from ooc_diffcorr.clustering.settings import ClusteringSettings
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.genes.settings import GeneSettings
from ooc_diffcorr.pairs.entry import PairSettings
from ooc_diffcorr.readers.lists import read_gene_list

# For each step: its settings, the keywords that keep their names, and those that need new ones.
_STEPS: dict[str, tuple[Any, tuple[str, ...], dict[str, str]]] = {
    "pairs": (
        PairSettings,
        ("null", "fdr", "top", "pair_permutations"),
        {"fdr_permutations": "permutations"},
    ),
    "genes": (
        GeneSettings,
        ("score", "trim", "pfer", "early_stop", "subgroups", "trim_curve"),
        {"gene_permutations": "permutations"},
    ),
    "clustering": (
        ClusteringSettings,
        ("top_pairs", "k", "algorithms"),
        {
            "clustering_permutations": "permutations",
            "clustering_null": "null",
            "clustering_genes": "genes",
        },
    ),
}


@dataclass
class Step:
    keywords: dict[str, Any]  # as the step's own function takes them
    settings: Any  # settled


def split_keywords(by: str, keywords: dict[str, Any], skip: Any) -> tuple[Options, dict[str, Step]]:
    """The shared options, and the steps to run."""
    if "permutations" in keywords:
        raise UserError(
            "The steps need very different numbers of permutations. Give fdr_permutations, "
            "gene_permutations or clustering_permutations."
        )
    skipped = [skip] if isinstance(skip, str) else list(skip)
    for kind in skipped:
        check_choice("skip", kind, _STEPS)
    if set(skipped) == set(_STEPS):
        raise UserError("`skip` leaves nothing to run. Keep at least one step.")
    shared, own = dict(keywords), {}
    if shared.get("clustering_genes") is not None:  # an iterator can be read only once
        shared["clustering_genes"] = read_gene_list(shared["clustering_genes"])
    for kind, (_, same, renamed) in _STEPS.items():
        names = {name: name for name in same} | renamed
        own[kind] = {theirs: shared.pop(ours) for ours, theirs in names.items() if ours in shared}
    own["pairs"]["modules"] = True
    options, steps = Options.of(by, shared), {}
    for kind, (settings, *_) in _STEPS.items():
        if kind not in skipped:
            steps[kind] = Step(own[kind], settings(**own[kind]))
            steps[kind].settings.settle(options)
    return options, steps
