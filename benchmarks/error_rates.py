"""The figures of docs/calibration.md.

python -m benchmarks.error_rates run [PART ...]   # each public matrix, "designs" and "gaussian"
python -m benchmarks.error_rates tables           # writes them into docs/calibration.md
python -m benchmarks.error_rates variance-of-z

The matrices need OOC_DIFFCORR_SHARED, and the comparison of power needs a checkout of the earlier
release in OOC_DIFFCORR_RELEASE. A part is run once: delete its file in `--folder` to repeat it.
"""

import argparse
import json
import re
import warnings
from pathlib import Path

import numpy as np

import ooc_diffcorr as odc
from benchmarks import large_rates, rate_tables, real_data, simulated_rates
from ooc_diffcorr.stats.methods import METHODS

SEED = 2027  # not used while the defaults were chosen
PAGE = Path(__file__).parents[1] / "docs/calibration.md"
PARTS = [*real_data.MATRICES, *large_rates.GENOMES, "designs", "gaussian"]


def run(parts, folder, seed, replicates):
    folder.mkdir(parents=True, exist_ok=True)
    for part in parts:
        if (file := folder / f"{part}.json").exists():
            continue
        if part == "designs":
            found = simulated_rates.designs(seed, 3 * replicates)
        elif part == "gaussian":
            found = simulated_rates.gaussian(seed, replicates)
        elif part in large_rates.GENOMES:
            found = large_rates.study(part, seed, 2 * replicates)
        else:
            found = real_data.study(part, seed, replicates)
        file.write_text(json.dumps(found))
        print(f"Saved {file}", flush=True)


def write_tables(folder, page):
    """Each goes between the page's comments that name it."""
    files = {part: folder / f"{part}.json" for part in PARTS}
    found = {part: json.loads(file.read_text()) for part, file in files.items() if file.exists()}
    text = page.read_text()
    for name, table in rate_tables.tables(found).items():
        start, end = f"<!-- {name} -->", "<!-- end -->"
        place = re.search(f"{start}.*?{end}", text, re.DOTALL)
        text = f"{text[: place.start()]}{start}\n{table}\n{end}{text[place.end() :]}"
        print(f"{table}\n")
    page.write_text(text)


def variance_of_z(count=40_000):
    """(n - 3) times the variance of Fisher's z, in normal samples."""
    rng = np.random.default_rng(SEED)
    for n in (20, 100):
        for rho in (0, 0.4, 0.8):
            x, noise = rng.normal(size=(2, count, n))
            values, first = np.vstack([x, rho * x + np.sqrt(1 - rho**2) * noise]), np.arange(count)
            for method in ("spearman", "bicor"):
                r = METHODS[method].pairwise(values, first, first + count)[0]
                print(f"n {n}, rho {rho}, {method}: {np.arctanh(r).var() * (n - 3):.3f}")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("command", choices=["run", "tables", "variance-of-z"])
    parser.add_argument("parts", nargs="*", help=", ".join(PARTS))
    parser.add_argument("--folder", type=Path, default=Path("build/error_rates"))
    parser.add_argument("--page", type=Path, default=PAGE)
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--replicates", type=int, default=20)
    chosen = parser.parse_args()
    if unknown := set(chosen.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    warnings.simplefilter("ignore", odc.DesignWarning)
    if chosen.command == "run":
        run(chosen.parts or PARTS, chosen.folder, chosen.seed, chosen.replicates)
    elif chosen.command == "tables":
        write_tables(chosen.folder, chosen.page)
    else:
        variance_of_z()


if __name__ == "__main__":
    main()
