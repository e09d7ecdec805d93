"""Builders of graphs that involve no chance. `n` counts all nodes, and the labels are 0..n-1."""

import numpy as np

from ._checks import check_edge_count, flag, node_count, whole_number
from ._errors import TopologyError
from ._labels import counted_nodes
from ._ring import Ring
from ._topology import Topology, all_pairs_except, from_positions

_LEAST_WIDE = 32


def empty(n: int) -> Topology:
    """Return `n` nodes and no edges.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.empty(3)
    <Topology: 3 nodes, 0 edges, undirected>
    """
    return Topology(node_count(n))


def complete(n: int) -> Topology:
    """Return `n` nodes with every pair joined. The edges are not listed unless asked for.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.complete(1_000_000)
    <Topology: 1,000,000 nodes, 499,999,500,000 edges, undirected>
    """
    return all_pairs_except(empty(n))


def ring(n: int, k: int = 1) -> Topology:
    """Return a ring of `n` nodes, each joined to its `k` nearest on each side.

    A pair that is within reach both ways round is joined once. From k = 32 on, the edges are not listed
    unless asked for: see `Ring`.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.ring(8, k=2)
    <Topology: 8 nodes, 16 edges, undirected>
    """
    n = node_count(n)
    k = min(whole_number("k", k), n // 2)
    if k >= _LEAST_WIDE:
        return Ring(n, k)
    count = min(n * k, n * (n - 1) // 2)  # Half of the last lap repeats when 2k = n.
    check_edge_count(count, "Lower n or k.")
    return from_positions(counted_nodes(n), *ring_edges(n, count))


def ring_edges(n: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the first `count` edges of a ring, lap by lap: all of length 1, then of length 2, and so on."""
    nodes = np.arange(n, dtype=np.int32)
    sources = np.empty((-(-count // n), n), dtype=np.int32)
    sources[:] = nodes
    targets = nodes + np.arange(1, len(sources) + 1, dtype=np.int32)[:, None]
    targets[:, n - len(sources) :] %= n
    return sources.ravel()[:count], targets.ravel()[:count]


def path(n: int) -> Topology:
    """Return `n` nodes in a line.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.path(4).degree.tolist()
    [1, 2, 2, 1]
    """
    return tree(n, branching=1)


def star(n: int) -> Topology:
    """Return the hub 0 joined to `n` - 1 leaves.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.star(4).degree.tolist()
    [3, 1, 1, 1]
    """
    return tree(n, branching=n)


def tree(n: int, branching: int = 2) -> Topology:
    """Return a tree of `n` nodes, filled level by level from the root 0, with `branching` children a node.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.tree(7).degree.tolist()
    [2, 3, 3, 1, 1, 1, 1]
    """
    n = node_count(n)
    children = np.arange(1, n)
    return Topology(n, (children - 1) // min(whole_number("branching", branching), n), children)


def wheel(n: int) -> Topology:
    """Return the hub 0 joined to every node of a ring of `n` - 1.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.wheel(5).degree.tolist()
    [4, 3, 3, 3, 3]
    """
    n = node_count(n, minimum=2)
    check_edge_count(2 * (n - 1), "Lower n.")
    sources, targets, _ = ring(n - 1).edge_arrays()
    rim = np.arange(1, n)
    return Topology(n, np.concatenate([np.zeros_like(rim), sources + 1]), np.concatenate([rim, targets + 1]))


def ladder(n: int) -> Topology:
    """Return two paths of `n` / 2 nodes, with a rung from i to i + `n` / 2.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.ladder(6).degree.tolist()
    [2, 3, 2, 2, 3, 2]
    """
    return _doubled(path(_half(n)))


def prism(n: int) -> Topology:
    """Return two rings of `n` / 2 nodes, with a rung from i to i + `n` / 2.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.prism(16)
    <Topology: 16 nodes, 24 edges, undirected>
    """
    return _doubled(ring(_half(n)))


def lattice(rows: int, cols: int, neighbours: int = 4, radius: int = 1, periodic: bool = False) -> Topology:
    """Return a grid of cells, labelled row by row.

    Parameters
    ----------
    rows, cols : int
    neighbours : {4, 8}
        Whether a step goes to the 4 cells that share a side, or to all 8 around.
    radius : int
        Cells up to this many steps apart are joined.
    periodic : bool
        Whether the grid wraps round into a torus. A pair within reach both ways round is joined once.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.lattice(3, 3, neighbours=8).degree.to_numpy().reshape(3, 3)
    array([[3, 5, 3],
           [5, 8, 5],
           [3, 5, 3]])
    """
    rows, cols = whole_number("rows", rows), whole_number("cols", cols)
    n = node_count(rows * cols, name="rows × cols")
    radius, periodic = min(whole_number("radius", radius), rows + cols), flag("periodic", periodic)
    if whole_number("neighbours", neighbours) not in (4, 8):
        raise TopologyError(f"neighbours must be 4 or 8, not {neighbours!r}. Use radius= to reach further.")

    # A lower bound comes first, since the exact count needs a table of all the shifts.
    fix = "Lower rows, cols or radius."
    check_edge_count(n * (min(radius, rows) * min(radius, cols) // 4 - 1) / 2, fix)
    down, right = np.meshgrid(_shifts(rows, radius, periodic), _shifts(cols, radius, periodic))
    within_reach = abs(down) + abs(right) <= (radius if neighbours == 4 else 2 * radius)
    down, right = down[within_reach], right[within_reach]
    arcs = n * len(down) if periodic else ((rows - abs(down)) * (cols - abs(right))).sum(dtype=float)
    check_edge_count((arcs - n) / 2, fix)

    cells = np.arange(n, dtype=np.int32).reshape(rows, cols)
    sources, targets = [], []
    for dy, dx in zip(down.tolist(), right.tolist(), strict=True):
        if periodic:
            here, there = cells, np.roll(cells, (-dy, -dx), axis=(0, 1))
        else:
            here = cells[max(0, -dy) : rows - max(0, dy), max(0, -dx) : cols - max(0, dx)]
            there = here + (dy * cols + dx)
        once = here < there  # Every pair is met from both of its ends.
        sources.append(here[once])
        targets.append(there[once])
    return from_positions(counted_nodes(n), np.concatenate(sources), np.concatenate(targets))


def _shifts(length: int, radius: int, periodic: bool) -> np.ndarray:
    """Return the shifts along one axis that are within `radius` and lead to distinct cells."""
    back, forward = ((length - 1) // 2, length // 2) if periodic else (length - 1, length - 1)
    return np.arange(-min(radius, back), min(radius, forward) + 1)


def _half(n: int) -> int:
    n = node_count(n, minimum=2)
    if n % 2:
        raise TopologyError(f"n counts the nodes of both sides, so it must be even, not {n}.")
    check_edge_count(3 * n // 2, "Lower n.")
    return n // 2


def _doubled(side: Topology) -> Topology:
    sources, targets, _ = side.edge_arrays()
    half, rungs = len(side), np.arange(len(side))
    return Topology(
        2 * half,
        np.concatenate([sources, sources + half, rungs]),
        np.concatenate([targets, targets + half, rungs + half]),
    )
