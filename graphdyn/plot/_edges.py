"""The edges of a drawn network: which are on at a time, and their lines and arrows."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from .._running.run import Run
from .._system.layers import Blinking, Fixed
from .._system.timed_layers import Periodic
from ._layout import edge_positions

_MOST_EDGES = 20_000  # of one layer at one time
_MOST_REPLAYED = 20_000_000  # switches over the whole run, of a layer that has no intervals
_MOST_ARROWS = 500
ROUNDING = 1e-12  # a sample this close to a switch is at the switch


def edges_over_time(run: Run, position: int, times: np.ndarray) -> list[np.ndarray] | None:
    """Return a layer's edges that are on at each time, or None if there are too many."""
    layer, nodes = run.network.layers[position], run.network.nodes
    count = layer.graph.number_of_edges
    if isinstance(layer, Fixed):
        return [edge_positions(layer.graph, nodes)] * len(times) if count <= _MOST_EDGES else None
    switches, on = math.ceil(run.t[-1] * (1 - ROUNDING) / layer.dwell), _edges_on(layer)
    if on > _MOST_EDGES:
        return None
    if isinstance(layer, Blinking | Periodic):
        wanted = np.minimum(times * (1 + ROUNDING) // layer.dwell, switches - 1).astype(int).tolist()
        edges = {k: run._replayed(position, range(k, k + 1))[1:].T for k in set(wanted)}
        return [edges[k] for k in wanted]
    if switches > _MOST_REPLAYED:
        return None
    active = run.active_edges(position)
    pairs = np.column_stack([nodes.get_indexer(active[end]) for end in ("source", "target")])
    starts, ends = active["start"].to_numpy(), active["end"].to_numpy()
    return [pairs[(starts <= t) & (t < ends)] for t in np.minimum(times, run.t[-1] * (1 - ROUNDING))]


def _edges_on(layer: Any) -> float:
    """Return about the most edges that a layer has on at one time."""
    return float(layer.graph.number_of_edges * (layer.p if isinstance(layer, Blinking) else 1))


def edge_drawer(ax: Axes, points: np.ndarray, layer: Any) -> Callable[[np.ndarray], None]:
    """Add a layer's artists, and return the function that moves them to given edges."""
    blinks, count = not isinstance(layer, Fixed), _edges_on(layer)
    colour, width = "#e08a1e" if blinks else "0.6", float(np.clip(12 / math.sqrt(count + 1), 0.2, 1.3))
    (line,) = ax.plot([], [], color=colour, linewidth=width, zorder=1, gid="blinking" if blinks else "fixed")
    heads = PolyCollection([], facecolors=colour, linewidths=0, zorder=1)
    ax.add_collection(heads, autolim=False)
    places = points[:, 0] + 1j * points[:, 1]
    head = 0.014 * np.ptp(points, axis=0).max() * np.array([1.5, -1 + 1j, -1 - 1j])
    along = np.r_[np.linspace(0, 1, 9), np.nan]  # the NaN lifts the pen
    bend = 0.4j if blinks else 0  # a straight shortcut could hide behind a row of nodes
    shape = along + bend * along * (1 - along)

    def draw(edges: np.ndarray) -> None:
        start, end = places[edges[edges[:, 0] != edges[:, 1]]].T
        curves = start[:, None] + (end - start)[:, None] * shape
        line.set_data(curves.real.ravel(), curves.imag.ravel())
        if layer.graph.directed and count <= _MOST_ARROWS:
            corners = curves[:, [5]] + np.exp(1j * np.angle(curves[:, [6]] - curves[:, [4]])) * head
            heads.set_verts(list(np.dstack([corners.real, corners.imag])))

    return draw
