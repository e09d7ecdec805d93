"""Sweeps in which every lane has a graph of its own, and couplings that do both ways of an edge at once."""

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp

NODES = 13
# Each is written for arrays too, which gives the reference.
PULLS = {
    "splits": lambda s, t, gain: gain * np.sin(s - t),
    "odd": lambda s, t, gain: gain * np.tanh(2 * (s - t)),
    "odd times even": lambda s, t, gain: gain * (s - t) * np.exp(-((t - s) ** 2)) / np.cosh(s - t),
    "odd power of odd": lambda s, t, gain: np.arctan(gain * (t - s)) ** 3 + np.abs(s - t) ** -2 * 1e-9,
    "a bump": lambda s, t, gain: gain * (s - t) / (1 + (s - t) ** 2),
    "neither": lambda s, t, gain: np.tanh(s - t - gain) * np.cos(s * t - t),
}


def random_matrix(rng, kind):
    matrix = (rng.random((NODES, NODES)) < rng.choice([0, 0.1, 0.8], p=[0.1, 0.6, 0.3])).astype(float)
    if kind == "simple":
        matrix = np.triu(matrix, 1)
    else:
        matrix *= rng.uniform(0.5, 2, matrix.shape)
    return matrix if kind == "directed" else np.triu(matrix) + np.triu(matrix, 1).T


def network(matrix, pull, gain):
    link = gd.coupling(lambda source, target, *, gain: {"x": PULLS[pull](source.x, target.x, gain)})
    return gd.Network(gd.model(lambda x: -x), gd.Fixed(matrix, link(gain=gain)))


@pytest.mark.parametrize("pull", PULLS)
@pytest.mark.parametrize("per_edge", [False, True])
def test_both_directions_of_an_edge_equal_a_sum_over_pairs(pull, per_edge):
    rng = np.random.default_rng(2)
    matrix, x = np.triu(rng.uniform(0.5, 2, (NODES, NODES)), 1), rng.normal(size=NODES)
    matrix, gain = matrix + matrix.T, rng.normal(size=matrix.shape) if per_edge else 0.7
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = np.nansum(matrix * PULLS[pull](x[:, None], x, gain), axis=0) - x
    np.testing.assert_allclose(network(matrix, pull, gain).rhs(0, x), expected, atol=1e-13)


@pytest.mark.parametrize("options", [{"dt": 0.05}, {}], ids=["fixed", "controlled"])
@pytest.mark.parametrize("pull", ["splits", "odd", "neither"])
@pytest.mark.parametrize("kind", ["simple", "weighted", "directed", "per-edge data"])
def test_rows_on_their_own_graphs_replay(kind, pull, options):
    def build(rng):
        gain = rng.normal(size=(NODES, NODES)) if kind == "per-edge data" else rng.normal()
        return network(random_matrix(rng, kind), pull, gain)

    table = gd.sweep(build, trials=43, t_end=1, samples=4, seed=5, workers=1, **options)
    for run, seed in zip(table["run"], table["seed"], strict=True):
        alone = gd.simulate(build(np.random.default_rng(seed)), 1, samples=4, seed=seed, **options)
        assert run.states.tobytes() == alone.states.tobytes()


def test_own_graphs_beside_a_shared_blinking_layer_and_repeated_graphs():
    link, graphs = gd.couplings.diffusive("x"), [tp.erdos_renyi(NODES, 0.3, seed=k) for k in range(11)]

    def build(strength, graph):
        blinking = gd.Blinking(tp.complete(NODES), link, p=0.1, tau=0.1)
        return gd.Network(gd.models.lorenz(), gd.Fixed(graph, link(strength=strength)), blinking)

    over = {"strength": [0.5, 1, 2], "graph": dict(enumerate(graphs))}
    for row in gd.sweep(build, over, t_end=1, samples=3, seed=1, workers=1).itertuples():
        alone = gd.simulate(build(row.strength, graphs[row.graph]), 1, samples=3, seed=row.seed)
        assert row.run.states.tobytes() == alone.states.tobytes()


TIES = {
    "sinc": np.sinc,
    "a quotient": lambda d: np.where(d == 0, 1, np.sin(d) / d),
    "an angle": lambda d: np.arctan2(np.sin(d), -1 - d**2),
    "through infinity": lambda d: np.arctan(1 / np.tanh(d)),
    "the sign of a multiple": lambda d: np.sign(0.3 * d),
    "a multiple": lambda d: np.tanh(0.3 * d),
    "waves": lambda d: np.sin(2 * d + 0.3) * np.cos(d) ** 2,
}


@pytest.mark.parametrize("with_state", [False, True])
@pytest.mark.parametrize("pull", TIES)
def test_couplings_keep_their_accuracy_at_and_near_synchrony(pull, with_state):
    def plain(source, target):
        return {"y": TIES[pull](source.x - target.x)}

    def adaptive(source, target, k):
        return {"y": k * TIES[pull](source.x - target.x), "k": 0}

    link = gd.coupling(adaptive, start={"k": 1}) if with_state else gd.coupling(plain)
    net = gd.Network(gd.model(lambda x, y: (0, 0)), gd.Fixed(tp.path(2), link))
    for gap in (0, 1e-15, 0.4):
        x = np.array([0.7, 0.7 + gap])
        run = gd.simulate(net, 1, dt=1, method="euler", x0={"x": x, "y": 0}, samples=1)
        with np.errstate(all="ignore"):
            np.testing.assert_allclose(run.final["y"], TIES[pull](x[::-1] - x), rtol=1e-14)
