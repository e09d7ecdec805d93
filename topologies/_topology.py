"""The immutable graph."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Callable, Iterable
from functools import cached_property
from numbers import Real
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np
import pandas as pd

from ._checks import check_edge_count, flag
from ._edges import (
    EdgeArrays,
    all_edges_except,
    both_ways,
    canonical_edges,
    frozen,
    node_positions,
    pair_keys,
    real_weights,
    sorted_edges,
    unless_unit,
    with_weights,
    without_loops,
)
from ._errors import TopologyError
from ._labels import label_bytes, node_index

if TYPE_CHECKING:
    import igraph
    import networkx
    from scipy import sparse

_DIGESTED_AT_ONCE = 2**16  # numbers


class Topology:
    """An immutable graph with labelled nodes and weighted edges. An edge j -> i means that j acts on i.

    Most come from a builder such as `ring`, from `as_topology` or from `read`. Those from `complete` and
    `complement` are *unlisted*: they store the pairs that are `missing` instead of their edges.

    Parameters
    ----------
    nodes : int or iterable
        The number of nodes, which are then labelled 0..n-1, or their labels.
    sources, targets : array_like of int
        The ends of each edge, as positions in `nodes`. Repeated edges add up.
    weights : array_like of float, optional
        1 by default. An edge of weight 0 is no edge.
    directed : bool

    Examples
    --------
    >>> import topologies as tp
    >>> graph = tp.Topology(["a", "b", "c"], [0, 1], [1, 2], [0.5, 2], directed=True)
    >>> graph
    <Topology: 3 nodes, 2 edges, directed, weighted>
    >>> graph.to_frame()
      source target  weight
    0      a      b     0.5
    1      b      c     2.0
    """

    _nodes: pd.Index
    _directed: bool
    _edges: EdgeArrays  # Only on a listed graph.
    _missing: Topology | None = None
    _input_weights: np.ndarray  # Only on an unlisted graph.

    def __init__(
        self,
        nodes: int | Iterable[Any],
        sources: Any = (),
        targets: Any = (),
        weights: Any = None,
        *,
        directed: bool = False,
    ) -> None:
        index, directed = node_index(nodes), flag("directed", directed)
        sources = node_positions("sources", sources, len(index))
        targets = node_positions("targets", targets, len(index))
        if len(sources) != len(targets) or (weights is not None and np.shape(weights) != sources.shape):
            raise TopologyError("sources, targets and weights must have one entry for each edge.")
        weights = None if weights is None else real_weights(weights)
        vars(self).update(vars(from_positions(index, sources, targets, weights, directed)))

    @property
    def nodes(self) -> pd.Index:
        """The labels, in the order of every array and matrix."""
        return self._nodes.view()  # An Index can be renamed in place.

    @property
    def directed(self) -> bool:
        """Whether an edge acts one way only."""
        return self._directed

    @property
    def missing(self) -> Topology | None:
        """The pairs that an unlisted graph leaves out, as a listed, simple graph. None on a listed graph."""
        return self._missing

    @property
    def input_weights(self) -> np.ndarray | None:
        """The weight of every edge into each node of an unlisted graph. None on a listed graph."""
        return None if self._missing is None else self._input_weights.view()

    @property
    def number_of_edges(self) -> int:
        """The number of edges. An undirected edge counts once."""
        if self._missing is None:
            return len(self._edges[0])
        return self._number_of_pairs - self._missing.number_of_edges

    @property
    def total_weight(self) -> float:
        """The sum of the edges' weights. An undirected edge counts once."""
        if self._missing is None:
            return float(self._edges[2].sum())
        return float(self._strengths().sum()) / (1 if self._directed else 2)

    @property
    def degree(self) -> pd.Series:
        """The number of edges into each node, whatever their weights. A self-loop counts once."""
        return pd.Series(self._degrees(), index=self.nodes, name="degree")

    @property
    def strength(self) -> pd.Series:
        """The summed weight of the edges into each node. A self-loop counts once."""
        return pd.Series(self._strengths(), index=self.nodes, name="strength")

    @cached_property
    def is_simple(self) -> bool:
        """Whether all weights are 1 and there are no self-loops."""
        return not (self._has_loops or self._has_weights)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of the labels in order, direction, edges and weights, which ``==`` and `hash` follow.

        It is the same in every process, and the same for a listed and an unlisted copy of one graph.
        """
        return self._digest()

    def _digest(self) -> str:
        is_dense = 2 * self.number_of_edges > self._number_of_pairs
        left_out = self._as_left_out() if is_dense else None
        arrays = left_out or self._edge_list()
        digest = hashlib.sha256(b"%d %d %d %d " % (len(self), self._directed, not left_out, len(arrays[0])))
        for array in arrays:
            for start in range(0, len(array), _DIGESTED_AT_ONCE):  # unit weights take memory once spelled out
                digest.update(array[start : start + _DIGESTED_AT_ONCE].tobytes())
        digest.update(label_bytes(self._nodes))
        return digest.hexdigest()

    def edge_arrays(self) -> EdgeArrays:
        """Return read-only sources and targets (int32 node positions) and weights (float64).

        They are sorted by (source, target), and an undirected edge comes once, with source <= target.
        This lists the edges of an unlisted graph, up to 50 million of them.
        """
        sources, targets, weights = self._edge_list()
        spelled_out = frozen(weights.copy()) if unless_unit(weights) is None else weights.view()
        return sources.view(), targets.view(), spelled_out

    def adjacency(self) -> sparse.csr_array:
        """Return a new sparse matrix of the weights, with row = source and column = target."""
        sources, targets, weights = self._arcs()
        # A symmetric matrix is its own transpose, whose rows come out sorted.
        return self._matrix(weights, *((sources, targets) if self._directed else (targets, sources)))

    def laplacian(self) -> sparse.csr_array:
        """Return the sparse in-degree Laplacian L, so that diffusion is dx/dt = -L x. Its rows sum to 0.

        Examples
        --------
        >>> import topologies as tp
        >>> tp.Topology(2, [0], [1], directed=True).laplacian().toarray()
        array([[ 0.,  0.],
               [-1.,  1.]])
        """
        # Self-loops cancel. Removing them first keeps a heavy one from rounding the other inputs away.
        sources, targets, weights = without_loops(*self._arcs())
        strengths = np.bincount(targets, weights, len(self))
        driven = strengths.nonzero()[0].astype(np.int32)
        rows, columns = np.concatenate([targets, driven]), np.concatenate([sources, driven])
        return self._matrix(np.concatenate([-weights, strengths[driven]]), rows, columns)

    def normalised(self) -> Topology:
        """Return the graph with each node's inputs scaled to sum to 1. A node without inputs keeps none.

        An undirected graph becomes directed, unless all its nodes are scaled alike.

        Examples
        --------
        >>> import topologies as tp
        >>> tp.star(3).normalised().adjacency().toarray()
        array([[0. , 1. , 1. ],
               [0.5, 0. , 0. ],
               [0.5, 0. , 0. ]])
        """
        if not self.number_of_edges:
            return self
        degrees = self._degrees()
        strengths, has_inputs = self._strengths() if self._has_weights else degrees, degrees > 0
        if self._has_weights and self._stored_weights.min() < 0:
            cancelled = has_inputs & (abs(strengths) <= 1e-14 * self._reweighted(np.abs)._strengths())
            if cancelled.any():
                label = self._nodes[cancelled].tolist()[0]
                raise TopologyError(
                    f"The inputs of node {label!r} sum to 0, so no scaling makes them sum to 1."
                )
        first = strengths[has_inputs.argmax()]
        divisors = np.where(has_inputs, strengths, first)
        if abs(divisors - first).max() <= 1e-14 * abs(first):
            return self._reweighted(lambda weights: weights / first)
        graph = self.to_directed()
        if graph._missing is None:
            return graph._reweighted(lambda weights: weights / divisors.take(graph._edges[1]))
        return graph._reweighted(lambda weights: weights / np.where(has_inputs, strengths, 1))

    def scaled(self, factor: float) -> Topology:
        """Return the graph with every weight multiplied by `factor`. A factor of 0 leaves no edges."""
        if not isinstance(factor, Real) or not math.isfinite(factor):
            raise TopologyError(f"factor must be a finite number, not {factor!r}.")
        if factor == 0:
            return Topology(self._labels, directed=self._directed)
        return self._reweighted(lambda weights: weights * float(factor))

    def simple(self) -> Topology:
        """Return the graph with all weights 1 and no self-loops."""
        if self._missing is not None:
            return all_pairs_except(self._missing)
        if self.is_simple:
            return self
        sources, targets, _ = without_loops(*self._edges)
        return _listed(self._nodes, with_weights(frozen(sources), frozen(targets), None), self._directed)

    def to_directed(self) -> Topology:
        """Return the graph with each undirected edge as two arcs."""
        if self._directed:
            return self
        if self._missing is not None:
            return all_pairs_except(self._missing.to_directed(), self._input_weights)
        sources, targets, weights = self._arcs()
        return from_positions(self._nodes, sources, targets, unless_unit(weights), directed=True)

    def to_frame(self) -> pd.DataFrame:
        """Return the edges by label, in the columns source, target and weight."""
        sources, targets, weights = self.edge_arrays()
        return pd.DataFrame(
            {"source": self._nodes[sources], "target": self._nodes[targets], "weight": weights}
        )

    def to_networkx(self) -> networkx.Graph:
        """Return a Graph or DiGraph, with the edge attribute ``weight``."""
        import networkx

        sources, targets, weights = self.edge_arrays()
        graph = networkx.DiGraph() if self._directed else networkx.Graph()
        graph.add_nodes_from(self._nodes.tolist())
        ends = self._nodes[sources].tolist(), self._nodes[targets].tolist()
        graph.add_weighted_edges_from(zip(*ends, weights.tolist(), strict=True))
        return graph

    def to_igraph(self) -> igraph.Graph:
        """Return an igraph Graph, with the attributes ``weight`` and, unless labelled 0..n-1, ``name``."""
        import igraph

        sources, targets, weights = self.edge_arrays()
        pairs = zip(sources.tolist(), targets.tolist(), strict=True)
        graph = igraph.Graph(n=len(self), edges=list(pairs), directed=self._directed)
        graph.es["weight"] = weights.tolist()
        if not isinstance(self._nodes, pd.RangeIndex):
            graph.vs["name"] = self._nodes.tolist()
        return graph

    def __len__(self) -> int:
        return len(self._nodes)

    def __eq__(self, other: object) -> bool:
        return self.fingerprint == other.fingerprint if isinstance(other, Topology) else NotImplemented

    def __hash__(self) -> int:
        return int(self.fingerprint[:15], 16)

    def __repr__(self) -> str:
        counts = {"node": len(self), "edge": self.number_of_edges}
        parts = [f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items()]
        parts.append("directed" if self._directed else "undirected")
        if self._has_weights:
            parts.append("weighted")
        return f"<Topology: {', '.join(parts)}>"

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError(f"A Topology is immutable, so {name} cannot be set. Build a new one.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"A Topology is immutable, so {name} cannot be deleted.")

    def __reduce__(self) -> tuple[Any, ...]:
        # Rebuilt rather than copied, because pickling makes read-only arrays writable.
        if self._missing is None:
            sources, targets, weights = self._edges
            return _unpickle, (self._labels, (sources, targets, unless_unit(weights)), self._directed)
        return all_pairs_except, (self._missing, self._input_weights)

    @property
    def _labels(self) -> int | pd.Index:
        """The nodes in the form that is cheapest to build another graph from."""
        return len(self) if isinstance(self._nodes, pd.RangeIndex) else self._nodes

    @property
    def _number_of_pairs(self) -> int:
        return len(self) * (len(self) - 1) // (1 if self._directed else 2)

    @property
    def _stored_weights(self) -> np.ndarray:
        return self._edges[2] if self._missing is None else self._input_weights

    @property
    def _has_weights(self) -> bool:
        if self._missing is None:
            return unless_unit(self._edges[2]) is not None
        return bool(np.count_nonzero(self._input_weights != 1))

    @property
    def _has_loops(self) -> bool:
        return self._missing is None and bool(np.count_nonzero(self._edges[0] == self._edges[1]))

    def _edge_list(self) -> EdgeArrays:
        """Return `edge_arrays` as they are stored, with weights that are all 1 as one number broadcast."""
        if self._missing is None:
            return self._edges
        check_edge_count(self.number_of_edges, "Use fewer nodes, or work from the graph's .missing pairs.")
        sources, targets = all_edges_except(len(self), self._missing._edges, self._directed)
        weights = self._input_weights[targets] if self._has_weights else None
        return with_weights(frozen(sources), frozen(targets), weights)

    def _arcs(self) -> EdgeArrays:
        return self._edge_list() if self._directed else both_ways(*self._edge_list())

    def _matrix(self, entries: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> sparse.csr_array:
        from scipy import sparse

        return sparse.csr_array((entries, (rows, columns)), shape=(len(self), len(self)), dtype=np.float64)

    def _degrees(self) -> np.ndarray:
        if self._missing is not None:
            return len(self) - 1 - self._missing._degrees()
        degrees = np.bincount(self._edges[1], minlength=len(self))
        if not self._directed:
            degrees += np.bincount(without_loops(*self._edges)[0], minlength=len(self))
        return degrees

    def _strengths(self) -> np.ndarray:
        if self._missing is not None:
            return self._degrees() * self._input_weights
        if not self._has_weights:
            return self._degrees().astype(np.float64)
        _, targets, weights = self._arcs()
        return np.bincount(targets, weights, len(self))

    def _reweighted(self, change: Callable[[np.ndarray], np.ndarray]) -> Topology:
        with np.errstate(over="ignore", under="ignore"):
            weights = real_weights(change(self._stored_weights))
        if self._missing is None:
            return _listed(self._nodes, with_weights(*self._edges[:2], weights), self._directed)
        if not weights.all():
            raise TopologyError("The scaled weights are too small to represent. Use a larger factor.")
        return all_pairs_except(self._missing, weights)

    def _as_left_out(self) -> EdgeArrays | None:
        """Return the missing pairs and each node's input weight, if those describe the graph."""
        if self._missing is not None:
            return *self._missing._edges[:2], np.where(self._degrees() > 0, self._input_weights, 0.0)
        sources, targets, weights = self._arcs()
        input_weights = np.zeros(len(self))
        input_weights[targets] = weights
        if (sources == targets).any() or (input_weights[targets] != weights).any():
            return None
        return *all_edges_except(len(self), self._edges, self._directed), input_weights


def from_positions(
    nodes: pd.Index,
    sources: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray | None = None,
    directed: bool = False,
) -> Topology:
    """Do what `Topology` does, with arguments that need no checking."""
    keys = pair_keys(sources, targets, len(nodes), directed)
    return from_keys(nodes, *sorted_edges(keys, weights, len(nodes)), directed)


def from_keys(
    nodes: pd.Index, keys: np.ndarray, weights: np.ndarray | None = None, directed: bool = False
) -> Topology:
    """Return the graph whose edges have these sorted keys. It may keep `weights`."""
    return _listed(nodes, canonical_edges(keys, weights, len(nodes)), directed)


def all_pairs_except(missing: Topology, input_weights: np.ndarray | None = None) -> Topology:
    """Return the unlisted graph that joins all pairs but those of the listed, simple graph `missing`."""
    graph = object.__new__(Topology)
    weights = frozen(np.ones(len(missing)) if input_weights is None else input_weights.copy())
    vars(graph).update(
        _nodes=missing._nodes, _directed=missing._directed, _missing=missing, _input_weights=weights
    )
    return graph


def _listed(nodes: pd.Index, edges: EdgeArrays, directed: bool) -> Topology:
    graph = object.__new__(Topology)
    vars(graph).update(_nodes=nodes, _directed=directed, _edges=edges)
    return graph


def _unpickle(labels: int | pd.Index, edges: tuple[Any, ...], directed: bool) -> Topology:
    return Topology(labels, *edges, directed=directed)
