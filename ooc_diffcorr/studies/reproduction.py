"""Both papers' tables and figures, as one folder of files."""

import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ooc_diffcorr import files
from ooc_diffcorr.analysis import folder
from ooc_diffcorr.analysis.options import Options
from ooc_diffcorr.analysis.tables import tsv_writer
from ooc_diffcorr.errors import UserError
from ooc_diffcorr.matrix.dataset import Dataset
from ooc_diffcorr.matrix.design import make_design
from ooc_diffcorr.studies import figures, first_paper, second_paper
from ooc_diffcorr.studies.shuffled_clusterings import false_alarms

Outputs = dict[str, pd.DataFrame | Figure]
FILE_NAMES = (
    *(f"paper{paper}_table{number}.tsv" for paper in (1, 2) for number in range(1, 5)),
    *(f"paper1_figure{number}.png" for number in range(1, 6)),
    *("paper1_figures1-3.tsv", "paper1_figure4.tsv", "paper1_false_alarms.tsv"),
    *("paper2_figure1.png", "paper2_figure1.tsv", "paper2_leukemia.tsv"),
)


@dataclass(frozen=True)
class Effort:
    clusterings: int  # replicates of the first paper's simulation, and its bootstraps
    shuffles: int  # of its labels, to count false alarms
    replicates: int  # of each of the second paper's simulations
    permutations: int  # in those, and in its Figure 1
    leukemia_permutations: int | None  # None: the gene test's default


PUBLISHED = Effort(1000, 100, 20, 10_000, 100_000)
QUICK = Effort(100, 10, 2, 1_415, None)  # (1 + 1,415) / 708 genes puts the cut-off on a possible p


def reproduce(
    target: files.Location,
    dlbcl: Dataset | None = None,
    leukemia: Dataset | None = None,
    by: str = "class",
    effort: Effort = PUBLISHED,
    seed: int = 0,
    say: Callable[[str], Any] = print,
    **engine: Any,
) -> list[str]:
    """Run what the data allow, write it into a folder, and return the files' names."""
    Options.of(by, engine | {"seed": seed})  # bad input is refused before minutes of work
    folder.check_writable(target, FILE_NAMES)
    if dlbcl is not None:
        first_paper.Lymphoma.check(dlbcl, by)
    if leukemia is not None and len(make_design(leukemia.samples, by).classes) != 2:
        raise UserError(f"{by!r} of `leukemia` has more than two classes. Give HYPERDIP and TEL.")

    say("First paper: the simulation (Figures 1-3).")
    outputs = _clustering_simulation(effort, seed)
    if dlbcl is not None:
        say("First paper: DLBCL (Figures 4-5, Tables 1-4).")
        outputs |= _lymphoma(first_paper.Lymphoma.of(dlbcl, by, effort.clusterings, seed, engine))
        say("First paper: DLBCL with shuffled labels.")
        outputs["paper1_false_alarms.tsv"] = false_alarms(dlbcl, by, effort.shuffles, seed, engine)
    if leukemia is not None:
        say("Second paper: leukemia and SIMU3 (Figure 1, Table 4).")
        outputs |= _leukemia(leukemia, by, effort, seed, engine)
    say("Second paper: SIMU1 and SIMU2 (Tables 1-3).")
    outputs |= _gene_simulations(effort, seed, engine)
    writers = {name: _writer(outputs[name]) for name in sorted(outputs)}
    folder.write_files(target, writers, FILE_NAMES)
    return list(writers)


def _clustering_simulation(effort: Effort, seed: int) -> Outputs:
    table = first_paper.simulated_indices(effort.clusterings, seed)
    drawn = {f"paper1_figure{index}.png": figures.index_bars(table, index) for index in (1, 2, 3)}
    return {"paper1_figures1-3.tsv": table, **drawn}


def _lymphoma(study: first_paper.Lymphoma) -> Outputs:
    return {
        "paper1_figure4.png": figures.z_differences(study),
        "paper1_figure4.tsv": study.counts(),
        "paper1_figure5.png": figures.dendrograms(study),
        "paper1_table1.tsv": study.hubs(),
        "paper1_table2.tsv": study.top_pairs(),
        "paper1_table3.tsv": study.index_table(2),
        "paper1_table4.tsv": study.index_table(3),
    }


def _leukemia(data: Dataset, by: str, effort: Effort, seed: int, engine: dict[str, Any]) -> Outputs:
    table = second_paper.resampled_table(data, effort.replicates, effort.permutations, seed, engine)
    curve = second_paper.trim_curve(data, by, effort.permutations, seed, engine)
    counts = second_paper.leukemia_counts(data, by, effort.leukemia_permutations, seed, engine)
    return {
        "paper2_figure1.png": figures.trim_curve(curve),
        "paper2_figure1.tsv": curve,
        "paper2_table4.tsv": table,
        "paper2_leukemia.tsv": counts,
    }


def _gene_simulations(effort: Effort, seed: int, engine: dict[str, Any]) -> Outputs:
    table = pd.concat(
        second_paper.simulated_table(name, effort.replicates, effort.permutations, seed, engine)
        for name in second_paper.EFFECTS
    )
    trimmed = table["method"].str.startswith("K=")
    return {
        "paper2_table1.tsv": table[trimmed & (table["simulation"] == "simu1")],
        "paper2_table2.tsv": table[trimmed & (table["simulation"] == "simu2")],
        "paper2_table3.tsv": table[~trimmed],
    }


def _writer(output: pd.DataFrame | Figure) -> folder.Writer:
    if isinstance(output, pd.DataFrame):
        return tsv_writer(output)
    picture = io.BytesIO()
    output.savefig(picture, format="png", dpi=130)
    return lambda stream: stream.write(picture.getvalue())
