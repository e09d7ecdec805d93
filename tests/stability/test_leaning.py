"""Directed graphs, whose Laplacians are far from normal, against their exact eigenvalues."""

from math import inf

import networkx as nx
import numpy as np
import pytest

import graphdyn as gd
import topologies as tp
from graphdyn import models
from graphdyn.couplings import diffusive, sine
from graphdyn.stability import lyapunov, msf, transverse_exponent

still, LINK = gd.model(lambda x: 0.0), diffusive("x")
# Off the uniform state, the complete graph adds 30 to the path's eigenvalue 1, which has one eigenvector.
CLIQUE_AND_PATH = 1 - np.eye(30) + np.eye(30, k=1)


def path(n):
    return nx.path_graph(n, nx.DiGraph)


def two_ways(back):
    """A path of 100 with the weight 4 one way and 1 the other. Mode k decays at 5 - 4 cos(k pi / 100)."""
    return gd.Network(still, gd.Fixed(path(100), LINK(strength=4)), back(path(100).reverse(), LINK))


def always_on(graph, coupling):
    return gd.Periodic([graph], coupling, tau=100)


@pytest.mark.parametrize("layer", [gd.Fixed, always_on])
def test_diffusion_along_a_path(layer):
    found = transverse_exponent(gd.Network(still, layer(path(30).reverse(), LINK)), t_end=500, seed=1)
    assert found.exponent == pytest.approx(-1, abs=1e-4)


def test_chaos_along_a_path_is_as_stable_as_between_two_nodes():
    chain = gd.Network(models.rossler(c=7), gd.Fixed(path(60), LINK(strength=0.2)))
    assert transverse_exponent(chain, seed=1).exponent == pytest.approx(-0.035, abs=0.005)


def test_a_blinking_path_has_an_error_that_covers_its_luckiest_node():
    chain = gd.Network(still, gd.Blinking(path(60), LINK, p=0.5, tau=1))
    found = transverse_exponent(chain, t_end=10_000, seed=1)
    assert abs(found.exponent + 0.5) < 2 * found.error < 0.04


@pytest.mark.parametrize("back", [gd.Fixed, always_on])
def test_a_path_that_leans_one_way(back):
    found = transverse_exponent(two_ways(back), t_end=5000, seed=1)
    assert found.exponent == pytest.approx(4 * np.cos(np.pi / 100) - 5, abs=1e-3)


def test_per_edge_strengths_can_make_an_undirected_graph_lean():
    strengths = 4 * np.eye(100, k=1) + np.eye(100, k=-1)
    chain = gd.Network(still, gd.Fixed(tp.path(100), LINK(strength=strengths)))
    assert transverse_exponent(chain, t_end=50, seed=1).exponent == pytest.approx(-1.00197, abs=1e-4)


def test_the_whole_spectrum_of_a_path():
    found = lyapunov(gd.Network(still, gd.Fixed(path(30), LINK)), k=3, t_end=500, seed=1)
    assert found.exponents == pytest.approx([0, -1, -1], abs=1e-4)
    found = lyapunov(two_ways(gd.Fixed), k=2, t_end=5000, seed=1)
    assert found.exponents == pytest.approx([0, -1.00197], abs=1e-3)


def test_a_repeated_eigenvalue_within_a_component():
    fixed, switched = (gd.Network(still, layer(CLIQUE_AND_PATH, LINK)) for layer in (gd.Fixed, always_on))
    assert transverse_exponent(fixed, t_end=20, seed=1).exponent == pytest.approx(-31, abs=1e-3)
    whole = lyapunov(fixed, k=2, t_end=100, seed=1)
    assert abs(whole.exponents[1] + 31) < 2 * whole.errors[1] < 2
    with pytest.raises(gd.InputError, match="too few eigenvectors"):
        transverse_exponent(switched)


def test_two_leaders_never_agree():
    network = gd.Network(still, always_on(nx.DiGraph([(0, 2), (1, 2)]), LINK))
    assert transverse_exponent(network, t_end=100, seed=1).exponent == pytest.approx(0, abs=1e-6)


def test_crowded_eigenvalues_are_told_apart():
    ring = gd.Network(models.kuramoto(omega=1), gd.Fixed(tp.ring(300), sine()))
    assert transverse_exponent(ring, seed=1).exponent == pytest.approx(2 * np.cos(np.pi / 150) - 2, rel=1e-4)


def test_directed_triangles_that_are_weakly_joined():
    graph = tp.Topology(6, [0, 1, 2, 3, 4, 5, 0], [1, 2, 0, 4, 5, 3, 3], [1] * 6 + [1e-3], directed=True)
    assert msf(models.lorenz(), LINK, seed=1).sync_range(graph) == [(pytest.approx(23_400, rel=0.02), inf)]


@pytest.mark.parametrize("is_steady", [True, False])
def test_complex_modes_of_very_different_sizes(is_steady):
    # A ring of three triangles. A mode decays once factor * Re(eigenvalue) exceeds the mean growth, 0.5.
    weights = np.kron(np.eye(3), np.roll(np.eye(3), 1, axis=1))
    weights[[0, 3, 6], [3, 6, 0]] = 1e-6
    node = gd.model((lambda x: 0.5 * x) if is_steady else lambda x, *, t: (0.5 + 0.01 * np.sin(t)) * x)
    slowest = np.sort(np.linalg.eigvals(np.diag(weights.sum(axis=0)) - weights).real)[1]
    found = msf(node, LINK, t_end=30, seed=1).sync_range(weights)
    assert found == [(pytest.approx(0.5 / slowest, rel=0.01), inf)]
