import itertools

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topologies as tp


def assert_same(graph, reference):
    assert list(graph.nodes) == list(range(len(reference)))
    expected = nx.to_numpy_array(reference, nodelist=sorted(reference))
    np.fill_diagonal(expected, 0)
    np.testing.assert_array_equal(graph.adjacency().toarray(), expected)


@pytest.mark.parametrize("n", [1, 2, 3, 4, 9])
def test_builders_match_networkx(n):
    assert_same(tp.empty(n), nx.empty_graph(n))
    assert_same(tp.complete(n), nx.complete_graph(n))
    assert_same(tp.path(n), nx.path_graph(n))
    assert_same(tp.star(n), nx.star_graph(n - 1))
    assert_same(tp.wheel(n + 1), nx.wheel_graph(n + 1))
    assert_same(tp.ladder(2 * n), nx.ladder_graph(n))
    assert_same(tp.prism(2 * n), nx.cartesian_product(nx.path_graph(2), nx.cycle_graph(n)))
    for k in (1, 2, 3, 20):
        assert_same(tp.ring(n, k), nx.circulant_graph(n, range(1, k + 1)))
        assert_same(tp.tree(n, k), nx.full_rary_tree(k, n))


@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from([4, 8]), st.integers(1, 4), st.booleans())
def test_lattice_joins_cells_within_its_radius(rows, cols, neighbours, radius, periodic):
    cells = np.array(list(itertools.product(range(rows), range(cols))))
    apart = abs(cells[:, None] - cells)
    if periodic:
        apart = np.minimum(apart, [rows, cols] - apart)
    steps = apart.sum(axis=2) if neighbours == 4 else apart.max(axis=2)
    graph = tp.lattice(rows, cols, neighbours, radius, periodic)
    np.testing.assert_array_equal(graph.adjacency().toarray(), (steps > 0) & (steps <= radius))


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda: tp.ring(0), "n must"),
        (lambda: tp.ring(2.5), "n must"),
        (lambda: tp.ring("8"), "n must"),
        (lambda: tp.ring(True), "n must"),
        (lambda: tp.ring(np.nan), "n must"),
        (lambda: tp.ring(8, k=0), "k must"),
        (lambda: tp.ladder(7), "even"),
        (lambda: tp.lattice(3, 3, neighbours=6), "4 or 8"),
        (lambda: tp.lattice(3, 3, periodic="no"), "periodic"),
        (lambda: tp.erdos_renyi(5, 1.5), "p must"),
        (lambda: tp.erdos_renyi(5, np.nan), "p must"),
        (lambda: tp.erdos_renyi(5, 0.5, seed=-1), "seed"),
        (lambda: tp.erdos_renyi(1000, 1e-4, connected=True), "Raise p"),
        (lambda: tp.erdos_renyi(5, 0, connected=True), "Raise p"),
        (lambda: tp.watts_strogatz(5, 6, 0.1), "cannot exceed"),
        (lambda: tp.barabasi_albert(5, 5), "below n"),
        (lambda: tp.complete(10**12), "limit"),
        (lambda: tp.ring(10**6, 10**5).edge_arrays(), "limit"),
        (lambda: tp.lattice(10**6, 10**6), "limit"),
        (lambda: tp.lattice(7000, 7000, radius=10**9), "limit"),
        (lambda: tp.lattice(300, 300, radius=200), "limit"),
        (lambda: tp.erdos_renyi(10**6, 0.5), "limit"),
        (lambda: tp.watts_strogatz(10**6, 10**4, 0.1), "limit"),
        (lambda: tp.barabasi_albert(10**6, 10**4), "limit"),
    ],
)
def test_bad_arguments_are_named(build, message):
    with pytest.raises(tp.TopologyError, match=message):
        build()
