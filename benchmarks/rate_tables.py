"""The tables of docs/calibration.md, from what `error_rates` has saved."""

import pandas as pd

from benchmarks.large_rates import GENOMES
from benchmarks.real_data import MATRICES
from ooc_diffcorr.studies.calibration_scenarios import SCENARIOS

PLANTED = [name for name, scenario in SCENARIOS.items() if scenario.changes_pairs]
_FLAGS = {"covariates": "covariate"}


def tables(found):
    """By the name of their place in the page. Parts that have not been run are left out."""
    made, matrices = {}, {name: found[name] for name in MATRICES if name in found}
    if matrices:
        runs = pd.concat(
            pd.DataFrame(own["runs"]).assign(matrix=_title(name)) for name, own in matrices.items()
        )
        runs["share"] = runs["false"] / (runs["false"] + runs["true"]).clip(lower=1)
        planted = runs["scenario"].isin(PLANTED)
        dominant = runs["scenario"] == "dominant-gene"
        made["by matrix"] = _null(runs[~planted & ~dominant], "matrix")
        made["by scenario"] = _null(runs[~planted & ~dominant], "scenario")
        made["dominant"] = _dominant(runs[dominant])
        made["planted"] = _planted(runs[planted])
        made["real labels"] = _real_labels(matrices)
    if genomes := {title: found[name] for name, title in GENOMES.items() if name in found}:
        made["genomes"] = _genomes(genomes)
    if "designs" in found:
        made["designs"] = _designs(found["designs"])
    if "gaussian" in found:
        made["gaussian"] = _gaussian(found["gaussian"])
    return made


def _title(name):
    return MATRICES[name].title + " †" * MATRICES[name].held_out


def _markdown(header, rows, n_text=1):
    rule = ["---"] * n_text + ["--:"] * (len(header) - n_text)
    lines = [f"| {' | '.join(map(str, row))} |" for row in [header, *rows]]
    return "\n".join([lines[0], f"|{'|'.join(rule)}|", *lines[1:]])


def _null(runs, by):
    def row(name, own):
        pairs, genes = (own[own["test"] == test] for test in ("pairs", "genes"))
        default = pairs["false"][pairs["form"] == "default"]
        published = pairs["false"][pairs["form"] == "published"]
        false_genes = genes["false"][genes["form"] == "default"]
        return [
            name,
            f"{(default > 0).mean():.1%} of {len(default):,}",
            f"{false_genes.mean():.1f} in {len(false_genes):,}",
            *([f"{(published > 0).mean():.0%} of {len(published):,}"] if by == "matrix" else []),
        ]

    header = [by.capitalize(), "Runs with a false pair", "False genes a run"]
    rows = [
        row(name if by == "matrix" else f"`{name}`", own)
        for name, own in runs.groupby(by, sort=False)
    ]
    if by == "scenario":
        return _markdown(header, rows)
    rows.append(row("**All**", runs))
    return _markdown([*header, "Published form, `shuffled` alone: runs with a false pair"], rows)


def _dominant(runs):
    """The dominant gene's own pairs do change, so the FDR allows some false ones beside them."""
    pairs, genes = (runs[runs["test"] == test] for test in ("pairs", "genes"))
    return (
        f"In `dominant-gene`, {(pairs['false'] > 0).mean():.0%} of {len(pairs)} runs have a false "
        f"pair, mostly beside that gene's true ones.\nThe false share is "
        f"{pairs['share'].mean():.1%}, and a run has {genes['false'].mean():.1f} false genes."
    )


def _planted(runs):
    def true_pairs(own):
        means = own.groupby("form")["true"].mean()
        return " / ".join(f"{means[form]:,.1f}" for form in ("default", "release") if form in means)

    rows = [
        [
            name,
            f"{own['share'][own['form'] == 'default'].mean():.1%}",
            *(true_pairs(own[own["scenario"] == scenario]) for scenario in PLANTED),
        ]
        for name, own in runs.groupby("matrix", sort=False)
    ]
    rows.append(
        ["**All**", f"{runs['share'][runs['form'] == 'default'].mean():.1%}", *[""] * len(PLANTED)]
    )
    return _markdown(["Matrix", "False share", *(f"`{name}`" for name in PLANTED)], rows)


def _real_labels(matrices):
    def kept(significant, same):
        return f"{same / significant:.0%} of {significant:,}" if significant else "none significant"

    forms = ["linear and log", "whole and fractional"]
    rows = [
        [
            _title(name),
            " + ".join(map(str, own["sizes"])),
            *(own.get(form, "") for form in forms),
            kept(**own["halves"]),
        ]
        for name, own in matrices.items()
    ]
    header = ["Matrix", "Samples", *(form.capitalize() for form in forms), "Direction kept"]
    return _markdown(header, rows)


def _genomes(genomes):
    def row(title, own):
        runs = pd.DataFrame(own["runs"]).set_index(["scenario", "test"]).sort_index()
        pairs, genes = (runs.loc["shuffled", test]["false"] for test in ("pairs", "genes"))
        flips = runs.loc["flips", "pairs"]
        shares = flips["false"] / (flips["false"] + flips["true"]).clip(lower=1)
        return [
            "{}, {:,} x {}".format(title, *own["shape"]),
            f"{(pairs > 0).mean():.1%} of {len(pairs)}",
            f"{genes.mean():.1f} in {len(genes)}",
            f"{shares.mean():.1%} in {len(flips)}",
            f"{flips['true'].mean():,.0f}",
        ]

    header = ["Matrix", "Runs with a false pair", "False genes a run", "False share", "True pairs"]
    return _markdown(header, [row(*item) for item in genomes.items()])


def _designs(found):
    rows, last = [], None
    for row in found["rows"]:
        flags = " ".join(
            f"`--{_FLAGS.get(key, key)} {value}`" for key, value in row["options"].items()
        )
        title = "" if row["design"] == last else row["design"]
        rows.append([title, flags or "none", f"{row['alarms']:.0%}", f"{row['genes']:.1f}"])
        last = row["design"]
    header = [
        "Design",
        "Option",
        f"Runs with a false pair, of {found['replicates']}",
        "False genes",
    ]
    return _markdown(header, rows, 2)


def _gaussian(found):
    others = {"pearson": "Of those of `--method pearson`", "normal": "Of those of `--null normal`"}
    rows = [
        [title, *(f"{row['default'] / max(row[form], 1):.0%}" for row in found["rows"])]
        for form, title in others.items()
    ]
    return _markdown(["Samples in each class", *(row["n"] for row in found["rows"])], rows)
