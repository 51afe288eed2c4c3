"""The report's figures, as SVG images that can lie inside the page."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.plots.style import INK

MOST_PANELS = 12
WIDE, HALF = 11.7, 5.7  # inches
_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "ooc-diffcorr",  # the same results give the same page
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}


def drawn(draw: Callable[[], dict[str, Figure]]) -> dict[str, str]:
    """Data URLs of the figures, which are made in the report's own style."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        return {name: _as_url(figure) for name, figure in draw().items()}


def single(plot: Callable[..., Axes], result: Result, width: float, height: float) -> Figure:
    figure = Figure((width, height), layout="constrained")
    plot(result, ax=figure.add_subplot())
    return figure


def panels(count: int, columns: int, height: float) -> tuple[Figure, list[Axes]]:
    rows, used = -(-count // columns), min(count, columns)
    figure = Figure((WIDE * max(used / columns, 0.5), height * rows), layout="constrained")
    return figure, [figure.add_subplot(rows, used, at + 1) for at in range(count)]


def _as_url(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}"
