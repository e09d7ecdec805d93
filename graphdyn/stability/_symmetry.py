"""The clusters that a graph's symmetries allow to synchronise (Pecora et al., 2014)."""

from collections.abc import Hashable
from typing import Any

import numpy as np

import topologies as tp

# For each node, its neighbours, with the weights to and from each.
Neighbours = dict[int, dict[int, tuple[float, float]]]


class _Numbers(dict[Hashable, int]):
    """Gives each new key the next number."""

    def __missing__(self, key: Hashable) -> int:
        return self.setdefault(key, len(self))


def _read(graph: tp.Topology) -> tuple[Neighbours, list[Hashable]]:
    """Return the links between different nodes, and what else tells each node apart."""
    # An unlisted graph has the symmetries of the pairs that it lacks.
    listed = graph if graph.missing is None else graph.missing
    sources, targets, weights = listed.to_directed().edge_arrays()
    mantissas, powers = np.frexp(weights)
    weights = np.ldexp(mantissas.round(12), powers)  # sums in another order must stay equal
    around: Neighbours = {node: {} for node in range(len(graph))}
    for source, target, weight in zip(sources.tolist(), targets.tolist(), weights.tolist(), strict=True):
        around[source][target] = weight, around[source].get(target, (0, 0))[1]
        around[target][source] = around[target].get(source, (0, 0))[0], weight
    inputs = np.zeros(len(graph)) if graph.input_weights is None else graph.input_weights
    return around, [(around[node].pop(node, None), weight) for node, weight in enumerate(inputs.tolist())]


def _fold_trees(around: Neighbours, colours: list[int], numbers: _Numbers) -> list[tuple[int, int]]:
    """Remove leaves round by round, into their parents' colours. Return each with its parent."""
    folded, leaves = [], [node for node, links in around.items() if len(links) == 1]
    while leaves:
        edges = [(leaf, *around[leaf].popitem()) for leaf in leaves]
        seen = [numbers["leaf", colours[leaf], weights, colours[parent]] for leaf, parent, weights in edges]
        children, in_round = dict[int, list[int]](), set(leaves)
        for (leaf, parent, _), colour in zip(edges, seen, strict=True):
            colours[leaf] = colour
            if parent not in in_round:  # two leaves that hold each other both stay, as lone nodes
                del around[leaf], around[parent][leaf]
                folded.append((leaf, parent))
                children.setdefault(parent, []).append(colour)
        for parent, own in children.items():
            colours[parent] = numbers["parent", colours[parent], *sorted(own)]
        leaves = [parent for parent in children if len(around[parent]) == 1]
    return folded


def _orbits(around: Neighbours, colours: list[int]) -> dict[int, int]:
    """Number the orbits. Twins, which have the same colour and neighbours, go to igraph as one node."""
    import igraph

    twins: dict[Hashable, list[int]] = {}
    for node, links in around.items():
        twins.setdefault((colours[node], frozenset(links.items())), []).append(node)
    groups, numbers = list(twins.values()), _Numbers()
    kept = {group[0]: k for k, group in enumerate(groups)}
    marks = [numbers["node", colours[group[0]], len(group)] for group in groups]
    arcs = [(kept[a], kept[b], w) for a in kept for b, (w, _) in around[a].items() if w and b in kept]
    edges = [(a, b) for a, b, _ in arcs]
    if len({weight for *_, weight in arcs}) > 1:
        # igraph colours only nodes, so each arc gets a node in its middle, coloured by its weight.
        edges = [half for k, (a, b) in enumerate(edges, len(kept)) for half in [(a, k), (k, b)]]
        marks += [numbers["arc", weight] for *_, weight in arcs]
    generators = igraph.Graph(len(marks), edges, directed=True).automorphism_group(color=marks)
    moves = [(k, image) for each in generators for k, image in enumerate(each[: len(kept)]) if k != image]
    orbits = igraph.Graph(len(kept), moves).connected_components().membership
    return {node: orbit for group, orbit in zip(groups, orbits, strict=True) for node in group}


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
    graph, numbers = tp.as_topology(graph), _Numbers()
    around, marks = _read(graph)
    colours = [numbers[mark] for mark in marks]
    # igraph would list a permutation of all nodes for every pair of like branches.
    folded = _fold_trees(around, colours, numbers)
    orbits = {node: numbers["orbit", orbit] for node, orbit in _orbits(around, colours).items()}
    for leaf, parent in reversed(folded):
        orbits[leaf] = numbers["below", orbits[parent], colours[leaf]]
    clusters: dict[int, set[Any]] = {}
    for node, label in enumerate(graph.nodes.tolist()):
        clusters.setdefault(orbits[node], set()).add(label)
    return list(clusters.values())
