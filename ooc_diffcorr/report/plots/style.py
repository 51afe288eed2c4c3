"""The look that all plots share. It is set on the axes, never in the user's rcParams."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.transforms import Bbox

from ooc_diffcorr.errors import UserError

# Okabe and Ito's colours, which colour-blind readers tell apart. Shapes back them up.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*")
BLUE, ORANGE = COLOURS[:2]
INK, GREY, PALE = "#24303c", "#7b8794", "#c5d0da"
SMALL = 8.5


def colour(number: int) -> str:
    return COLOURS[number % len(COLOURS)]


def marker(number: int) -> str:
    return MARKERS[number % len(MARKERS)]


def literal(name: object, most: int = 28) -> str:
    """A user's name as a label: shortened, and safe from being read as a formula."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    if len(text) > most:  # ids often differ only at the end
        text = f"{text[: most - 9]}…{text[-8:]}"
    return text.replace("$", r"\$")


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


def legend(ax: Axes, handles: Sequence[Any], **placing: Any) -> None:
    # Given outright, since matplotlib would skip a class whose name starts with "_".
    ax.legend(handles, [h.get_label() for h in handles], frameon=False, fontsize=9, **placing)


def legend_above(ax: Axes, handles: Sequence[Any], columns: int = 2) -> None:
    legend(ax, handles, loc="lower left", bbox_to_anchor=(0, 1), ncols=columns, borderaxespad=0.2)


def say_empty(ax: Axes, message: str) -> Axes:
    ax.text(0.5, 0.5, message, ha="center", va="center", color=GREY, transform=ax.transAxes)
    ax.set(xticks=[], yticks=[])
    return ax


def label_points(ax: Axes, names: Iterable[str], points: np.ndarray) -> None:
    """Name points in order of importance, skipping those for which there is no room."""
    ax.autoscale_view()
    to_points = 72 / ax.figure.dpi
    right = ax.bbox.x1 * to_points
    taken: list[Bbox] = []
    for name, point, (x, y) in zip(
        names, points, ax.transData.transform(points) * to_points, strict=True
    ):
        text = literal(name, 20)
        width, height = 0.66 * SMALL * len(text) + 2, SMALL + 2
        for dx, dy in ((0, 10), (0, -10), (width / 2 + 6, 0), (-width / 2 - 6, 0)):
            box = Bbox.from_bounds(x + dx - width / 2, y + dy - height / 2, width, height)
            if box.x1 <= right and not box.count_overlaps(taken):
                taken.append(box)
                ax.annotate(
                    text,
                    tuple(point),
                    (dx, dy),
                    textcoords="offset points",
                    ha="center",
                    va="center",
                    fontsize=SMALL,
                    bbox={"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.4},
                    color=INK,
                )
                break
