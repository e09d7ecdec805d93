"""The clusters that a graph's symmetries allow to synchronise (Pecora et al., 2014)."""

from typing import Any

import numpy as np
import pandas as pd

import topologies as tp


def _classes(*columns: np.ndarray) -> np.ndarray:
    """Number the distinct rows of some columns."""
    return np.unique(np.column_stack(columns), axis=0, return_inverse=True)[1].ravel()


def _twins(
    size: int, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray, colours: np.ndarray
) -> np.ndarray:
    """Number the sets of nodes with the same colour and neighbours, such as a star's leaves."""
    around: list[list[tuple[int, int, float]]] = [[] for _ in range(size)]
    for source, target, weight in zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True):
        around[source].append((0, target, weight))
        around[target].append((1, source, weight))
    keys = [(colour, frozenset(each)) for colour, each in zip(colours.tolist(), around, strict=True)]
    return pd.factorize(pd.Index(keys, tupleize_cols=False))[0]


def _orbits(colours: np.ndarray, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Number the orbits of a directed graph without self-loops."""
    import igraph

    size = len(colours)
    if len(np.unique(weights)) > 1:
        # igraph colours only nodes, so each arc gets a node in its middle, coloured by its weight.
        middles = size + np.arange(len(sources))
        sources, targets = np.concatenate([sources, middles]), np.concatenate([middles, targets])
        colours = np.concatenate([colours, colours.max() + 1 + _classes(weights)])
    graph = igraph.Graph(len(colours), np.column_stack([sources, targets]).tolist(), directed=True)
    moves = [
        (k, image)
        for each in graph.automorphism_group(color=colours.tolist())
        for k, image in enumerate(each[:size])
        if k != image
    ]
    return np.array(igraph.Graph(size, moves).connected_components().membership)


def symmetry_clusters(graph: Any) -> list[set[Any]]:
    """Return the sets of nodes that the graph's automorphisms permute among themselves.

    Identical nodes in one such cluster can move in synchrony. Direction, weights and self-loops count.

    Parameters
    ----------
    graph : graph-like

    Returns
    -------
    list of set
        Labels, in the order of each cluster's first node.

    Examples
    --------
    >>> gd.stability.symmetry_clusters(tp.path(5))
    [{0, 4}, {1, 3}, {2}]
    """
    graph = tp.as_topology(graph)
    # An unlisted graph has the symmetries of the pairs that it lacks.
    sources, targets, weights = (
        (graph if graph.missing is None else graph.missing).to_directed().edge_arrays()
    )
    loops, links = np.zeros(len(graph)), sources != targets
    loops[sources[~links]] = weights[~links]
    colours = _classes(loops, graph.strength.to_numpy() if graph.missing is not None else loops)
    sources, targets, weights = sources[links], targets[links], weights[links]
    # Twins are merged first: igraph would list a permutation of all nodes for each of them.
    twins = _twins(len(graph), sources, targets, weights, colours)
    _, firsts, counts = np.unique(twins, return_index=True, return_counts=True)
    kept = (firsts[twins[sources]] == sources) & (firsts[twins[targets]] == targets)
    orbits = _orbits(
        _classes(colours[firsts], counts), twins[sources[kept]], twins[targets[kept]], weights[kept]
    )
    clusters: dict[int, set[Any]] = {}
    for orbit, label in zip(orbits[twins].tolist(), graph.nodes.tolist(), strict=True):
        clusters.setdefault(orbit, set()).add(label)
    return list(clusters.values())
