import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import topologies as tp
from topologies import _extremes


def ends(graph):
    result = tp.spectrum(graph)
    return result.lambda2, result.lambda_max


def dense_laplacian(graph):
    matrix = graph.adjacency().toarray()
    return np.diag(matrix.sum(axis=0)) - matrix.T


def weighted(graph):
    sources, targets, _ = graph.edge_arrays()
    return tp.Topology(len(graph), sources, targets, np.random.default_rng(0).lognormal(0, 2, len(sources)))


def path_eigenvalue(n, mode):
    return 4 * np.sin(np.pi * mode / (2 * n)) ** 2


@pytest.mark.parametrize("n", [8, 5000])
def test_closed_forms(n):
    gap = path_eigenvalue(n, 2)
    assert ends(tp.ring(n)) == pytest.approx((gap, 4), rel=1e-6)
    assert ends(tp.path(n)) == pytest.approx(path_eigenvalue(n, np.array([1, n - 1])), rel=1e-6)
    assert ends(tp.star(n)) == pytest.approx((1, n), rel=1e-6)
    assert ends(tp.wheel(n)) == pytest.approx((1 + path_eigenvalue(n - 1, 2), n), rel=1e-6)
    assert ends(tp.complete(n).scaled(-2)) == (-2 * n, -2 * n)
    assert ends(tp.complement(tp.ring(n))) == pytest.approx((n - 4, n - gap), rel=1e-6)
    assert ends(tp.complement(tp.star(n))) == (0, pytest.approx(n - 1))
    assert ends(tp.star(n).normalised()) == pytest.approx((1, 2), rel=1e-6)


@pytest.mark.parametrize("separator", [0, 1e5], ids=["factorised", "iterated"])
@pytest.mark.parametrize(
    "graph",
    [
        tp.lattice(25, 26),
        tp.watts_strogatz(650, 4, 0.1, seed=1),
        weighted(tp.barabasi_albert(650, 2, seed=1)),
        tp.erdos_renyi(650, 0.002, seed=1),
    ],
)
def test_both_sparse_methods_match_lapack(graph, separator, monkeypatch):
    monkeypatch.setattr(_extremes, "_separator_bound", lambda matrix: separator)
    expected = np.linalg.eigvalsh(dense_laplacian(graph))[[1, -1]]
    assert ends(graph) == pytest.approx(expected, rel=1e-6, abs=1e-12)


def test_an_iteration_that_stalls_is_an_error(monkeypatch):
    monkeypatch.setattr(_extremes, "_separator_bound", lambda matrix: 1e5)
    monkeypatch.setattr(_extremes.linalg, "lobpcg", lambda matrix, start, **options: (None, start))
    with pytest.raises(tp.TopologyError, match="did not converge"):
        tp.spectrum(tp.ring(700))


@given(st.integers(2, 8), st.floats(0.1, 1), st.booleans(), st.sampled_from([0, 0.5]), st.integers(0, 999))
def test_eigenvalues_have_the_laplacian_s_characteristic_polynomial(n, p, directed, negative, seed):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((n, n)) - negative) * (rng.random((n, n)) < p)
    listed = tp.as_topology(matrix if directed else matrix + matrix.T, directed=directed)
    for graph in (listed, tp.complement(listed), tp.complement(listed).normalised()):
        values = tp.eigenvalues(graph)
        assert np.iscomplexobj(values) == graph.directed
        np.testing.assert_allclose(np.poly(values), np.poly(dense_laplacian(graph)), rtol=1e-7, atol=1e-7)
        others = np.delete(values, np.flatnonzero(values == 0)[0]).real
        assert ends(graph) == pytest.approx((others.min(), others.max()), abs=1e-9)


def test_directed_graphs_that_defeat_a_plain_dense_solver():
    assert ends(nx.path_graph(20_000, nx.DiGraph)) == (1, 1)
    n = 200
    biased = np.diag(np.full(n - 1, 4.0), 1) + np.diag(np.ones(n - 1), -1)
    expected = 5 - 4 * np.cos(np.pi * np.arange(1, n) / n)
    np.testing.assert_allclose(tp.eigenvalues(biased)[1:], expected)
    with pytest.raises(tp.TopologyError, match="Rounding moves"):
        tp.eigenvalues(biased + np.diag(np.ones(n - 2), 2))
    assert np.diff(tp.balance(biased)["log_scale"]) == pytest.approx(np.log(2))


@pytest.mark.parametrize("n", [8, 100])
def test_a_repeated_eigenvalue_with_one_eigenvector(n):
    # Off the uniform state, the complete graph adds n to each eigenvalue of the path.
    values = tp.eigenvalues(1 - np.eye(n) + np.eye(n, k=1))
    np.testing.assert_allclose(values, [0] + [n + 1] * (n - 1), rtol=1e-9)


def test_a_chain_that_a_very_weak_edge_closes():
    n, weak = 200, 1e-20
    weights = np.eye(n, k=1)
    weights[-1, 0] = weak
    values = tp.eigenvalues(weights)[1:]
    np.testing.assert_allclose((weak - values) * (1 - values) ** (n - 1), weak, rtol=1e-6)


@pytest.mark.parametrize("n", [4, 700])
def test_a_lambda2_far_below_rounding(n):
    weights = np.where(np.arange(n - 1) == n // 2 - 1, 1e-30, 1)
    path = tp.Topology(n, np.arange(n - 1), np.arange(1, n), weights)
    assert tp.spectrum(path).lambda2 / 1e-30 == pytest.approx(4 / n)  # two rigid halves


@pytest.mark.parametrize("back", [0, 6e-20])
def test_directed_triangles_that_are_barely_joined(back):
    graph = tp.Topology(
        6, [0, 1, 2, 3, 4, 5, 0, 4], [1, 2, 0, 4, 5, 3, 3, 1], [1] * 6 + [3e-20, back], directed=True
    )
    assert tp.spectrum(graph).lambda2 / (3e-20 + back) == pytest.approx(1 / 3)


def test_a_long_path_driven_from_one_end():
    graph = nx.DiGraph(nx.path_graph(700))
    graph.remove_edge(1, 0)
    expected = 4 * np.sin(np.pi * np.array([1, 2 * 699 - 1]) / (4 * 699 + 2)) ** 2
    assert ends(graph) == pytest.approx(expected, rel=1e-6)


def test_disconnected_and_tiny_graphs():
    assert ends(tp.empty(1)) == ends(tp.empty(1000)) == ends([[3]]) == ends(np.eye(700)) == (0, 0)
    assert ends(nx.disjoint_union(nx.path_graph(2), nx.cycle_graph(4))) == (0, pytest.approx(4))
    assert tp.spectrum(nx.DiGraph([(0, 2), (1, 2)])).eigenratio == np.inf
    assert tp.eigenvalues(tp.empty(1)).tolist() == [0]


def test_dense_problems_past_the_limit_are_refused():
    cycle = tp.Topology(6000, np.arange(6000), np.roll(np.arange(6000), 1), directed=True)
    for compute in (lambda: tp.eigenvalues(tp.ring(6000)), lambda: tp.spectrum(cycle)):
        with pytest.raises(tp.TopologyError, match="limit of 5,000"):
            compute()
