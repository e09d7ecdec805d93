"""Where to draw each node of a network."""

from collections.abc import Mapping
from typing import Any

import igraph
import numpy as np
import pandas as pd
from scipy.sparse import csr_array

import topologies as tp
from topologies._hops import hops_from

from .. import _checks
from .._errors import InputError
from .._running.network import Network
from .._system.data import check_order_is_plain, spelled_out
from .._system.layers import Blinking

_PIVOTS = 12
_MOST_REFINED = 500  # nodes; Kamada-Kawai needs the distance of every pair


def edge_positions(graph: tp.Topology, nodes: pd.Index) -> np.ndarray:
    """Return a row for each edge, with the positions of its source and target among `nodes`."""
    return nodes.get_indexer(graph.nodes).astype(np.int32)[np.column_stack(graph.edge_arrays()[:2])]


def _without_edges(count: int) -> np.ndarray:
    """Return a circle, or a filled disc if a circle would be crowded."""
    order = np.arange(count)
    if count <= 100:
        points = 1j * np.exp(-2j * np.pi * order / count)
    else:
        points = np.sqrt(order + 0.5) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * order)
    return np.column_stack([points.real, points.imag])


def _by_pivots(count: int, edges: np.ndarray) -> np.ndarray:
    """Return pivot MDS (Brandes and Pich, 2006), in edge lengths. It costs a few searches of the graph."""
    links = csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(count, count))
    links = links + links.T
    squares, nearest, pivot = np.empty((min(_PIVOTS, count), count)), np.full(count, np.inf), edges[0, 0]
    for hops in squares:
        hops[:] = hops_from(links, pivot)
        pivot = np.minimum(nearest, hops, out=nearest).argmax()
    np.minimum(squares, squares.max(initial=0, where=np.isfinite(squares)) + 1, out=squares)
    squares *= squares
    squares -= squares.mean(axis=1, keepdims=True)
    squares -= squares.mean(axis=0)
    points = np.linalg.svd(np.linalg.qr(squares.T, mode="r"))[2][:2] @ squares  # two left singular vectors
    points /= np.linalg.norm(points, axis=1, keepdims=True).clip(1e-9)
    return points.T * np.sqrt(squares.max() / 2) / (abs(points).max() or 1)


def _upright(points: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Turn a layout so that a lattice reads like a page: square to the axes, from the top left."""
    places = points[:, 0] + 1j * points[:, 1]
    places *= np.exp(-0.25j * np.angle((np.diff(places[edges]) ** 4).sum()))
    places *= (-1j) ** np.rint(np.angle(places[1] - places[0]) / (np.pi / 2))
    return np.column_stack(
        [places.real, places.imag if places[0].imag > places.imag.mean() else -places.imag]
    )


def _automatic(network: Network) -> np.ndarray:
    """Lay out the sparse layers that do not blink; all-to-all edges say nothing of shape."""
    count = len(network.nodes)
    listed = [layer for layer in network.layers if layer.graph.missing is None]
    shaping = [layer for layer in listed if not isinstance(layer, Blinking)] or listed
    edges = np.vstack(
        [np.empty((0, 2), np.int32), *(edge_positions(x.graph, network.nodes) for x in shaping)]
    )
    if count < 3 or not len(edges):
        return _without_edges(count)
    # The jitter parts nodes that are equally far from every pivot.
    points = _by_pivots(count, edges) + np.random.default_rng(0).normal(0, 0.15, (count, 2))
    if count > _MOST_REFINED:
        return points
    graph = igraph.Graph(n=count, edges=edges.tolist())
    return _upright(np.array(graph.layout_kamada_kawai(seed=points.tolist()).coords), edges)


def layout(network: Network, positions: Any) -> np.ndarray:
    """Return node x 2 coordinates: the caller's, or the same automatic ones every time."""
    nodes = network.nodes
    if positions is None:
        return _automatic(network)
    if isinstance(positions, pd.DataFrame):
        positions = dict(zip(positions.index, positions.to_numpy(), strict=True))
    if isinstance(positions, Mapping):
        positions = spelled_out("positions", positions, nodes)
        if lacking := [label for label in nodes if label not in positions]:
            raise InputError(f"positions lacks the nodes {_checks.listed(lacking)}: give (x, y) for each.")
        positions = [positions[label] for label in nodes]
    else:
        check_order_is_plain("positions", nodes, "a mapping by label")
    points = _checks.finite_array("positions", positions)
    if points.shape != (len(nodes), 2):
        raise InputError(f"positions has shape {points.shape}: give (x, y) for each of {len(nodes)} nodes.")
    return points
