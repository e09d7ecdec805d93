"""Groups of nodes that move together."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from .. import _checks
from .._running.run import Run
from ._distances import spread, trajectories
from ._signal import signal

_LANDMARKS = 4


def clusters(
    run: Run,
    variable: str | None = None,
    *,
    tolerance: float = 0.01,
    relative: bool = True,
    nodes: Iterable[Any] | None = None,
) -> list[set[Any]]:
    """Return the groups of nodes that move together over the later half of the samples.

    The first node that has no cluster starts one, with every other such node whose RMS distance
    from it is within `tolerance`. Closeness does not chain, so a smooth wave is not one cluster.

    Parameters
    ----------
    run, variable, nodes
        As for `rms_distance`.
    tolerance : float
    relative : bool
        Whether `tolerance` is a fraction of the standard deviation over all nodes and times, or in
        the variable's unit.

    Returns
    -------
    list of set
        The labels in each cluster, in the order of their first nodes. A lone node is a cluster too.

    Examples
    --------
    >>> cells = gd.Network(gd.models.cnn_cell(), nodes=range(4))
    >>> gd.metrics.clusters(gd.simulate(cells, t_end=30, x0=[0.3, -0.2, 0.9, 0.5]))
    [{0, 2, 3}, {1}]
    """
    from scipy.spatial import KDTree
    from scipy.spatial.distance import cdist

    tolerance = _checks.positive("tolerance", tolerance)
    x = signal(run, variable, nodes)
    late, labels = x.later_half(), x.nodes.tolist()
    radius = tolerance * (spread(x).scale if relative else 1) * math.sqrt(len(late.values))
    points = trajectories(late)
    # Close nodes are about equally far from any landmark, which rules out most pairs unseen.
    bearings = cdist(points, points[:: math.ceil(len(points) / _LANDMARKS)])
    tree, reach = KDTree(bearings), radius + 1e-12 * bearings.max()
    free, found = np.ones(len(points), bool), []
    for first in range(len(points)):
        if not free[first]:
            continue
        members = tree.query_ball_point(bearings[first], reach, p=math.inf)
        if len(members) > 1:
            near = np.array(members)[free[members]]
            members = near[cdist(points[first : first + 1], points[near])[0] <= radius].tolist()
        free[members] = False
        found.append({labels[k] for k in members})
    return found
