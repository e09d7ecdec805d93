"""A variable against time."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._running.run import Run
from ..metrics._signal import signal
from . import _panels as p

_MOST_LINES = 40
_MOST_DOTS = 200_000
_COLUMNS = 1000  # about a panel's width in pixels


def _extreme_samples(values: np.ndarray) -> np.ndarray:
    """Return, as sample x node, the samples that draw the same picture: each column's lowest and highest."""
    samples, count = values.shape
    width = math.ceil(samples / _COLUMNS)
    if width <= 4:
        return np.broadcast_to(np.arange(samples)[:, None], values.shape)
    kept = [np.zeros(count, int), np.full(count, samples - 1)]
    for start in range(0, samples, width):
        column = np.ascontiguousarray(values[start : start + width].T)
        kept += [start + column.argmin(axis=1), start + column.argmax(axis=1)]
    return np.sort(kept, axis=0)


def time_series(
    run: Run, variable: str | None = None, *, nodes: Iterable[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a variable against time, with a line for each node.

    Parameters
    ----------
    run : Run
    variable : str, optional
        By default, the model's first. An angle is drawn between -pi and pi.
    nodes : sequence of labels, optional
        Draw only these. Of more than 40, 40 are drawn over a grey band that holds them all.
    ax : Axes, optional
        By default, a new figure.

    Examples
    --------
    >>> ax = gd.plot.time_series(gd.simulate(gd.models.chua_circuit(), t_end=0.01), "v1")
    >>> ax.get_xlabel(), ax.get_ylabel()
    ('t (s)', 'v1 (V)')
    """
    every = signal(run, variable, nodes)
    x, remark = p.some_nodes(every, _MOST_LINES)
    ax, times = p.panel(ax), run.t
    if remark and not x.is_angle:
        starts = p.evenly(len(times), _COLUMNS)
        low, high = (f.reduceat(f.reduce(every.values, axis=1), starts) for f in (np.minimum, np.maximum))
        ax.fill_between(times[starts], low, high, color="0.9", linewidth=0)
        remark += "; grey: the range of all"
    is_named, thinned = len(x.nodes) <= p.MOST_NAMED, ""
    style: dict[str, Any] = {"linewidth": 1.1 if is_named else 0.6, "marker": "o" if len(times) == 1 else ""}
    if x.is_angle and len(times) > 4 * _COLUMNS:
        # Thinned lines would join across the wraps, and dots cannot.
        kept = p.evenly(len(times), _MOST_DOTS // len(x.nodes))
        values = p.shown(replace(x, values=x.values[kept]))
        lines = ax.plot(times[kept], values, linestyle="", marker=".", markersize=2, markeredgewidth=0)
        thinned = f"{len(kept):,} of {len(times):,} samples" if len(kept) < len(times) else ""
    elif x.is_angle:
        lines = ax.plot(times, p.broken_at_wraps(p.shown(x)), **style)
    else:
        kept = _extreme_samples(x.values)
        lines = ax.plot(times[kept], np.take_along_axis(x.values, kept, axis=0), **style)
    if x.is_angle:
        p.angle_ticks(ax.yaxis)
    for line, colour in zip(lines, p.palette(len(lines)), strict=True):
        line.set_color(colour)
    if not is_named:  # one waveform stays readable in the crowd
        lines[0].set(color="0.1", linewidth=1.2, zorder=3)
        p.legend(ax, [(lines[0], x.nodes[0])], "node")
    p.node_legend(ax, x)
    ax.margins(x=0)
    ax.locator_params(axis="x", nbins=6)
    p.name_axes(ax, p.quantity(run, "t"), p.quantity(run, x.variable))
    p.note(ax, remark, thinned)
    return ax
