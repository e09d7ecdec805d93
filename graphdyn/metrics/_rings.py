"""The order in which a network's nodes stand around a ring."""

import numpy as np
import pandas as pd

import topologies as tp

from .._errors import InputError
from .._running.network import Network


def _joined_in_order(graph: tp.Topology, nodes: pd.Index) -> int:
    """Count the nodes that the graph joins to the next one."""
    if graph.missing is not None:
        return len(graph) - _joined_in_order(graph.missing, nodes)
    if isinstance(graph, tp.Ring) and nodes.equals(graph.nodes):
        return len(nodes)
    places = nodes.get_indexer(graph.nodes)
    sources, targets = (places[ends] for ends in graph.edge_arrays()[:2])
    joined = np.zeros(len(nodes), bool)
    for start, end in (sources, targets), (targets, sources):
        joined[start[(start + 1) % len(nodes) == end]] = True
    return int(joined.sum())


def _cycle(graph: tp.Topology, nodes: pd.Index) -> np.ndarray | None:
    """Return the nodes' positions along the graph, if it is one cycle through them all."""
    from scipy.sparse.csgraph import depth_first_order

    if len(graph) != len(nodes) or graph.number_of_edges > 2 * len(nodes):
        return None
    places, arcs = graph.nodes.get_indexer(nodes), graph.simple().adjacency()
    links = (arcs + arcs.T)[places][:, places].sorted_indices()
    if (np.diff(links.indptr) != 2).any():
        return None
    walk = depth_first_order(links, 0, return_predecessors=False)
    return walk if len(walk) == len(nodes) else None


def ring_order(network: Network) -> pd.Index | None:
    """Return the labels in order around the ring, or None if the network lists them so already."""
    nodes, joined = network.nodes, 0
    graphs = [layer.graph for layer in network.layers if layer.graph.number_of_edges]
    for graph in graphs:
        joined = max(joined, _joined_in_order(graph, nodes))
        if joined == len(nodes):
            return None
        if (walk := _cycle(graph, nodes)) is not None:
            return nodes[walk]
    if graphs and 2 * joined < len(nodes):  # a rewired or broken ring keeps most of its links
        raise InputError("The network's nodes do not stand in a ring. List the ring in order with nodes=.")
    return None
