"""Pinning control as a graph: a leader that acts on chosen nodes."""

import numbers
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._convert import as_topology
from ._errors import TopologyError
from ._topology import Topology


def pinned(graph: Any, nodes: Iterable[Any], gain: float = 1.0, leader: Hashable = "leader") -> Topology:
    """Return the graph with one more node, which acts on the pinned nodes and is itself left alone.

    Under a diffusive coupling the leader's free motion is the reference that the network is to follow.
    The nonzero Laplacian eigenvalues are those of the graph's Laplacian grounded at the pinned nodes.

    Parameters
    ----------
    graph : graph-like
    nodes : sequence or mapping
        The labels of the pinned nodes, or a mapping from each to a factor on its gain. Its key
        ``...`` stands for every other node.
    gain : float
        The weight of the leader's edges.
    leader : label
        The new node, which comes last.

    Examples
    --------
    >>> import topologies as tp
    >>> tp.pinned(tp.path(2), [0], gain=3).to_frame()
       source target  weight
    0       0      1     1.0
    1       1      0     1.0
    2  leader      0     3.0
    """
    graph = as_topology(graph).to_directed()
    if not isinstance(gain, numbers.Real):
        raise TopologyError(f"gain must be a number, not {gain!r}. For one each, give nodes as a mapping.")
    nodes = nodes.to_dict() if isinstance(nodes, pd.Series) else nodes
    if isinstance(nodes, Mapping) and ... in nodes:
        nodes = dict.fromkeys(graph.nodes, nodes[...]) | {k: x for k, x in nodes.items() if k is not ...}
    labels = list(nodes) if isinstance(nodes, Iterable) and not isinstance(nodes, str) else [nodes]
    factors = np.array(list(nodes.values())) if isinstance(nodes, Mapping) else np.ones(len(labels))
    found = graph.nodes.get_indexer(pd.Index(labels, tupleize_cols=False))
    places, firsts = np.unique(found, return_index=True)
    if not labels or places[0] < 0:
        raise TopologyError(f"nodes must be one or more of the graph's labels, not {labels!r}.")
    if leader in graph.nodes:
        raise TopologyError(f"The graph already has a node {leader!r}: give leader= another label.")
    added = np.full(len(places), len(graph)), places, gain * factors[firsts]
    edges = (np.concatenate(pair) for pair in zip(graph.edge_arrays(), added, strict=True))
    return Topology([*graph.nodes.tolist(), leader], *edges, directed=True)
