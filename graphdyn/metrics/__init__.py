"""Measures of a run: distances between nodes, phases, clusters and the time to synchronise.

Angles are compared as points on the unit circle. Nodes that lack a variable are left out.
The metrics that give one number also take the batch of a `graphdyn.batched` measure, and give an array.
"""

from ._clusters import clusters
from ._distances import rms_distance, rms_distance_matrix, time_to_sync
from ._phases import order_parameter, phase, winding_number
from ._sizes import amplitude, deviation

__all__ = [
    "amplitude",
    "clusters",
    "deviation",
    "order_parameter",
    "phase",
    "rms_distance",
    "rms_distance_matrix",
    "time_to_sync",
    "winding_number",
]
