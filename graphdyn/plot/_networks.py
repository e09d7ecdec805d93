"""A network coloured by its state, still or moving."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.axes import Axes
from scipy.spatial import KDTree

from .. import _checks
from .._errors import InputError
from .._running.run import Run
from .._system.layers import Fixed
from ..metrics._signal import Signal, checked_run, signal
from . import _panels as p
from ._edges import ROUNDING, edge_drawer, edges_over_time
from ._layout import layout

_CROWD = 50_000  # nodes, from which dots are a point wide
_MOST_LABELS = 40


def _dot_area(points: np.ndarray) -> float:
    """Return the area, in square points, at which most dots clear their nearest neighbours."""
    if len(points) >= _CROWD:
        return 1
    distinct = np.unique(points[:, 0] + 1j * points[:, 1]).view(float).reshape(-1, 2)
    if len(distinct) == 1:
        return 260
    gaps = KDTree(distinct).query(distinct[p.evenly(len(distinct), 500)], k=2)[0][:, 1]
    diameter = 180 * np.median(gaps) / np.ptp(points, axis=0).max()
    return float(np.clip(diameter**2, min(max(6000 / len(points), 1), 20), 260))


def _uncovered(points: np.ndarray, ax: Axes) -> np.ndarray:
    """Return the positions of a crowd's dots, less most that a later one covers to within half a point."""
    if len(points) < _CROWD:
        return np.arange(len(points))
    cells = math.ceil(2 * 72 * max(ax.bbox.size) / ax.figure.dpi)
    across, up = (axis - axis.min() for axis in points.T)
    scale = (cells - 1) / (max(across.max(), up.max()) or 1)
    topmost = np.full(cells**2, -1)
    topmost[(across * scale).astype(int) * cells + (up * scale).astype(int)] = np.arange(len(points))
    is_kept = np.zeros(len(points), bool)
    is_kept[topmost[topmost >= 0]] = True
    is_kept[p.evenly(len(points), _CROWD // 2)] = True  # a thin line owes its weight to covered dots
    return is_kept.nonzero()[0]


def _scene(
    x: Signal, samples: np.ndarray, positions: Any, ax: Axes | None
) -> tuple[Axes, Callable[[int], Any]]:
    """Draw the first of the samples, and return the function that shows another."""
    run, nodes = x.run, x.run.network.nodes
    points, times, colours = layout(run.network, positions), run.t[samples], p.colour_scale(x)
    ax, layers, remarks = p.panel(ax, (6, 5)), [], []
    having = np.ones(len(nodes), bool) if len(x.nodes) == len(nodes) else nodes.isin(x.nodes)
    seen = _uncovered(points, ax)
    filled, hollow = seen[having[seen]], seen[~having[seen]]
    values = p.shown(replace(x, values=x.values[np.ix_(samples, having.cumsum()[filled] - 1)]))
    remarks += [f"{len(nodes) - len(seen):,} nodes lie under others"] * (len(seen) < len(nodes))
    for position, layer in enumerate(run.network.layers):
        if (edges := edges_over_time(run, position, times)) is None:
            remarks.append(f"layer {position}: too many edges to draw")
        else:
            layers.append((edge_drawer(ax, points, layer), edges))
            remarks += ["orange: blinking edges that are on"] * (not isinstance(layer, Fixed))
    dot: dict[str, Any] = {
        "s": _dot_area(points),
        "edgecolors": "0.25",
        "linewidths": 0.6 if len(nodes) <= 500 else 0,
        "rasterized": len(nodes) > 5000,
    }
    ax.scatter(*points[hollow].T, facecolors="none", zorder=2, **dot)
    dots = ax.scatter(
        points[filled, 0], points[filled, 1], c=values[0], zorder=2, gid="nodes", **dot, **colours
    )
    if len(nodes) <= _MOST_LABELS:
        for label, point in zip(nodes, points, strict=True):
            beside: dict[str, Any] = {"xytext": (7, 7), "textcoords": "offset points", "fontsize": "small"}
            ax.annotate(str(label), point, parse_math=False, **beside)
    ax.set_aspect("equal", adjustable="datalim")
    ax.margins(0.08)
    ax.set_axis_off()
    p.colour_bar(ax, dots, p.quantity(run, x.variable), x.is_angle)
    p.note(ax, *dict.fromkeys(remarks))
    unit = dict(run.network.node.units).get("t", "")
    retitle = partial(ax.set_title, loc="left", fontsize="medium", parse_math=False)

    def show(frame: int) -> None:
        dots.set_array(values[frame])
        for draw, edges in layers:
            draw(edges[frame])
        retitle(f"t = {times[frame]:.5g} {unit}".rstrip())

    show(0)
    return ax, show


def network(
    run: Run,
    variable: str | None = None,
    *,
    t: float | None = None,
    positions: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the network with its nodes coloured by a variable, and the blinking edges that are on in orange.

    Parameters
    ----------
    run : Run
    variable : str, optional
        By default, the model's first. The colours span the whole run.
    t : float, optional
        The nearest sample is drawn; by default, the last.
    positions : mapping, DataFrame or array, optional
        Each node's (x, y). By default they follow from the fixed edges.
    ax : Axes, optional

    Examples
    --------
    >>> ring = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.ring(12), gd.couplings.sine()))
    >>> gd.plot.network(gd.simulate(ring, t_end=10), t=4).get_title("left")
    't = 4'
    """
    times = checked_run(run).t
    t = times[-1] if t is None else _checks.number("t", t)
    if not times[0] * (1 - ROUNDING) <= t <= times[-1] * (1 + ROUNDING):
        raise InputError(f"t must be within the run's samples, {times[0]:g} to {times[-1]:g}, not {t:g}.")
    return _scene(signal(run, variable), abs(times - t).argmin(keepdims=True), positions, ax)[0]


def animate(
    run: Run,
    variable: str | None = None,
    *,
    frames: int = 100,
    fps: float = 10,
    positions: Any = None,
    ax: Axes | None = None,
) -> FuncAnimation:
    """Animate `network` over the run. Save it with ``.save("run.gif", writer="pillow")``.

    Parameters
    ----------
    run, variable, positions, ax
        As for `network`.
    frames : int
        The most samples to show, evenly spaced. Each shows the edges that are on at its own time.
    fps : float
        Frames a second.

    Examples
    --------
    >>> layer = gd.Blinking(tp.complete(6), gd.couplings.sine(), p=0.2, tau=0.5)
    >>> run = gd.simulate(gd.Network(gd.models.kuramoto(), layer), t_end=5)
    >>> "<img" in gd.plot.animate(run, frames=2).to_jshtml()
    True
    """
    x, interval = signal(run, variable), 1000 / _checks.positive("fps", fps)
    samples = p.evenly(len(x.values), _checks.count("frames", frames))
    drawn_on, show = _scene(x, samples, positions, ax)
    figure: Any = drawn_on.figure.figure
    if ax is None:  # lay out once: doing so for each frame is slow, and makes the picture shake
        figure.draw_without_rendering()
        figure.set_layout_engine(None)
    return FuncAnimation(figure, show, len(samples), interval=interval)
