import random

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import topologies as tp
from topologies import _random

BUILDERS = [
    lambda seed: tp.erdos_renyi(30, 0.2, seed=seed),
    lambda seed: tp.watts_strogatz(30, 4, 0.3, seed=seed),
    lambda seed: tp.watts_strogatz(10, 6, 0.5, seed=seed),
    lambda seed: tp.barabasi_albert(30, 2, seed=seed),
]


@pytest.mark.parametrize("build", BUILDERS)
def test_seeds_repeat_and_leave_global_generators_alone(build):
    before = random.getstate(), repr(np.random.get_state())  # noqa: NPY002
    rng = np.random.default_rng(1)
    assert build(1) == build(rng) != build(rng)
    assert build(None) != build(None)
    assert before == (random.getstate(), repr(np.random.get_state()))  # noqa: NPY002


def edge_frequencies(matrices):
    return np.mean(list(matrices), axis=0)


def assert_same_edge_frequencies(ours, theirs, draws=600):
    first = edge_frequencies(ours(seed).adjacency().toarray() for seed in range(draws))
    second = edge_frequencies(nx.to_numpy_array(theirs(seed), range(len(first))) for seed in range(draws))
    mean = (first + second) / 2
    varies = np.triu((mean > 0) & (mean < 1))
    chi_squared = ((first - second)[varies] ** 2 / (2 * mean * (1 - mean) / draws)[varies]).sum()
    assert stats.chi2.sf(chi_squared, varies.sum()) > 1e-4


def test_erdos_renyi_follows_networkx():
    assert_same_edge_frequencies(
        lambda s: tp.erdos_renyi(8, 0.3, s), lambda s: nx.gnp_random_graph(8, 0.3, s)
    )


@pytest.mark.parametrize("p", [0.3, 1])
def test_watts_strogatz_follows_networkx(p):
    assert_same_edge_frequencies(
        lambda s: tp.watts_strogatz(12, 4, p, s), lambda s: nx.watts_strogatz_graph(12, 4, p, s)
    )


@pytest.mark.parametrize("attached_singly", [0, 2000])
def test_barabasi_albert_follows_networkx(attached_singly, monkeypatch):
    monkeypatch.setattr(_random, "_EDGES_ATTACHED_SINGLY", attached_singly)
    assert_same_edge_frequencies(
        lambda s: tp.barabasi_albert(12, 2, s), lambda s: nx.barabasi_albert_graph(12, 2, s), draws=400
    )


def test_large_graphs_have_the_known_degree_distributions():
    n, k = 100_000, np.arange(3, 10)
    scale_free = np.bincount(tp.barabasi_albert(n, 3, seed=1).degree) / n
    np.testing.assert_allclose(scale_free[k], 2 * 3 * 4 / (k * (k + 1) * (k + 2)), atol=0.004)
    independent = np.bincount(tp.erdos_renyi(n, 5 / n, seed=1).degree) / n
    np.testing.assert_allclose(independent[k], stats.poisson.pmf(k, 5), atol=0.004)
    # A node keeps its own 3 edges and each of the 3 others with probability 1 - p, and receives Poisson(3 p).
    beyond_own = np.convolve(stats.binom.pmf(range(4), 3, 0.7), stats.poisson.pmf(range(7), 0.9))
    small_world = np.bincount(tp.watts_strogatz(n, 6, 0.3, seed=1).degree) / n
    np.testing.assert_allclose(small_world[k], beyond_own[:7], atol=0.004)


@given(st.integers(2, 40), st.integers(1, 40), st.floats(0, 1), st.integers(0, 99))
def test_random_graphs_are_simple_and_keep_their_edge_counts(n, k, p, seed):
    k, m = min(k + 1, n), min(k, n - 1)
    small_world, scale_free = tp.watts_strogatz(n, k, p, seed), tp.barabasi_albert(n, m, seed)
    assert small_world.number_of_edges == tp.ring(n, k // 2).number_of_edges
    assert scale_free.number_of_edges == m * (n - m)
    for graph in (small_world, scale_free, tp.erdos_renyi(n, p, seed)):
        assert graph == graph.simple()


def test_erdos_renyi_at_the_extremes():
    assert tp.erdos_renyi(9, 1) == tp.complete(9)
    assert tp.erdos_renyi(9, 0) == tp.erdos_renyi(9, 1e-300) == tp.empty(9)
    assert all(nx.is_connected(tp.erdos_renyi(20, 0.12, s, connected=True).to_networkx()) for s in range(10))


@pytest.mark.parametrize(
    ("build", "arguments", "digest"),
    [
        (tp.erdos_renyi, (50, 0.1), "f4c17188bd0b"),
        (tp.watts_strogatz, (50, 12, 0.5), "5cf7334c3663"),
        (tp.watts_strogatz, (2000, 10, 0.3), "80b75d4266fa"),
        (tp.barabasi_albert, (50, 3), "e194ea1f2e82"),
        (tp.barabasi_albert, (2000, 3), "11a9f5fccf50"),
    ],
)
def test_a_seed_keeps_its_graph(build, arguments, digest):
    assert build(*arguments, seed=1).fingerprint.startswith(digest)
