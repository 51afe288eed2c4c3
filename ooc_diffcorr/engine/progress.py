"""Progress bars that appear only when work is long."""

import sys

from tqdm import tqdm

_FORMAT = "{desc}: {percentage:3.0f}%|{bar}| {elapsed} so far, {remaining} left"


def progress_bar(label: str, total: float, shown: bool) -> tqdm:
    """A tqdm bar on standard error. A log file gets one update every half minute."""
    watched = sys.stderr.isatty() or "ipykernel" in sys.modules
    return tqdm(
        desc=label,
        total=total,
        disable=not shown,
        delay=1 if watched else 30,
        mininterval=0.2 if watched else 30,
        maxinterval=60,
        miniters=0,
        smoothing=0.05,
        leave=False,
        bar_format=_FORMAT,
    )
