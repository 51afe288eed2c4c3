"""The report's figures, as SVG images that can lie inside the page."""

import io
import warnings
from base64 import b64encode
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeAlias

import matplotlib.style
from matplotlib.figure import Figure

from ooc_diffcorr.analysis.results import Result
from ooc_diffcorr.report.plots.style import INK

# A list holds the panels of one figure, which the page sets side by side where there is room.
Figures: TypeAlias = Mapping[str, Figure | list[Figure]]

MOST_PANELS = 12
# In inches. A phone shows up to HALF whole and legible, and scrolls what is wider.
WIDE, HALF, THIRD = 9.6, 5.0, 3.8
_PIXELS_AN_INCH = 96
_STYLE = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "ooc-diffcorr",  # the same results give the same page
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "font.sans-serif": ["DejaVu Sans", "Helvetica", "Arial"],
    **dict.fromkeys(["text.color", "axes.labelcolor", "xtick.labelcolor", "ytick.labelcolor"], INK),
}


@dataclass(frozen=True)
class Image:
    name: str  # of its download
    url: str
    width: int  # in pixels
    height: int


def drawn(draw: Callable[[], Figures]) -> dict[str, list[Image]]:
    """The panels of each figure, which is made in the report's own style."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        return {name: _images(name, figure) for name, figure in draw().items()}


def single(plot: Callable[..., object], result: Result, width: float, height: float) -> Figure:
    """A plot that takes `ax`."""
    figure = Figure((width, height), layout="constrained")
    plot(result, ax=figure.add_subplot())
    return figure


def separate(
    plot: Callable[..., object], result: Result, count: int, width: float, height: float
) -> list[Figure]:
    """A plot that takes `axes`, with each panel in a figure of its own."""
    figures = [Figure((width, height), layout="constrained") for _ in range(count)]
    plot(result, axes=[figure.add_subplot() for figure in figures])
    return figures


def _images(name: str, figures: Figure | list[Figure]) -> list[Image]:
    if isinstance(figures, Figure):
        return [_image(name, figures)]
    return [_image(f"{name}-{number}", figure) for number, figure in enumerate(figures, 1)]


def _image(name: str, figure: Figure) -> Image:
    svg = io.BytesIO()
    figure.savefig(svg, format="svg", dpi=160, metadata={"Date": None, "Creator": None})
    width, height = (round(inches * _PIXELS_AN_INCH) for inches in figure.get_size_inches())
    url = f"data:image/svg+xml;base64,{b64encode(svg.getvalue()).decode()}"
    return Image(name, url, width, height)
