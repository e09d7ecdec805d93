"""Builders of random graphs, with networkx's distributions at NumPy's speed."""

import math

import numpy as np

from ._checks import Seed, check_edge_count, flag, generator, node_count, probability, whole_number
from ._edges import key_bits, pair_keys, run_bounds, sorting_order
from ._errors import TopologyError
from ._labels import counted_nodes
from ._regular import ring, ring_edges
from ._topology import Topology, from_keys, from_positions

_MAX_DRAWS = 10_000  # Of a graph that has to be connected.
_MAX_REWIRING_ROUNDS = 100
_MAX_NETWORKX_EDGES = 1_000_000
_EDGES_ATTACHED_SINGLY = 2_000  # Up to here a Python loop beats NumPy's overhead.


def erdos_renyi(n: int, p: float, seed: Seed = None, connected: bool = False) -> Topology:
    """Return `n` nodes with each pair joined independently with probability `p`.

    Parameters
    ----------
    n : int
    p : float
    seed : int, numpy.random.Generator or None
    connected : bool
        Whether to draw again until the graph is connected. That takes a `p` of about ln(n) / n or more.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.erdos_renyi(50, 0.1, seed=1) == tp.erdos_renyi(50, 0.1, seed=1)
    True
    """
    n, p, rng = node_count(n), probability("p", p), generator(seed)
    expected_edges = p * n * (n - 1) / 2
    check_edge_count(expected_edges, "Lower n or p.")
    if not flag("connected", connected) or n == 1:
        return _independent_pairs(n, p, rng)

    from scipy.sparse.csgraph import connected_components

    # About exp(-isolated) of the draws have no isolated node, so a hopeless p needs no trying.
    isolated = n * (1 - p) ** (n - 1)
    draws = min(_MAX_DRAWS, 20 + int(1e8 / (n + expected_edges))) if p > 0 and isolated < 15 else 0
    for _ in range(draws):
        graph = _independent_pairs(n, p, rng)
        if graph._degrees().all() and connected_components(graph.adjacency(), directed=False)[0] == 1:
            return graph
    raise TopologyError(
        f"With p={p:g}, a graph of {n:,} nodes is almost never connected. "
        f"Raise p to about {math.log(n) / n:.2g} or more, or pass connected=False."
    )


def watts_strogatz(n: int, k: int, p: float, seed: Seed = None) -> Topology:
    """Return a small world: a ring in which each edge moves its far end with probability `p`.

    Parameters
    ----------
    n : int
    k : int
        A node's neighbours in the ring, on both sides together. As in networkx, an odd `k` acts as k - 1.
    p : float
    seed : int, numpy.random.Generator or None

    Examples
    --------
    >>> import topologies as tp
    >>> tp.watts_strogatz(100, 4, 0.1, seed=1)
    <Topology: 100 nodes, 200 edges, undirected>
    """
    n, k, p, rng = node_count(n), whole_number("k", k, minimum=2), probability("p", p), generator(seed)
    if k > n:
        raise TopologyError(f"k counts a node's neighbours, so it cannot exceed n={n}, but it is {k}.")
    reach = k // 2
    check_edge_count(n * reach, "Lower n or k.")
    if p == 0 or 2 * reach >= n - 1:  # A complete graph leaves nowhere to move to.
        return ring(n, reach)
    if 2 * k <= n and (edges := _rewired_ring(n, reach, p, rng)):
        return from_positions(counted_nodes(n), *edges)

    # Where nodes can run out of free partners, the order of the moves matters: networkx makes them in turn.
    import networkx

    check_edge_count(n * reach, "Lower k to n / 2 or less.", _MAX_NETWORKX_EDGES)
    graph = networkx.watts_strogatz_graph(n, k, p, seed=int(rng.integers(2**63)))
    return Topology(n, *np.array(graph.edges).T)


def barabasi_albert(n: int, m: int, seed: Seed = None) -> Topology:
    """Return a scale-free graph: each new node joins `m` earlier ones, chosen in proportion to their degree.

    Parameters
    ----------
    n : int
    m : int
        The edges that each node brings. As in networkx, growth starts from a star of m + 1 nodes.
    seed : int, numpy.random.Generator or None

    Examples
    --------
    >>> import topologies as tp
    >>> tp.barabasi_albert(100, 2, seed=1)
    <Topology: 100 nodes, 196 edges, undirected>
    """
    n, m, rng = node_count(n, minimum=2), whole_number("m", m), generator(seed)
    if m >= n:
        raise TopologyError(
            f"m counts the earlier nodes that a new one joins, so it must be below n={n}, not {m}."
        )
    check_edge_count(m * (n - m), "Lower n or m.")

    # Row r holds the m (newcomer, partner) edges of node m + r, and row 0 the star. A node appears once for
    # each of its edges, so a uniform pick among the earlier rows is a pick in proportion to degree.
    ends = np.empty((n - m, m, 2), dtype=np.int32)
    done = min(n - m, 1 + _EDGES_ATTACHED_SINGLY // m)
    ends.reshape(-1)[: 2 * m * done] = _attach_singly(done, m, rng)
    ends[done:, :, 0] = np.arange(m + done, n)[:, None]
    ends[done:, :, 1] = -1
    while done < n - m:
        stop = min(n - m, done + 1 + done // (m + 1))  # Small enough that few picks land within the batch.
        _attach_together(ends, np.arange(done, stop), rng)
        done = stop
    return from_positions(counted_nodes(n), *ends.reshape(-1, 2).T)


def _independent_pairs(n: int, p: float, rng: np.random.Generator) -> Topology:
    """Number the pairs row by row and jump from edge to edge, so that the cost follows the edges."""
    pairs = n * (n - 1) // 2
    if p == 0 or pairs == 0:
        return Topology(n)
    batches, last = [], -1
    while last < pairs:
        expected = (pairs - last) * p
        gaps = rng.geometric(p, int(expected + 4 * math.sqrt(expected)) + 1)
        np.minimum(np.maximum(gaps, 1, out=gaps), pairs + 1, out=gaps)  # Unclipped, a tiny p overflows.
        gaps[0] += last
        batches.append(np.add.accumulate(gaps, out=gaps))
        last = int(gaps[-1])
    numbers = np.concatenate(batches) if len(batches) > 1 else batches[0]
    rows = np.arange(n)
    row_starts = rows * (2 * n - 1 - rows) >> 1  # The last row is empty, and starts after all pairs.
    bounds = numbers.searchsorted(row_starts)
    first_keys = rows * ((1 << key_bits(n)) + 1) + 1
    keys = numbers[: bounds[-1]]
    keys += (first_keys - row_starts)[:-1].repeat(bounds[1:] - bounds[:-1])
    return from_keys(counted_nodes(n), keys)


def _rewired_ring(
    n: int, reach: int, p: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray] | None:
    """Move all chosen edges at once, and redraw those that clash. Return None if some stay stuck."""
    sources, targets = ring_edges(n, n * reach)
    moves = rng.random(n * reach) < p
    pending = moves.nonzero()[0]
    taken = np.array([n << key_bits(n)])  # The sorted keys of the moved edges, with an end mark.
    for _ in range(_MAX_REWIRING_ROUNDS):
        if not len(pending):
            return sources, targets
        shifts = rng.integers(1, n, len(pending))
        starts = pending % n
        targets[pending] = ends = (starts + shifts) % n
        # A place in the ring is free only if its edge moves, and does so earlier in networkx's order.
        lengths = np.minimum(shifts, n - shifts)
        ring_edge = (lengths - 1) * n + np.where(shifts == lengths, starts, ends)
        is_placed = (lengths > reach) | (moves.take(ring_edge, mode="clip") & (ring_edge < pending))
        free = is_placed.nonzero()[0]
        # Of the edges that want one place, the first gets it.
        keys = pair_keys(starts, ends, n, directed=False)[free]
        order = sorting_order(keys, n)
        is_new = run_bounds(keys)[:-1] & (taken[taken.searchsorted(keys)] != keys)
        is_placed[free[order]] = is_new
        taken, pending = np.concatenate([taken, keys[is_new]]), pending[~is_placed]
        taken.sort(kind="stable")  # a merge
    return None


def _attach_singly(rows: int, m: int, rng: np.random.Generator) -> list[int]:
    """Return the first rows of the table of edge ends, flattened."""
    ends = [end for leaf in range(1, m + 1) for end in (0, leaf)]
    uniforms: list[float] = []
    for newcomer in range(m + 1, m + rows):
        partners: dict[int, None] = {}
        choices = len(ends)
        while len(partners) < m:
            uniforms = uniforms or rng.random(rows * m).tolist()
            partners[ends[int(uniforms.pop() * choices)]] = None
        for partner in partners:
            ends += newcomer, partner
    return ends


def _attach_together(ends: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> None:
    """Fill in the partners of `rows`. A row whose pick is still unknown (-1) waits for it."""
    m, flat = ends.shape[1], ends.reshape(-1)
    picks = rng.integers(2 * m * rows[:, None], size=(len(rows), m))
    while len(rows):
        partners = flat[picks]
        order = partners.argsort(axis=1, kind="stable")
        partners, picks = np.take_along_axis(partners, order, 1), np.take_along_axis(picks, order, 1)
        known = partners[:, 0] >= 0
        row, repeat = np.nonzero((partners[:, 1:] == partners[:, :-1]) & known[:, None])
        picks[row, repeat] = rng.integers(2 * m * rows[row])
        known[row] = False
        ends[rows[known], :, 1] = partners[known]
        rows, picks = rows[~known], picks[~known]
