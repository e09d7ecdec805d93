"""Sums that follow a graph's structure: wide rings, circulant matrices and dense ones."""

import numpy as np
import pytest
import scipy.linalg

import graphdyn as gd
import topologies as tp
from graphdyn._engine.evaluator import Evaluator

N = 203
OFFSETS = np.arange(N)
APART = np.minimum(OFFSETS, N - OFFSETS)
RNG = np.random.default_rng(0)
ANGLES = 2 * np.pi * OFFSETS / N
# Rows are targets.
MATRICES = {
    "ring": ("Windows", scipy.linalg.circulant((APART > 0) & (APART <= 40))),
    "hat": ("Windows", scipy.linalg.circulant(np.where(APART <= 20, 2, -0.5 * (APART <= 70)))),
    "one way": ("Windows", scipy.linalg.circulant((OFFSETS > 5) & (OFFSETS < 150))),
    "all": ("Windows", np.full((N, N), 0.3)),
    "cosine": ("Fourier", 1 + 0.995 * np.cos(ANGLES[:, None] - ANGLES)),
    "bell": ("Fourier", scipy.linalg.circulant(np.exp(-((APART / 8) ** 2)) * (APART < 80))),
    "skew": ("Fourier", scipy.linalg.circulant(RNG.normal(size=N) * (OFFSETS % 7 > 0))),
    "nearly a ring": ("Dense", scipy.linalg.circulant(APART <= 70) * (1 + 1e-9 * RNG.random((N, N)))),
    "random": ("Dense", RNG.normal(size=(N, N)) * (RNG.random((N, N)) < 0.7)),
}
STILL = gd.model(lambda x: 0)
COPYING = gd.coupling(lambda source, target: {"x": source.x})


def graph_of(name):
    return tp.as_topology(MATRICES[name][1].astype(float), rows="target")


def spiked(rest, spike):
    return np.where(OFFSETS == 17, spike, rest * np.random.default_rng(1).uniform(0.5, 1, N))


@pytest.mark.parametrize("name", MATRICES)
def test_each_node_gets_its_own_terms_whatever_is_elsewhere(name):
    way, matrix = MATRICES[name]
    network = gd.Network(STILL, gd.Fixed(graph_of(name), COPYING))
    evaluate = Evaluator(network._problem)
    assert type(evaluate.rhs.layers[0]).__name__ == way
    pairs = [(1e-40, 1), (0, 1), (0, 0), (1, 1e30), (1, 1e200), (1e-250, 1e-200), (1, np.inf), (1, np.nan)]
    for x in [RNG.normal(size=N), np.sin(3 * ANGLES), *(spiked(*pair) for pair in pairs)]:
        with np.errstate(invalid="ignore"):
            terms = np.where(matrix == 0, 0, matrix * x)
        found, expected = evaluate(0, x[None])[0], terms.sum(axis=1)
        finite = np.isfinite(expected)
        np.testing.assert_array_equal(found[~finite], expected[~finite])
        assert (abs(found[finite] - expected[finite]) <= 2e-12 * abs(terms[finite]).sum(axis=1)).all()


@pytest.mark.parametrize("size", [65, 96, 128, 255, 256, 257, 1000, 1024])
def test_any_size_equals_the_matrix_product(size):
    x, offsets = RNG.normal(size=size), np.arange(size)
    for kernel in [RNG.normal(size=size), 1.0 * (offsets > 0), np.where(offsets < size // 3, 2.0, -1.0)]:
        matrix = scipy.linalg.circulant(kernel)
        network = gd.Network(STILL, gd.Fixed(tp.as_topology(matrix, rows="target"), COPYING))
        np.testing.assert_allclose(network.rhs(0, x).ravel(), matrix @ x, rtol=0, atol=1e-11)


def test_threads_change_no_bit_of_a_dense_product(monkeypatch):
    network, ends = phases(tp.as_topology(RNG.normal(size=(750, 750)), rows="target"), 1), set()
    for cores in 1, 3:
        monkeypatch.setattr("graphdyn._running.simulate.available_cores", lambda cores=cores: cores)
        ends.add(gd.simulate(network, 1, dt=0.01, samples=2, seed=0).states.tobytes())
    table = gd.sweep(network, trials=8, t_end=1, dt=0.01, samples=2, seed=0, workers=1)
    alone = gd.simulate(network, 1, dt=0.01, samples=2, seed=table["seed"][3])
    assert len(ends) == 1 and alone.states.tobytes() == table["run"][3].states.tobytes()


@pytest.mark.parametrize("name", ["ring", "cosine", "random"])
def test_a_layer_on_some_nodes_in_another_order(name):
    order, x = RNG.permutation(N + 9), RNG.normal(size=N + 9)
    network = gd.Network(STILL, gd.Fixed(graph_of(name), COPYING), nodes=order)
    expected = np.append(MATRICES[name][1] @ x[:N], np.zeros(9))
    np.testing.assert_allclose(Evaluator(network._problem)(0, x[order][None])[0], expected[order], atol=1e-11)


def phases(graph, strength):
    return gd.Network(gd.models.kuramoto(), gd.Fixed(graph, gd.couplings.sine(strength=strength / N)))


@pytest.mark.parametrize("strengths", [[1.0], np.linspace(1, 2, 9)], ids=["own graphs", "shared graphs"])
def test_rows_replay(strengths):
    graphs = {name: graph_of(name) for name in MATRICES}
    graphs |= {f"sparse {k}": tp.erdos_renyi(N, 0.05 * k, seed=k).scaled(0.5) for k in range(1, 5)}
    table = gd.sweep(phases, {"graph": graphs, "strength": strengths}, t_end=1, samples=2, seed=1, workers=1)
    for row in table.itertuples():
        alone = gd.simulate(phases(graphs[row.graph], row.strength), 1, samples=2, seed=row.seed)
        assert row.run.states.tobytes() == alone.states.tobytes()


def test_small_matrices_that_share_lanes_replay():
    def build(rng):
        return phases(tp.as_topology(rng.normal(size=(50, 50)), rows="target"), 10)

    for row in gd.sweep(build, trials=9, t_end=1, samples=2, seed=1, workers=1).itertuples():
        alone = gd.simulate(build(np.random.default_rng(row.seed)), 1, samples=2, seed=row.seed)
        assert row.run.states.tobytes() == alone.states.tobytes()


def test_per_edge_data_on_a_ring_is_not_taken_for_a_kernel():
    gains, x = RNG.normal(size=(N, N)), RNG.normal(size=N)
    link = gd.coupling(lambda source, target, *, gain: {"x": gain * source.x})
    found = gd.Network(STILL, gd.Fixed(tp.ring(N, 40), link(gain=gains + gains.T))).rhs(0, x)
    np.testing.assert_allclose(found.ravel(), (MATRICES["ring"][1] * (gains + gains.T)) @ x, atol=1e-12)


@pytest.mark.parametrize("name", ["ring", "cosine"])
def test_exact_synchrony_is_kept(name):
    run = gd.simulate(phases(graph_of(name), -20), 5, x0={"theta": 0.3}, samples=2)
    assert not np.ptp(run.states, axis=1).any()


def test_a_ring_of_billions_of_edges_damps_a_wave_and_is_saved(tmp_path):
    n, k = 100_000, 35_000
    wave = np.cos(2 * np.pi * np.arange(n) / n)
    rate = 1 - np.cos(2 * np.pi * np.arange(1, k + 1) / n).mean()
    network = gd.Network(STILL, gd.Fixed(tp.ring(n, k).normalised(), gd.couplings.diffusive("x")))
    run = gd.simulate(network, 1, dt=0.05, x0={"x": wave}, samples=1)
    np.testing.assert_allclose(run.states[-1, :, 0], np.exp(-rate) * wave, atol=1e-7)
    run.save(tmp_path / "run.npz")
    assert gd.load(tmp_path / "run.npz").network.layers[0].graph == network.layers[0].graph
