"""Groups of nodes that move together."""

import math
from collections.abc import Iterable
from itertools import compress
from typing import Any

import numpy as np

from .. import _checks
from .._running.run import Run
from ._distances import spread, trajectories
from ._signal import signal

_SCATTER = np.array([1, 2_654_435_761, 805_459_861, 3_674_653_429])  # for each direction, to hash a cell
_CROWD = 8  # nodes in one cell
_COMPARED_AT_ONCE = 2**14  # numbers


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
    tolerance = _checks.positive("tolerance", tolerance)
    x = signal(run, variable, nodes)
    late = x.later_half()
    points, labels = trajectories(late), x.nodes.tolist()
    radius = tolerance * (spread(x, points).scale if relative else 1) * math.sqrt(len(late.values))
    leaders = _leaders(points, radius)
    is_leader = leaders == np.arange(len(labels))
    found = [{label} for label in compress(labels, is_leader.tolist())]
    followers, numbers = (~is_leader).nonzero()[0], is_leader.cumsum() - 1
    for node, number in zip(followers.tolist(), numbers[leaders[followers]].tolist(), strict=True):
        found[number].add(labels[node])
    return found


def _leaders(points: np.ndarray, radius: float) -> np.ndarray:
    """Return the first node of each node's cluster.

    Close pairs are listed all at once, except among crowded nodes, where there could be N^2 of them: there
    each leader searches for its own.
    """
    from scipy.spatial import KDTree

    shadows, reach = _shadows(points, radius)
    is_crowded = _crowding(shadows, reach) > _CROWD
    lone, crowded = (~is_crowded).nonzero()[0], is_crowded.nonzero()[0]
    tree = KDTree(shadows[lone], leafsize=16, balanced_tree=False)
    pairs = lone[tree.query_pairs(reach, output_type="ndarray")]
    if len(crowded):
        crowd_tree = KDTree(shadows[crowded], leafsize=16, balanced_tree=False)
        across = tree.sparse_distance_matrix(crowd_tree, reach, output_type="ndarray")
        pairs = np.vstack([pairs, np.sort(np.column_stack([lone[across["i"]], crowded[across["j"]]]))])
    # A crowded node is paired with itself, which stands for its search.
    pairs = np.vstack(
        [pairs[_are_close(points, pairs[:, 0], pairs[:, 1], radius)], crowded.repeat(2).reshape(-1, 2)]
    )

    leaders = np.arange(len(points))
    for first, second in zip(*pairs[pairs[:, 0].argsort()].T.tolist(), strict=True):
        if leaders[first] != first or leaders[second] != second:
            continue
        leaders[second] = first
        if first == second:
            near = crowded[crowd_tree.query_ball_point(shadows[first], reach)]
            near = near[(near > first) & (leaders[near] == near)]
            leaders[near[_are_close(points, np.full(len(near), first), near, radius)]] = first
    return leaders


def _shadows(points: np.ndarray, radius: float) -> tuple[np.ndarray, float]:
    """Project on a few directions in which nodes differ, and widen the radius by the rounding of that.

    Close nodes have close shadows, which rules out most pairs unseen.
    """
    landmarks = points[np.arange(1, len(_SCATTER) + 1) * (len(points) - 1) // len(_SCATTER)] - points[0]
    directions = np.ascontiguousarray(np.linalg.qr(landmarks.T)[0].T)
    longest = math.sqrt(np.einsum("ij,ij->i", points, points).max())
    return np.einsum("ij,kj->ik", points, directions), radius + 1e-12 * (radius + longest)


def _crowding(shadows: np.ndarray, reach: float) -> np.ndarray:
    """Return how many nodes share each node's cell, in a grid with the spacing `reach`, or a few more."""
    cells = (shadows / (reach or 1)).astype(np.int64)
    slots = np.einsum("ij,j->i", cells, _SCATTER[: cells.shape[1]]) % (4 * len(cells) + 1)
    return np.bincount(slots)[slots]


def _are_close(points: np.ndarray, firsts: np.ndarray, seconds: np.ndarray, radius: float) -> np.ndarray:
    squares, step = np.empty(len(firsts)), max(_COMPARED_AT_ONCE // points.shape[1], 1)
    for start in range(0, len(firsts), step):
        gaps = points[firsts[start : start + step]]
        gaps -= points[seconds[start : start + step]]
        squares[start : start + step] = np.einsum("ij,ij->i", gaps, gaps)
    return np.sqrt(squares) <= radius
