"""A layer's graph as the arrays that the kernels read, with nodes at their positions in the network."""

import hashlib
import weakref
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

import topologies as tp

from ..._system.data import arc_ends, arc_weights
from ..._system.layers import Fixed, Layer
from ..._system.timed_layers import Listing
from ..simd.lanes import WIDTH
from ..switching.choose import choose_switching
from .circulant import Circulant, find_circulant
from .layout import Layout, lay_out

_MOST_EDGES_WORTH_LISTING = 2**16
_LEAST_ARCS_ALONE = 2**13
DENSE = 0.25  # from this density on, a single run is quicker with a matrix


def _starts(rows: np.ndarray, size: int) -> np.ndarray:
    """Return where each row begins in a list sorted by row."""
    return np.concatenate([[0], np.cumsum(np.bincount(rows, minlength=size))])


def _grouped(rows: np.ndarray, columns: np.ndarray, size: int) -> scipy.sparse.csr_array:
    """Sort pairs by row, then column."""
    return scipy.sparse.csr_array((np.ones(len(rows), bool), (rows, columns)), shape=(size, size))


class Wiring:
    """One layer's edges. `listed` is False where the kernels work from the pairs that are missing."""

    def __init__(self, layer: Layer, members: np.ndarray | None, nodes: int, per_arc: bool) -> None:
        self.layer, self.graph, self.nodes = layer, layer.graph, nodes
        self._members, self.per_arc = members, per_arc
        self._layouts: dict[bool, Layout] = {}
        self.ways = 1 if self.graph.directed else 2
        self.edges = self.graph.number_of_edges
        self.switching = rule = choose_switching(layer)
        self.switches, self.draws_masks = rule is not None, rule is not None and rule.draws_masks
        self.listed = (
            self.graph.missing is None
            or per_arc
            or self.draws_masks
            or not (rule is None or rule.takes_unlisted)
        )
        if not self.listed:
            # Subtracting the missing pairs from a total pays only where they are few.
            few_missing = self.edges > 2 * self._missing.number_of_edges + 4 * len(self.graph)
            self.listed = self.edges <= _MOST_EDGES_WORTH_LISTING if self.switches else not few_missing

    @cached_property
    def identity(self) -> tuple[Any, ...]:
        """What two wirings must share to have the same arrays."""
        members = None if self._members is None else self._members.tobytes()
        pieces = vars(self.layer).values() if isinstance(self.layer, Listing) else ()
        digests = [hashlib.sha256(each.data).digest() for each in pieces if isinstance(each, np.ndarray)]
        ring = self.graph if isinstance(self.graph, tp.Ring) else None  # its digest would list its edges
        graph = self.graph.fingerprint if ring is None else (len(ring), ring.k, ring.weight)
        return graph, members, type(self.layer), self.draws_masks, self.listed, *digests

    @cached_property
    def circulant(self) -> Circulant | None:
        """A fixed graph as a kernel round a ring, if it is best summed so."""
        return find_circulant(self.graph) if self.listed and not (self.switches or self.per_arc) else None

    @property
    def density(self) -> float:
        """The share of the network's matrix that the arcs fill."""
        return self.edges * self.ways / self.nodes**2

    @cached_property
    def sums_alone(self) -> bool:
        """Whether its structure saves more than sharing the lanes with other graphs would."""
        is_large_matrix = self.edges * self.ways >= _LEAST_ARCS_ALONE and self.density >= DENSE
        return is_large_matrix or self.circulant is not None

    @cached_property
    def capacity(self) -> int:
        """Room for the edges of a switching layer that are on at one time."""
        return (self.switching.most_on if self.switching else self.edges) + WIDTH

    @cached_property
    def owners(self) -> Any:
        """For each arc that can switch, its place in `ends`. A pair may have several."""
        if not isinstance(self.layer, Listing):
            return slice(None)
        return (self.layer.edges[:, None] * self.ways + np.arange(self.ways)).ravel()

    @cached_property
    def members(self) -> np.ndarray:
        """The position in the network of each of the graph's own nodes."""
        return (np.arange(len(self.graph)) if self._members is None else self._members).astype(np.int32)

    @property
    def _missing(self) -> tp.Topology:
        assert self.graph.missing is not None
        return self.graph.missing

    def ends(self) -> tuple[np.ndarray, np.ndarray]:
        """Return every arc's source and target. They are not kept, since a layout replaces them."""
        sources, targets = arc_ends(self.graph)
        return (sources, targets) if self._members is None else (self.members[sources], self.members[targets])

    @cached_property
    def weights(self) -> np.ndarray | None:
        """Every arc's weight; None if all are 1."""
        return None if self.graph.is_simple else arc_weights(self.graph)

    @cached_property
    def switched_weights(self) -> np.ndarray | None:
        """The weight of each arc in `owners`; None if all are 1."""
        weights = self.weights
        if not isinstance(self.layer, Listing):
            return weights
        return self.layer.weights.repeat(self.ways) * (1 if weights is None else weights[self.owners])

    def layout(self, with_stencils: bool) -> Layout:
        """Return the arcs laid out for summing, with or without looking for stencils."""
        if with_stencils not in self._layouts:
            self._layouts[with_stencils] = lay_out(self.nodes, *self.ends(), self.weights, with_stencils)
        return self._layouts[with_stencils]

    @cached_property
    def by_first_end(self) -> tuple[np.ndarray, np.ndarray]:
        """Where each of the graph's own nodes starts in the edge list, and each edge's other end."""
        sources, targets, _ = self.graph.edge_arrays()
        return _starts(sources, len(self.graph)), self.members[targets]

    @cached_property
    def absent(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Where each node starts in an unlisted graph's missing sources, those, and the most of one node."""
        sources, targets = arc_ends(self._missing)
        matrix = _grouped(targets, sources, len(self.graph))
        return matrix.indptr.astype(np.int64), self.members[matrix.indices], int(np.diff(matrix.indptr).max())

    @cached_property
    def ranking(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """An unlisted graph's first rank in each row, where its skipped columns start, and those columns."""
        size = len(self.graph)
        rows, columns, _ = self._missing.edge_arrays()
        everyone = np.arange(size)
        candidates = size - 1 - everyone
        if self.graph.directed:
            candidates = np.full(size, size)
            rows, columns = np.concatenate([rows, everyone]), np.concatenate([columns, everyone])
        skipped = _grouped(rows, columns, size)
        first_ranks = np.concatenate([[0], np.cumsum(candidates - np.diff(skipped.indptr))])
        return first_ranks, skipped.indptr.astype(np.int64), skipped.indices.astype(np.int32)

    @cached_property
    def gains(self) -> np.ndarray | None:
        """An unlisted graph's weight into each node of the network, or None if there is nothing to apply."""
        weights = self.graph.input_weights
        if self.listed or weights is None or (weights == 1).all():
            return None
        gains = np.zeros(self.nodes)
        gains[self.members] = weights
        return gains


_in_use = weakref.WeakValueDictionary[tuple[int, bool], Wiring]()


def wire(layer: Layer, members: np.ndarray | None, nodes: int, per_arc: bool) -> Wiring:
    """Return a layer's wiring. That of a fixed layer is shared by the networks that are on one graph."""
    if members is not None or not isinstance(layer, Fixed):
        return Wiring(layer, members, nodes, per_arc)
    key = id(layer.graph), per_arc  # a wiring keeps its graph alive, so the id is not reused
    if (wiring := _in_use.get(key)) is None:
        wiring = _in_use[key] = Wiring(layer, members, nodes, per_arc)
    return wiring
