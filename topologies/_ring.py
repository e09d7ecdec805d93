"""A ring that knows its edges without listing them."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from ._checks import MAX_EDGES, check_edge_count, node_count, whole_number
from ._edges import EdgeArrays, frozen, real_weights, with_weights
from ._errors import TopologyError
from ._labels import counted_nodes
from ._topology import Topology


def _pairs_apart(size: int, *gaps: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
    """List, in canonical order, the pairs i < j whose j - i is in one of some rising, half-open ranges."""
    nodes = np.arange(size, dtype=np.int32)
    firsts, ends = (np.minimum(nodes[:, None] + np.array(each), size) for each in zip(*gaps, strict=True))
    counts = ends - firsts
    targets = (ends.ravel() - counts.cumsum()).astype(np.int32).repeat(counts.ravel())
    targets += np.arange(len(targets), dtype=np.int32)
    return frozen(nodes.repeat(counts.sum(axis=1))), frozen(targets)


class Ring(Topology):
    """What `ring` returns for a wide `k`: a `Topology` that lists its edges only when they are asked for.

    Parameters
    ----------
    n, k : int
        As in `ring`.
    weight : float
        The weight of every edge.

    Examples
    --------
    >>> import topologies as tp
    >>> graph = tp.ring(100_000, k=25_000).normalised()
    >>> graph
    <Topology: 100,000 nodes, 2,500,000,000 edges, undirected, weighted>
    >>> graph.k, graph.weight
    (25000, 2e-05)
    """

    k: int
    weight: float

    def __init__(self, n: int, k: int, weight: float = 1.0) -> None:
        n, weight = node_count(n), real_weights(weight).item()
        k = min(whole_number("k", k), n // 2)
        if not (k and weight):
            raise TopologyError("A Ring needs two nodes, and a k and a weight other than 0. Use tp.empty(n).")
        vars(self).update(_nodes=counted_nodes(n), _directed=False, k=k, weight=weight)

    @property
    def kernel(self) -> np.ndarray:
        """The weight between node 0 and each node. The other rows of the matrix are this one, rotated."""
        kernel = np.zeros(len(self))
        kernel[1 : self.k + 1] = kernel[-self.k :] = self.weight
        return kernel

    @property
    def number_of_edges(self) -> int:
        """The number of edges."""
        return len(self) * self._degree // 2

    @property
    def total_weight(self) -> float:
        """The sum of the edges' weights."""
        return self.number_of_edges * self.weight

    @cached_property
    def fingerprint(self) -> str:
        """A digest that a listed copy shares, wherever the edges or the missing pairs can be listed."""
        if min(self.number_of_edges, self._number_of_pairs - self.number_of_edges) > MAX_EDGES:
            return hashlib.sha256(f"ring {len(self)} {self.k} {self.weight.hex()}".encode()).hexdigest()
        return Ring(len(self), self.k, self.weight)._digest()  # a twin, so that no list is kept

    def simple(self) -> Topology:
        """Return the ring with all weights 1."""
        return Ring(len(self), self.k)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ring, (len(self), self.k, self.weight)

    @cached_property
    def _edges(self) -> EdgeArrays:  # type: ignore[override]
        check_edge_count(self.number_of_edges, "Lower the ring's n or k.")
        size, k = len(self), self.k
        weights = np.full(self.number_of_edges, self.weight) if self._has_weights else None
        return with_weights(*_pairs_apart(size, (1, k + 1), (max(size - k, k + 1), size)), weights)

    @property
    def _degree(self) -> int:
        return min(2 * self.k, len(self) - 1)

    @property
    def _stored_weights(self) -> np.ndarray:
        return np.array([self.weight])

    @property
    def _has_weights(self) -> bool:
        return self.weight != 1

    @property
    def _has_loops(self) -> bool:
        return False

    def _degrees(self) -> np.ndarray:
        return np.full(len(self), self._degree)

    def _strengths(self) -> np.ndarray:
        # Added one by one, as on a listed copy, so that both are normalised to the same bits.
        return np.full(len(self), np.full(self._degree, self.weight).cumsum()[-1])

    def _reweighted(self, change: Callable[[np.ndarray], np.ndarray]) -> Topology:
        with np.errstate(over="ignore", under="ignore"):
            weight = change(self._stored_weights).item()
        return Ring(len(self), self.k, weight) if weight else Topology(len(self))

    def _as_left_out(self) -> EdgeArrays:
        size, k = len(self), self.k
        return *_pairs_apart(size, (k + 1, max(size - k, k + 1))), np.full(size, self.weight)
