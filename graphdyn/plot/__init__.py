"""Figures of runs, sweeps and stability functions.

A function that draws one panel takes ``ax=`` and returns the Axes; one that draws a grid returns the Figure.
Where there is too much to draw, a note on the figure says what was left out.
"""

from ._images import distance_matrix, space_time
from ._networks import animate, network
from ._planes import phase_portrait, phase_portraits, sync_diagram, sync_diagrams
from ._series import time_series
from ._thresholds import distance_vs_coupling, stability_function

__all__ = [
    "animate",
    "distance_matrix",
    "distance_vs_coupling",
    "network",
    "phase_portrait",
    "phase_portraits",
    "space_time",
    "stability_function",
    "sync_diagram",
    "sync_diagrams",
    "time_series",
]
