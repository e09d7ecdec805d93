"""Images with a row for each node."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._running.run import Run
from ..metrics._arithmetic import blocks, chords
from ..metrics._distances import spread, trajectories
from ..metrics._signal import Signal, signal
from . import _panels as p

_MOST_ROWS = 300
_MOST_COLUMNS = 1250
_SAMPLES_AT_ONCE = 1000


def _group_means(x: Signal, width: int) -> np.ndarray:
    """Average each `width` samples, since skipping samples would draw false waves."""
    groups = np.arange(len(x.values)) // width
    sums = np.zeros((2, groups[-1] + 1, len(x.nodes)))
    for rows, nodes in blocks(x.values, x.is_angle, fewest_rows=width):
        own, values = groups[rows], x.values[rows, nodes]
        starts = np.flatnonzero(np.diff(own, prepend=-1))
        for total, part in zip(sums, chords(values) if x.is_angle else [values], strict=False):
            total[own[0] : own[-1] + 1, nodes] += np.add.reduceat(part, starts)
    first, second = sums / np.bincount(groups)[:, None]
    return np.arctan2(second, 1 - first) if x.is_angle else first


def _pair_distances(x: Signal) -> np.ndarray:
    """Return the RMS distances by matrix products: far quicker than the metric, and exact to the eye."""
    products = np.zeros((len(x.nodes),) * 2)
    for start in range(0, len(x.values), _SAMPLES_AT_ONCE):
        points = trajectories(replace(x, values=x.values[start : start + _SAMPLES_AT_ONCE]))
        points -= points[0]
        products += points @ points.T
    squares = products.diagonal()[:, None] + products.diagonal() - 2 * products
    return np.sqrt(squares.clip(0) / len(x.values))


def space_time(
    run: Run, variable: str | None = None, *, nodes: Iterable[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw a variable in colour, with time across and a row for each node.

    The arguments are those of `time_series`; `nodes` also sets the order of the rows. Of more than
    300 nodes, 300 are drawn, and over 1,250 samples are averaged in groups.

    Examples
    --------
    >>> ring = gd.Network(gd.models.kuramoto(omega=1), gd.Fixed(tp.ring(30), gd.couplings.sine()))
    >>> gd.plot.space_time(gd.simulate(ring, t_end=20)).images[0].get_array().shape
    (30, 1001)
    """
    every = signal(run, variable, nodes)
    x, remark = p.some_nodes(every, _MOST_ROWS)
    ax, times, width = p.panel(ax), run.t, math.ceil(len(x.values) / _MOST_COLUMNS)
    values = _group_means(x, width) if width > 1 else p.shown(x)
    half_step = (times[1] - times[0] if len(times) > 1 else 0.1 * times[0]) / 2
    image = ax.imshow(
        values.T,
        extent=(times[0] - half_step, times[-1] + half_step, len(every.nodes) - 0.5, -0.5),
        aspect="auto",
        origin="upper",
        interpolation="nearest",
        **p.colour_scale(x),
    )
    ax.locator_params(axis="x", nbins=6)
    p.node_ticks(ax.yaxis, every.nodes)
    p.name_axes(ax, p.quantity(run, "t"), "node")
    p.colour_bar(ax, image, p.quantity(run, x.variable), x.is_angle)
    p.note(ax, remark, f"means of {width} samples" if width > 1 else "")
    return ax


def distance_matrix(
    run: Run, variable: str | None = None, *, nodes: Iterable[Any] | None = None, ax: Axes | None = None
) -> Axes:
    """Draw `metrics.rms_distance_matrix` in per cent.

    The arguments are those of `space_time`. The colours span at least 1%, so that synchrony looks even.

    Examples
    --------
    >>> ring = gd.Network(gd.models.lorenz(), gd.Fixed(tp.ring(8), gd.couplings.diffusive("x")))
    >>> gd.plot.distance_matrix(gd.simulate(ring, t_end=10), "x").images[0].colorbar.ax.get_ylabel()
    'RMS distance in x (%)'
    """
    every = signal(run, variable, nodes)
    x, remark = p.some_nodes(every, _MOST_ROWS)
    per_cent, end = 100 * _pair_distances(x) / spread(every).scale, len(every.nodes) - 0.5
    ax = p.panel(ax, (5.6, 4.6))
    image = ax.imshow(
        per_cent,
        extent=(-0.5, end, end, -0.5),
        origin="upper",
        interpolation="nearest",
        cmap="rocket",
        vmin=0,
        vmax=max(per_cent.max(), 1),
    )
    for axis in ax.xaxis, ax.yaxis:
        p.node_ticks(axis, every.nodes)
    p.name_axes(ax, "node", "node")
    p.colour_bar(ax, image, f"RMS distance in {x.variable} (%)")
    p.note(ax, remark)
    return ax
