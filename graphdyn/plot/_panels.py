"""What every figure shares: its axes, labels, notes, legend and colours."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from .._errors import InputError
from .._running.run import Run
from ..metrics._arithmetic import wrapped
from ..metrics._signal import Signal

MOST_NAMED = 10  # nodes in a legend
_LEGEND_ROWS = 16


def panel(ax: Axes | None, size: tuple[float, float] = (7, 4)) -> Axes:
    """Return the caller's axes, or those of a new figure."""
    if ax is None:
        ax = plt.subplots(figsize=size, layout="constrained")[1]
        sns.despine(ax=ax)
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one matplotlib Axes, such as axes[0], not a {type(ax).__name__}.")
    return ax


def quantity(run: Run, name: str, suffix: str = "") -> str:
    """Return the name of a variable, or of "t", with its unit."""
    model = run.network.node
    unit = dict(model.units).get(name, "rad" if name in model.angles else "")
    return name + suffix + (f" ({unit})" if unit else "")


def name_axes(ax: Axes, x: str, y: str) -> None:
    """Label both axes with plain text."""
    ax.set_xlabel(x, parse_math=False)
    ax.set_ylabel(y, parse_math=False)


def note(ax: Axes, *remarks: str) -> None:
    """Say above the panel what it leaves out."""
    if text := "; ".join(filter(None, remarks)):
        ax.set_title(text, loc="right", fontsize="small", color="0.4")


def legend(ax: Axes, entries: Sequence[tuple[Artist, Any]], title: str | None = None) -> None:
    """Put a legend beside the panel, with every label as written."""
    box = ax.legend(
        [handle for handle, _ in entries],
        ["?"] * len(entries),  # matplotlib would hide a label that starts with an underscore
        title=title,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        frameon=False,
        fontsize="small",
        ncols=math.ceil(len(entries) / _LEGEND_ROWS),
    )
    box.get_title().set_parse_math(False)
    for text, (_, label) in zip(box.get_texts(), entries, strict=True):
        text.set(text=str(label), parse_math=False)


def node_legend(ax: Axes, x: Signal) -> None:
    """Name the nodes' `palette` colours, if there are few and the network has more than one."""
    if len(x.nodes) <= MOST_NAMED and len(x.run.network.nodes) > 1:
        handles = [Line2D([], [], color=colour) for colour in palette(len(x.nodes))]
        legend(ax, list(zip(handles, x.nodes, strict=True)), "node")


def palette(count: int) -> list[Any]:
    """Return distinct colours."""
    return sns.color_palette("deep" if count <= MOST_NAMED else "husl", count)


def evenly(count: int, most: int) -> np.ndarray:
    """Return up to `most` evenly spaced positions, with the first and the last."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)


def some_nodes(x: Signal, most: int) -> tuple[Signal, str]:
    """Return up to `most` evenly spaced nodes, and a remark if any were left out."""
    if len(x.nodes) <= most:
        return x, ""
    kept = evenly(len(x.nodes), most)
    return replace(x, nodes=x.nodes[kept], values=x.values[:, kept]), f"{most:,} of {len(x.nodes):,} nodes"


def shown(x: Signal) -> np.ndarray:
    """Return the values to draw: angles go in [-pi, pi]."""
    return wrapped(x.values) if x.is_angle else x.values


def broken_at_wraps(angles: np.ndarray) -> np.ndarray:
    """Return wrapped angles with a gap wherever a line would jump across the panel."""
    return np.where(abs(np.diff(angles, axis=0, prepend=angles[:1])) > np.pi, np.nan, angles)


def angle_ticks(axis: Axis) -> None:
    """Mark an axis in multiples of pi."""
    axis.set_ticks([-np.pi, 0, np.pi], ["−π", "0", "π"])


def node_ticks(axis: Axis, nodes: pd.Index) -> None:
    """Mark an axis of positions with the labels of a legible number of nodes."""
    places = np.arange(len(nodes))
    if len(nodes) > (12 if pd.api.types.is_numeric_dtype(nodes) else 20):
        ticks = np.asarray(MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]).tick_values(0, len(nodes)))
        places = places[np.isin(places, ticks)]
    labels = [str(label) for label in nodes[places]]
    upright = axis is axis.axes.xaxis and sum(map(len, labels)) > 30
    axis.set_ticks(places, labels, parse_math=False, rotation=90 if upright else 0)


def colour_scale(x: Signal) -> dict[str, Any]:
    """Return a colour map and its range: cyclic for angles, and centred on zero if both signs matter."""
    if x.is_angle:
        return {"cmap": "twilight", "norm": Normalize(-np.pi, np.pi)}
    low, high = x.values.min(), x.values.max()
    reach = max(-low, high)
    if x.is_rest((high - low) / 2, high):  # the integrator's error must not look like a pattern
        margin = 0.1 * reach if reach > 10 * (high - low) else np.ptp(x.start_range) / 2
        return {"cmap": "viridis", "norm": Normalize(low - margin, high + margin)}
    if min(-low, high) > 0.2 * reach:
        return {"cmap": "coolwarm", "norm": Normalize(-reach, reach)}
    return {"cmap": "viridis", "norm": Normalize(low, high)}


def colour_bar(ax: Axes, colours: ScalarMappable, label: str, is_angle: bool = False) -> None:
    """Put a labelled colour bar beside the panel."""
    bar = ax.figure.colorbar(colours, ax=ax)
    bar.set_label(label, parse_math=False)
    if is_angle:
        angle_ticks(bar.ax.yaxis)
