import os
import pickle
import subprocess
import sys
import weakref

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topologies as tp


@st.composite
def graphs_with_matrices(draw):
    n, directed = draw(st.integers(1, 6)), draw(st.booleans())
    node = st.integers(0, n - 1)
    edges = draw(st.lists(st.tuples(node, node, st.integers(0, 3)), max_size=20))
    matrix = np.zeros((n, n))
    for source, target, weight in edges:
        matrix[source, target] += weight
        if not directed and source != target:
            matrix[target, source] += weight
    return tp.Topology(n, *np.array(edges, dtype=int).reshape(-1, 3).T, directed=directed), matrix


def assert_has_matrix(graph, matrix):
    once = matrix if graph.directed else np.triu(matrix)
    sources, targets, weights = graph.edge_arrays()
    assert (sources.dtype, targets.dtype, weights.dtype) == (np.int32, np.int32, np.float64)
    np.testing.assert_array_equal((sources, targets), once.nonzero())
    assert graph.number_of_edges == np.count_nonzero(once)
    assert graph.total_weight == pytest.approx(once.sum())
    np.testing.assert_allclose(graph.adjacency().toarray(), matrix)
    np.testing.assert_allclose(
        graph.laplacian().toarray(), np.diag(matrix.sum(axis=0)) - matrix.T, atol=1e-14
    )
    np.testing.assert_allclose(graph.strength, matrix.sum(axis=0))
    np.testing.assert_array_equal(graph.degree, np.count_nonzero(matrix, axis=0))
    assert graph == tp.Topology(len(graph), sources, targets, weights, directed=graph.directed)
    assert graph == pickle.loads(pickle.dumps(graph))


@given(graphs_with_matrices(), st.booleans())
def test_listed_and_unlisted_graphs_agree_with_dense_arithmetic(case, unlisted):
    graph, matrix = case
    off_diagonal = 1 - np.eye(len(graph))
    if unlisted:
        assert tp.complement(tp.complement(graph)) == graph.simple()
        graph, matrix = tp.complement(graph), (matrix == 0) * off_diagonal
    inputs = matrix.sum(axis=0)
    assert_has_matrix(graph, matrix)
    assert_has_matrix(graph.to_directed(), matrix)
    assert_has_matrix(graph.scaled(-2.5), -2.5 * matrix)
    assert_has_matrix(graph.scaled(0), 0 * matrix)
    assert_has_matrix(graph.scaled(2).simple(), (matrix != 0) * off_diagonal)
    assert_has_matrix(graph.normalised(), matrix / np.where(inputs, inputs, 1))


def test_a_huge_complement_is_never_listed():
    n = 100_000
    graph = tp.complement(tp.path(n))
    for derived in (
        graph.normalised(),
        graph.scaled(2),
        graph.to_directed(),
        pickle.loads(pickle.dumps(graph)),
    ):
        assert derived.missing is not None
        assert derived.degree[0] == n - 2
        assert "100,000 nodes" in repr(derived)
        assert derived.fingerprint
    assert tp.as_topology(graph.to_directed(), directed=False) == graph
    assert tp.complement(graph) == tp.path(n)
    with pytest.raises(tp.TopologyError, match="limit"):
        graph.edge_arrays()


def test_normalising_keeps_a_regular_graph_undirected():
    assert tp.ring(6).normalised() == tp.ring(6).scaled(0.5)
    assert tp.star(6).normalised().directed
    with pytest.raises(tp.TopologyError, match="sum to 0"):
        tp.Topology(4, [0, 1, 2], [3, 3, 3], [0.1, 0.2, -0.3], directed=True).normalised()


def test_nothing_changes_a_graph():
    labels, ends, weights = np.array([5, 7]), np.array([[0], [1]], dtype=np.int32), np.array([2.0])
    graph = tp.Topology(labels, *ends, weights, directed=True)
    labels[0], ends[:], weights[0] = 6, 0, 9
    graph.adjacency().data[:] = 9
    graph.nodes.name = "renamed"
    frame = graph.to_frame()
    frame.loc[0] = 0
    for array in (*pickle.loads(pickle.dumps(graph)).edge_arrays(), tp.complete(3).input_weights):
        with pytest.raises(ValueError, match="WRITEABLE"):
            array.setflags(write=True)
    with pytest.raises(AttributeError, match="immutable"):
        graph.directed = False
    assert graph.nodes.name is None
    assert graph.to_frame().to_numpy().tolist() == [[5, 7, 2]]
    assert weakref.ref(graph)() is graph


def test_equality_sees_labels_direction_edges_and_weights():
    graphs = [tp.Topology(labels, [0], [1]) for labels in (3, 4, [1, 0, 2], ["0", "1", "2"], [0, 1, 2.5])]
    graphs += [
        tp.Topology(3, [0], [2]),
        tp.Topology(3, [0], [1], [2]),
        tp.Topology(3, [0], [1], directed=True),
    ]
    graphs += [tp.empty(3), tp.complete(3), tp.complement(graphs[0]), tp.complete(3).scaled(2)]
    assert len(set(graphs)) == len(graphs)
    assert tp.Topology([0, 1, 2], [1], [0]) == graphs[0]
    assert hash(tp.complete(5)) == hash(tp.as_topology(nx.complete_graph(5)))


def test_a_new_process_has_the_same_fingerprint_and_no_heavy_imports():
    build = "tp.Topology(['a', ('b', 1), frozenset('cdef')], [0], [1]).fingerprint"
    heavy = "{'networkx', 'igraph', 'matplotlib', 'scipy.sparse.linalg', 'graphdyn'} & set(sys.modules)"
    command = [sys.executable, "-c", f"import sys, topologies as tp; print({build}, {heavy})"]
    output = subprocess.check_output(command, text=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert output.split() == [eval(build), "set()"]


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tp.Topology([]), "no nodes"),
        (lambda: tp.Topology(["a", "a"]), "more than one"),
        (lambda: tp.Topology(["a", None]), "missing"),
        (lambda: tp.Topology(2, [0], [2]), "targets"),
        (lambda: tp.Topology(2, [0], [1], [1, 2]), "one entry"),
        (lambda: tp.Topology(2, [0, 0], [1, 1], [1e308, 1e308]), "finite"),
        (lambda: tp.ring(3).scaled(np.nan), "factor"),
    ],
)
def test_bad_input_is_named(build, message):
    with pytest.raises(tp.TopologyError, match=message):
        build()


def test_unit_weights_take_no_memory_however_they_came():
    ring = tp.ring(5)
    graphs = [ring.scaled(2).scaled(0.5), tp.as_topology(ring.adjacency()), pickle.loads(pickle.dumps(ring))]
    for graph in [ring, *graphs]:
        weights = graph.edge_arrays()[2]
        assert (weights.tolist(), weights.flags.c_contiguous, graph.is_simple) == ([1] * 5, True, True)
        assert graph._edges[2].strides == (0,)
    assert tp.path(2).scaled(3).total_weight == 3 and not tp.path(2).scaled(3).is_simple
