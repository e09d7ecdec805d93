"""Symmetry clusters against trying every permutation."""

import itertools

import networkx as nx
import numpy as np
import pytest

import topologies as tp
from graphdyn.stability import symmetry_clusters


def by_brute_force(graph):
    weights = graph.adjacency().toarray()
    orders = np.array(list(itertools.permutations(range(len(weights)))))
    symmetries = orders[(weights[orders[:, :, None], orders[:, None, :]] == weights).all(axis=(1, 2))]
    return sorted(map(set, {frozenset(images) for images in symmetries.T.tolist()}), key=min)


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("values", [[1], [1, 1, 2, -1]])
def test_small_graphs_with_weights_direction_and_loops(directed, values):
    rng = np.random.default_rng(1)
    for _ in range(100):
        weights = rng.choice(values, (6, 6)) * (rng.random((6, 6)) < rng.choice([0.1, 0.2, 0.4]))
        order = rng.permutation(6)
        weights = np.maximum(weights, weights[np.ix_(order, order)]) if rng.random() < 0.7 else weights
        graph = tp.as_topology(weights if directed else np.triu(weights) + np.triu(weights, 1).T)
        assert symmetry_clusters(graph) == by_brute_force(graph)


def test_every_tree_of_seven_nodes_and_its_complement():
    for tree in nx.nonisomorphic_trees(7):
        tree = tp.as_topology(nx.to_numpy_array(tree))
        for graph in (tree, tree.normalised(), tp.complement(tree), tp.complement(tree).normalised()):
            assert symmetry_clusters(graph) == by_brute_force(graph)


def test_the_example_of_pecora_and_others():
    graph = nx.complete_graph(range(1, 12))
    graph.remove_edges_from([(1, 5), (2, 7), (3, 9), (5, 11), (8, 10), (10, 11)])
    assert symmetry_clusters(graph) == [{1, 8}, {2, 3, 7, 9}, {4, 6}, {5, 10}, {11}]


def test_rounding_does_not_break_a_symmetry():
    graph = nx.Graph([("a", "b", {"weight": 0.3}), ("b", "c", {"weight": 0.1 + 0.2})])
    assert symmetry_clusters(graph) == [{"a", "c"}, {"b"}]


@pytest.mark.parametrize(
    ("graph", "sizes"),
    [
        (tp.tree(2**14 - 1), [2**level for level in range(14)]),
        (tp.star(10_000), [1, 9999]),
        (tp.complete(10_000), [10_000]),
        (tp.lattice(30, 30, periodic=True), [900]),
    ],
)
def test_large_symmetric_graphs(graph, sizes):
    assert list(map(len, symmetry_clusters(graph))) == sizes
