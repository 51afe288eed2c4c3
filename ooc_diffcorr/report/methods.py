"""The methods, as paragraphs to paste into a manuscript."""

from collections.abc import Iterator, Sequence

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.sections import section_of
from ooc_diffcorr.report.words import counted, series
from ooc_diffcorr.stats.methods import METHODS


def paragraphs(results: Sequence[Result]) -> list[str]:
    """What all the analyses share, then a paragraph for each."""
    first = results[0]
    version = first.summary["versions"]["ooc_diffcorr"]
    opening = [f"We compared {first.compared()} with ooc-diffcorr {version}."]
    if "by" in first.summary["parameters"]:  # an enrichment on its own has read no data
        opening += [*_on_samples(first), *_on_values(first), *_on_genes(results)]
        opening += [*_on_design(first), *_on_permuting(results)]
    return [" ".join(opening), *(section_of(one.kind).methods(one) for one in results)]


def _on_samples(result: Result) -> Iterator[str]:
    chosen = result.summary["parameters"]
    for column, values in (chosen.get("where") or {}).items():
        yield f"Only samples whose “{column}” was {' or '.join(values)} were used."
    if chosen.get("bins"):
        yield f"We cut “{chosen['by']}” into {chosen['bins']} classes of about equal size."


def _on_values(result: Result) -> list[str]:
    if "preparation" in result.summary:
        return list(result.summary["preparation"])
    # Results of the first release tell it only among their notes.
    return [note for note in result.summary["notes"] if note.startswith(("Values ", "Each gap "))]


def _on_genes(results: Sequence[Result]) -> Iterator[str]:
    if count := results[0].summary["parameters"].get("top_variable"):
        yield f"The {count:,} most variable genes were kept, chosen blind to the classes."
    dropped = {
        section_of(result.kind).title: result.summary["dropped_genes"]
        for result in results
        if "dropped_genes" in result.summary
    }
    phrases = {
        title: series([f"{counted(n, 'gene')} with {why}" for why, n in own.items()], len(own))
        for title, own in dropped.items()
        if own
    }
    for phrase in dict.fromkeys(phrases.values()):
        titles = [title.lower() for title, own in phrases.items() if own == phrase]
        start = "We" if len(titles) == len(dropped) else f"For {series(titles)}, we"
        yield f"{start} left out {phrase}."


def _on_design(result: Result) -> Iterator[str]:
    chosen = result.summary["parameters"]
    removed = [f"“{name}”" for name in chosen["covariates"]]
    if chosen["components"]:
        removed.append(f"the top {counted(chosen['components'], 'principal component')}")
    if removed:
        yield f"We regressed out {series(removed, len(removed))} within each class."


def _on_permuting(results: Sequence[Result]) -> Iterator[str]:
    if not any(result.summary["parameters"].get("permutations") for result in results):
        return
    chosen = results[0].summary["parameters"]
    if chosen["center"] == "mean":
        yield "Before labels were permuted, every gene was centred on its class means."
    elif not METHODS[chosen["method"]].scored:
        yield (
            "Before labels were permuted, genes that clearly differed in level or, for "
            "correlations, in spread had their classes aligned."
        )
    if chosen["strata"]:
        yield f"Labels were permuted only within each “{chosen['strata']}”."
    if chosen["unit"]:
        yield f"The samples of one “{chosen['unit']}” were permuted together."
    yield f"Random numbers came from seed {chosen['seed']}."
