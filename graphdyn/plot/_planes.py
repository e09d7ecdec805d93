"""One variable against another: phase portraits and synchronisation diagrams."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from .._errors import InputError
from .._running.run import Run
from ..metrics._signal import Signal, checked_run, signal, signal_pair
from . import _panels as p

_MOST_CURVES = 36
_MOST_POINTS = 200_000  # in a figure
_SHARP_TURN = 0.75  # the change in a step over its length, at about 8 samples a cycle


def _curves(x: Signal, y: Signal) -> tuple[Signal, Signal, list[str]]:
    """Return as much of two signals as a figure can show, ready to draw, with remarks on the rest."""
    samples, kept = len(x.values), _MOST_POINTS // min(len(x.nodes), _MOST_CURVES)
    (x, remark), (y, _) = (p.some_nodes(replace(z, values=z.values[-kept:]), _MOST_CURVES) for z in (x, y))
    x, y = (replace(z, values=p.shown(z)) for z in (x, y))
    return x, y, [remark, f"the last {kept:,} of {samples:,} samples" if kept < samples else ""]


def _draw(ax: Axes, x: Signal, y: Signal, node: int, colour: Any) -> None:
    """Draw one node's curve and a dot at its end, which is all there is of a node at rest."""
    across, up = (p.broken_at_wraps(z.values[:, node]) if z.is_angle else z.values[:, node] for z in (x, y))
    ends = x.values[:, node], y.values[:, node]
    steps = [np.nan_to_num(np.diff(z)) for z in (across, up)]
    if any(abs(np.diff(step)).sum() > _SHARP_TURN * abs(step).sum() for step in steps):
        # Lines between these samples would cut across the attractor.
        ax.plot(*ends, ".", color=colour, markersize=3 if len(across) > 300 else 5, markeredgewidth=0)
    else:
        ax.plot(across, up, color=colour, linewidth=0.6 if len(across) < 20_000 else 0.2)
    ax.plot(ends[0][-1], ends[1][-1], "o", color=colour, markersize=4, markeredgecolor="0.15")


def _frame(ax: Axes, x: Signal, y: Signal) -> None:
    for axis, z in (ax.xaxis, x), (ax.yaxis, y):
        if z.is_angle:
            p.angle_ticks(axis)


def _grid(x: Signal, y: Signal, x_label: str, y_label: str) -> Figure:
    """Draw a panel for each node, all on one scale."""
    x, y, remarks = _curves(x, y)
    count = len(x.nodes)
    columns = count if count <= 4 else math.ceil(math.sqrt(1.6 * count))
    rows = math.ceil(count / columns)
    side = min(3.2, 10 / columns)
    # Margins in inches, since a layout engine takes seconds over so many panels.
    width, height = side * columns + 1.1, side * rows + 1.2
    figure = plt.figure(figsize=(width, height))
    cells = figure.add_gridspec(
        rows, columns, left=0.95 / width, right=1 - 0.15 / width, bottom=0.7 / height, top=1 - 0.5 / height,
        wspace=0.08, hspace=0.22,
    )  # fmt: skip
    corners = [(bound(x.values), bound(y.values)) for bound in (np.min, np.max)]
    for node, label in enumerate(x.nodes):
        ax = figure.add_subplot(cells[node])
        ax.update_datalim(corners)
        _draw(ax, x, y, node, p.palette(1)[0])
        ax.set_title(str(label), fontsize="small", pad=2, y=1, parse_math=False)
        ax.tick_params(labelsize="small")
        for axis in ax.xaxis, ax.yaxis:
            axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        _frame(ax, x, y)
        if node + columns < count:
            ax.set_xticks([])
        if node % columns:
            ax.set_yticks([])
    figure.supxlabel(x_label, fontsize="medium", parse_math=False)
    figure.supylabel(y_label, fontsize="medium", parse_math=False)
    remark = "; ".join(filter(None, remarks))
    figure.text(0.99, 0.99, remark, ha="right", va="top", fontsize="small", color="0.4")
    return figure


def _plane(run: Run, x: str | None, y: str | None, nodes: Any) -> tuple[Signal, Signal]:
    variables = checked_run(run).network.variables
    if len(variables) < 2:
        raise InputError("run has one variable, and a phase portrait needs two. Use gd.plot.time_series.")
    x = x or next(name for name in variables if name != y)
    return signal_pair(run, x, y or next(name for name in variables if name != x), nodes)


def phase_portrait(
    run: Run,
    x: str | None = None,
    y: str | None = None,
    *,
    nodes: Iterable[Any] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the nodes' trajectories in the plane of two variables, with a dot at the end of each.

    Parameters
    ----------
    run : Run
        Samples that are too far apart to join are drawn as dots.
    x, y : str, optional
        By default, the model's first two variables.
    nodes : sequence of labels, optional
        Draw only these. Of more than 36, 36 are drawn.
    ax : Axes, optional

    Examples
    --------
    >>> gd.plot.phase_portrait(gd.simulate(gd.models.lorenz(), t_end=20), "x", "z").get_ylabel()
    'z'
    """
    across, up, remarks = _curves(*_plane(run, x, y, nodes))
    ax, colours = p.panel(ax, (5.6, 4.6)), p.palette(len(across.nodes))
    for node, colour in enumerate(colours):
        _draw(ax, across, up, node, colour)
    p.node_legend(ax, across)
    _frame(ax, across, up)
    p.name_axes(ax, p.quantity(run, across.variable), p.quantity(run, up.variable))
    p.note(ax, *remarks)
    return ax


def phase_portraits(
    run: Run, x: str | None = None, y: str | None = None, *, nodes: Iterable[Any] | None = None
) -> Figure:
    """Draw a `phase_portrait` of each node, in a grid on one scale.

    Examples
    --------
    >>> run = gd.simulate(gd.Network(gd.models.lorenz(), nodes=["a", "b"]), t_end=10)
    >>> [ax.get_title() for ax in gd.plot.phase_portraits(run).axes]
    ['a', 'b']
    """
    across, up = _plane(run, x, y, nodes)
    return _grid(across, up, p.quantity(run, across.variable), p.quantity(run, up.variable))


def _against(y: Signal, reference: Any) -> tuple[Signal, str]:
    """Return the reference node's values once for each node of `y`, and their axis label."""
    if reference is not None and reference not in y.run.network.nodes.tolist():
        raise InputError(
            f"reference must be a node's label, such as {y.nodes.tolist()[0]!r}, not {reference!r}."
        )
    x = signal(y.run, y.variable, [y.nodes[0] if reference is None else reference])
    label = p.quantity(y.run, y.variable, f" of node {x.nodes[0]}")
    return replace(y, values=np.broadcast_to(x.values, y.values.shape)), label


def sync_diagram(
    run: Run, variable: str | None = None, *, nodes: Iterable[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a variable of one node against that of another. Synchrony is the diagonal.

    The arguments are those of `time_series`, but `nodes` is a pair: by default, the first two.

    Examples
    --------
    >>> run = gd.simulate(gd.Network(gd.models.lorenz(), nodes=["a", "b"]), t_end=10)
    >>> gd.plot.sync_diagram(run, "x").get_ylabel()
    'x of node b'
    """
    every = signal(run, variable, nodes)
    if nodes is not None and len(every.nodes) != 2:
        raise InputError("nodes must be a pair of labels. For more, use gd.plot.sync_diagrams.")
    second = signal(run, variable, every.nodes[:2][-1:])
    first, x_label = _against(second, every.nodes[0])
    x, y, remarks = _curves(first, second)
    ax = p.panel(ax, (4.8, 4.6))
    middle = float(x.values[-1, 0])
    ax.axline((middle, middle), slope=1, color="0.8", linewidth=0.8)
    _draw(ax, x, y, 0, p.palette(1)[0])
    _frame(ax, x, y)
    p.name_axes(ax, x_label, p.quantity(run, y.variable, f" of node {y.nodes[0]}"))
    p.note(ax, *remarks)
    return ax


def sync_diagrams(
    run: Run, variable: str | None = None, *, nodes: Iterable[Any] | None = None, reference: Any = None
) -> Figure:
    """Draw a `sync_diagram` of each node against the `reference` node, by default the first, in a grid.

    Examples
    --------
    >>> run = gd.simulate(gd.Network(gd.models.lorenz(), nodes=["a", "b", "c"]), t_end=10)
    >>> gd.plot.sync_diagrams(run, "x", reference="c").get_supxlabel()
    'x of node c'
    """
    y = signal(run, variable, nodes)
    x, x_label = _against(y, reference)
    return _grid(x, y, x_label, p.quantity(run, y.variable, " of each node"))
