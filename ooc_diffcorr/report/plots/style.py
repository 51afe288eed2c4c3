"""The look that all plots share. It is set on the axes, never in the user's rcParams."""

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.container import Container
from matplotlib.transforms import Bbox

from ooc_diffcorr.errors import UserError

# Okabe and Ito's colours, which colour-blind readers tell apart. Shapes back them up.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
BLUE, ORANGE = COLOURS[:2]
INK, GREY, PALE = "#24303c", "#7b8794", "#c5d0da"
SMALL = 9
_NAME_LOOK: dict[str, Any] = {
    "textcoords": "offset points",
    "ha": "center",
    "va": "center",
    "fontsize": SMALL,
    "color": INK,
    "bbox": {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4},
}


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def shortened(text: str, most: int) -> str:
    """Cut in the middle, since names often differ only at the end."""
    return text if len(text) <= most else f"{text[: most - 9]}…{text[-8:]}"


def literal(name: object, most: int = 28) -> str:
    """A user's name as a label: shortened, and safe from being read as a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    return shortened(text, most).replace("$", r"\$")


def one_axes(ax: Axes | None, size: tuple[float, float] = (6.4, 4.2)) -> Axes:
    return several_axes(None if ax is None else [ax], 1, size)[0]


def several_axes(
    axes: Iterable[Axes] | None, count: int, size: tuple[float, float], columns: int = 3
) -> np.ndarray:
    """The given axes as a flat array, or `count` new ones of this size each."""
    if axes is None:
        from matplotlib import pyplot

        columns = min(columns, count)
        rows = -(-count // columns)
        figure = pyplot.figure(figsize=(size[0] * columns, size[1] * rows), layout="constrained")
        axes = [figure.add_subplot(rows, columns, at + 1) for at in range(count)]
    given = np.ravel(np.array(axes, object))
    if len(given) != count:
        raise UserError(f"This plot needs {count} axes, but got {len(given)}. Pass one a panel.")
    return given


def finish(ax: Axes, x: str, y: str, title: str | None = None) -> Axes:
    ax.set(xlabel=x, ylabel=y)
    if title:
        ax.set_title(title, fontsize="medium", fontweight="bold")
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(GREY)
    ax.tick_params(color=GREY)
    return ax


def legend(ax: Axes, handles: Sequence[Artist | Container], **placing: Any) -> None:
    # Given outright, since matplotlib would skip a class whose name starts with "_".
    labels = [str(handle.get_label()) for handle in handles]
    ax.legend(handles, labels, fontsize=9, edgecolor="none", framealpha=0.9, **placing)


def legend_above(ax: Axes, handles: Sequence[Artist | Container]) -> None:
    """In as many columns as the axes have room for."""
    needed = 40 + 5 * np.mean([len(str(handle.get_label())) for handle in handles])  # points
    columns = max(int(ax.bbox.width * 72 / ax.figure.dpi / needed), 1)
    legend(ax, handles, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.3)


def say_empty(ax: Axes, message: str) -> Axes:
    ax.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def label_points(
    ax: Axes, names: Iterable[str], points: np.ndarray, upward: Iterable[bool] | None = None
) -> None:
    """Name points in order of importance, above or below, skipping those without room."""
    ax.figure.figure.draw_without_rendering()  # settles the layout, and so the room
    places = ax.transData.transform(points) * 72 / ax.figure.dpi
    taken: list[Bbox] = []
    for name, point, (x, y), up in zip(names, points, places, upward or repeat(True), strict=False):
        text = literal(name, 20)
        width, height = 0.68 * SMALL * len(text) + 2, SMALL + 1
        for rise in (10, -10) if up else (-10, 10):
            box = Bbox.from_bounds(x - width / 2, y + rise - height / 2, width, height)
            if not box.count_overlaps(taken) and not box.count_contains(places):
                taken.append(box)
                ax.annotate(text, tuple(point), (0, rise), **_NAME_LOOK)
                break
