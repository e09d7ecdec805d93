"""Diffusion on every path through the engine: against exponentials, and sweeps against `simulate`."""

import itertools

import numpy as np
import pytest
import scipy.sparse
from scipy.sparse.linalg import expm_multiply

import graphdyn as gd
import topologies as tp

STILL = gd.model(lambda x: 0)
# A clip that is never reached keeps the coupling linear, but from being split.
COUPLINGS = {
    "split": gd.couplings.diffusive("x"),
    "per edge": gd.coupling(lambda source, target: {"x": np.clip(source.x - target.x, -1e6, 1e6)}),
}


def weighted(n, directed):
    rng = np.random.default_rng(n)
    matrix = (rng.random((n, n)) < 0.6) * rng.uniform(0.5, 2, (n, n))
    return tp.as_topology(matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T)


def one_way_ring(n):
    return tp.as_topology(np.roll(np.eye(n), 1, axis=1))


# Edges are drawn by mask from p = 1/32 up and by skipping below; above 65,536 of them, skipping lists none.
LAYERS = {
    "masks": (tp.complement(tp.ring(16)), 0.3),
    "masks at the threshold": (tp.complete(13), 1 / 32),
    "skips below the threshold": (tp.complete(16), 0.031),
    "masks, weights and loops": (weighted(13, directed=False), 0.4),
    "masks, directed": (weighted(8, directed=True), 0.4),
    "skips, weights and loops": (weighted(21, directed=False), 0.03),
    "skips, directed": (weighted(21, directed=True), 0.03),
    "unlisted": (tp.complement(tp.ring(371)), 0.004),
    "unlisted, directed": (tp.complement(one_way_ring(264)), 0.004),
    "unlisted, normalised": (tp.complement(tp.star(371)).normalised(), 0.02),
}
FIXED = {
    "complete": tp.complete(24),
    "complement": tp.complement(tp.path(27)).normalised(),
    "weighted": weighted(13, directed=True),
}
STEPPING = {
    "fixed step": {"dt": 0.03},
    "error control": {"method": "dopri5"},
    "low order": {"method": "ssprk3"},
}


def adjacency(run, position, edges):
    """Return the weights of some of a layer's edges, in the order of the network's nodes."""
    graph, nodes = run.network.layers[position].graph, run.network.nodes
    ends = edges[["source", "target"]].to_numpy()
    if not graph.directed:
        ends = np.unique(np.vstack([ends, ends[:, ::-1]]), axis=0)
    weights = graph.adjacency().toarray()[*ends.T]
    assert weights.all()
    return scipy.sparse.csr_array((weights, [*map(nodes.get_indexer, ends.T)]), shape=(len(nodes),) * 2)


def by_exponentials(run):
    layers, state, t_end = run.network.layers, run.states[0, :, 0], run.t[-1]
    edges = [run.active_edges(k) for k in range(len(layers))]
    switches = np.unique(np.concatenate([[t_end], *(np.arange(0, t_end, layer.tau) for layer in layers)]))
    for start, end in itertools.pairwise(switches):
        now = [int((start + end) / 2 / layer.tau) for layer in layers]
        total = sum(adjacency(run, k, each[each["interval"] == now[k]]) for k, each in enumerate(edges))
        laplacian = scipy.sparse.diags_array(total.sum(axis=0)) - total.T
        state = expm_multiply(-laplacian * (end - start), state)
    return state


def assert_follows_exponentials(network, **options):
    run = gd.simulate(network, 1, seed=3, samples=2, **options)
    assert np.abs(run.states[1] - run.states[0]).max() > 0.01
    np.testing.assert_allclose(run.states[1, :, 0], by_exponentials(run), rtol=0, atol=1e-8)


@pytest.mark.parametrize("coupling", COUPLINGS)
@pytest.mark.parametrize("layer", LAYERS)
def test_run_is_the_ordered_product_of_exponentials(layer, coupling):
    graph, p = LAYERS[layer]
    network = gd.Network(STILL, gd.Blinking(graph, COUPLINGS[coupling], p=p, tau=0.3))
    assert network._problem.wirings[0].listed != layer.startswith("unlisted")
    assert_follows_exponentials(network, rtol=1e-10, atol=1e-11)


def two_layers(graph, p):
    fast = gd.Blinking(tp.ring(6), COUPLINGS["split"], p=0.5, tau=0.1)
    slow = gd.Blinking(graph, COUPLINGS["split"], p=p, tau=0.35)
    return gd.Network(STILL, fast, slow, nodes=np.random.default_rng(0).permutation(len(graph) + 2))


@pytest.mark.parametrize(
    "options", [{"dt": 0.0013}, {"rtol": 1e-10, "atol": 1e-11}], ids=["fixed", "controlled"]
)
@pytest.mark.parametrize("layer", ["masks", "unlisted"])
def test_layers_of_different_tau_on_shuffled_subsets_of_the_nodes(layer, options):
    assert_follows_exponentials(two_layers(*LAYERS[layer]), **options)


def assert_rows_replay(build, over=None, trials=11, **options):
    """A sweep on one thread puts eight runs side by side, and `simulate` eight nodes."""
    table = gd.sweep(build, over, trials=trials, t_end=1, samples=7, seed=5, workers=1, **options)
    for run, seed in zip(table["run"], table["seed"], strict=True):
        alone = gd.simulate(run.network, 1, samples=7, seed=seed, **options)
        assert run.states.tobytes() == alone.states.tobytes()


@pytest.mark.parametrize("stepping", STEPPING)
@pytest.mark.parametrize("coupling", COUPLINGS)
@pytest.mark.parametrize("layer", LAYERS)
def test_sweep_rows_equal_simulate_on_a_blinking_layer(layer, coupling, stepping):
    graph, p = LAYERS[layer]
    network = gd.Network(STILL, gd.Blinking(graph, COUPLINGS[coupling], p=p, tau=0.3))
    assert_rows_replay(network, **STEPPING[stepping])


@pytest.mark.parametrize("stepping", STEPPING)
@pytest.mark.parametrize("coupling", COUPLINGS)
@pytest.mark.parametrize("graph", FIXED)
def test_sweep_rows_equal_simulate_on_a_fixed_layer(graph, coupling, stepping):
    assert_rows_replay(gd.Network(STILL, gd.Fixed(FIXED[graph], COUPLINGS[coupling])), **STEPPING[stepping])


@pytest.mark.parametrize("layer", ["masks", "unlisted"])
def test_sweep_rows_equal_simulate_on_shuffled_subsets(layer):
    assert_rows_replay(two_layers(*LAYERS[layer]))


@pytest.mark.parametrize("stepping", STEPPING)
def test_lanes_may_differ_in_p_tau_and_node_data_and_be_refilled(stepping):
    def build(p, tau, rng):
        model = gd.models.kuramoto(omega=rng.normal(size=11))
        return gd.Network(model, gd.Blinking(tp.complete(11), gd.couplings.sine(), p=p, tau=tau))

    over = {"p": [0, 0.01, 0.03, 0.1, 0.7, 1], "tau": [0.02, 0.17, 3]}
    assert_rows_replay(build, over, trials=4, **STEPPING[stepping])
