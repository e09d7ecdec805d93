"""The figure of ``graphdyn wta --plot``: the input with its winner, and the race between the cells."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from ..wta import Found
from ._wta_input import Patches, Table

_MOST_CURVES = 100
_MOST_PIXELS_A_SIDE = 2000

Marks = list[tuple[tuple[int, ...], str, str]]  # each cell to point out, with its role and colour


def draw(cells: Table, found: Found, title: str) -> Figure:
    """Return the two panels."""
    marks: Marks = [] if found.winner is None else [(found.winner, "winner", "tab:red")]
    if not found.correct:
        marks.append((cells.best, cells.goal, "tab:cyan"))
    figure = Figure(figsize=(11, 4.5), layout="constrained")
    left, right = figure.subplots(1, 2)
    _draw_input(left, cells, marks)
    _draw_race(right, cells, found, marks)
    figure.suptitle(title, wrap=True)
    return figure


def _draw_input(ax: Axes, cells: Table, marks: Marks) -> None:
    if isinstance(cells, Patches):
        levels, black, white = cells.picture
        borders, unit, colours = cells.borders, "pixel ", {"cmap": "gray", "vmin": black, "vmax": white}
    else:
        levels, unit, colours = cells.values, "", {"cmap": "cividis"}
        borders = tuple(np.arange(side + 1) for side in levels.shape)
    height, width = levels.shape
    stride = 1 + np.array(levels.shape) // _MOST_PIXELS_A_SIDE
    image = ax.imshow(
        levels[:: stride[0], :: stride[1]].astype(float),
        extent=(0.5, width + 0.5, height + 0.5, 0.5),
        aspect="equal" if 1 / 4 <= height / width <= 4 else "auto",
        **colours,  # type: ignore[arg-type]
    )
    ax.figure.colorbar(image, label="grey level" if unit else "value")
    for (row, column), _, colour in marks:
        (top, bottom), (left, right) = borders[0][row : row + 2] + 0.5, borders[1][column : column + 2] + 0.5
        frame = Rectangle((left, top), right - left, bottom - top, fill=False, edgecolor=colour, linewidth=3)
        ax.add_patch(frame).set(clip_on=False, zorder=3)
    ax.set(xlabel=f"{unit}column, from 1", ylabel=f"{unit}row, from 1")
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))


def _draw_race(ax: Axes, cells: Table, found: Found, marks: Marks) -> None:
    t, x = found.run.t, found.run.states[:, :, 0]
    shown = np.argsort(-x[0])[:: 1 + (x.shape[1] - 1) // _MOST_CURVES]
    others = "other cells" if len(shown) == x.shape[1] else f"{len(shown)} of the cells"
    ax.plot(t, x[:, shown], color="0.7", linewidth=0.6)[0].set_label(others)
    for cell, role, colour in marks:
        label = f"{role}: row {cell[0] + 1}, column {cell[1] + 1}"
        ax.plot(t, x[:, np.ravel_multi_index(cell, cells.values.shape)], color=colour, label=label)
    ax.set(xlabel="t", ylabel="x")
    ax.legend(loc="upper center")
