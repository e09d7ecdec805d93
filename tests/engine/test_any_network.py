"""Random combinations of a model, graphs, layers and a method, against a plain NumPy integrator."""

import itertools
from types import SimpleNamespace

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import graphdyn as gd
import topologies as tp

T_END, TAU, ONSET = 1.0, 0.25, 0.6


def oscillator(x, y, *, gain=1.0, drive=0.0):
    return y + np.tanh(drive), -gain * np.sin(x) - y / 10


def population(x, y, *, gain=1.0, drive=0.0):
    return x * (gain - y) + drive, y * (x / 2 - 1)


def stimulated(x, y, *, t, gain=1.0, drive=0.0):
    return np.where(t >= ONSET, gain, 0) - x**3 + drive, np.exp(-(x**2)) * np.cos(3 * t) - y


COUPLINGS = [
    lambda source, target: {"x": 0.3 * (source.x - target.x)},
    lambda source, target: {"drive": np.sin(source.y - target.x) / 5, "y": source.gain * target.y / -20},
    lambda source, target: {"y": np.tanh(source.x - target.x) / 4},
]
GRAPHS = [
    lambda n, rng: tp.ring(n),
    lambda n, rng: tp.complete(n),
    lambda n, rng: tp.complement(tp.path(n)),
    lambda n, rng: tp.as_topology((rng.random((n, n)) < 0.4) * rng.uniform(0.5, 2, (n, n)), directed=True),
]
# Each with the error that it may make.
METHODS = [({"method": name, "rtol": 1e-9, "atol": 1e-11}, 1e-6) for name in ("dopri5", "ssprk3", "radau")]
METHODS += [({}, 1e-4), ({"dt": 0.007}, 1e-6), ({"dt": 0.001, "method": "heun"}, 1e-4)]


def make_layer(kind, graph, coupling):
    if kind == "fixed":
        return gd.Fixed(graph, coupling)
    if kind == "blinking":
        return gd.Blinking(graph, coupling, p=0.4, tau=TAU)
    return gd.Markov(graph, coupling, rate_on=1, rate_off=1)


def spells(run, position):
    """Return when each edge of a layer is on."""
    layer = run.network.layers[position]
    if isinstance(layer, gd.Fixed):
        sources, targets = layer.graph.adjacency().nonzero()
        return pd.DataFrame({"source": sources, "target": targets, "start": 0, "end": T_END})
    on = run.active_edges(position)
    return on.assign(start=on["interval"] * TAU, end=(on["interval"] + 1) * TAU) if "interval" in on else on


def by_numpy(run, function, gains):
    layers, n = run.network.layers, len(gains)
    tables = [spells(run, k) for k in range(len(layers))]
    times = np.concatenate(
        [[0, ONSET, T_END], *(table[["start", "end"]].to_numpy().ravel() for table in tables)]
    )

    def slopes(t, state, matrices):
        ends = [SimpleNamespace(x=state[0][at], y=state[1][at], gain=gains[at]) for at in np.indices((n, n))]
        inputs = {"x": 0, "y": 0, "drive": 0}
        for layer, matrix in zip(layers, matrices, strict=True):
            for name, value in layer.coupling.function(*ends).items():
                inputs[name] += (matrix * value).sum(axis=0)
        dx, dy = function(
            *state, gain=gains, drive=inputs["drive"], **{"t": t} if function is stimulated else {}
        )
        return np.array([dx + inputs["x"], dy + inputs["y"]])

    state = run.x0.to_numpy().T
    for begin, end in itertools.pairwise(np.unique(times.clip(0, T_END))):
        matrices = []
        for layer, table in zip(layers, tables, strict=True):
            on, rows = np.zeros((n, n), bool), table[(table["start"] <= begin) & (begin < table["end"])]
            on[rows["source"].to_numpy(int), rows["target"].to_numpy(int)] = True
            matrices.append(layer.graph.adjacency().toarray() * (on if layer.graph.directed else on | on.T))
        grid = np.linspace(begin, np.nextafter(end, 0), 2 + int(200 * (end - begin)))
        for t, later in itertools.pairwise(grid):
            h, k1 = later - t, slopes(t, state, matrices)
            k2 = slopes(t + h / 2, state + h / 2 * k1, matrices)
            k3 = slopes(t + h / 2, state + h / 2 * k2, matrices)
            state = state + h / 6 * (k1 + 2 * k2 + 2 * k3 + slopes(later, state + h * k3, matrices))
    return state.T


@settings(max_examples=12, deadline=None, derandomize=True)
@given(
    st.sampled_from([oscillator, population, stimulated]),
    st.lists(
        st.tuples(*map(st.sampled_from, [["fixed", "blinking", "markov"], GRAPHS, COUPLINGS])),
        min_size=1,
        max_size=2,
    ),
    st.sampled_from(METHODS),
    st.integers(4, 10),
    st.integers(0, 1000),
)
def test_a_run_matches_plain_numpy(function, layers, method, n, seed):
    rng, (options, tolerance) = np.random.default_rng(seed), method
    gains = rng.uniform(0.5, 1.5, n)
    made = [make_layer(kind, graph(n, rng), gd.coupling(link)) for kind, graph, link in layers]
    run = gd.simulate(
        gd.Network(gd.model(function)(gain=gains), *made), T_END, samples=2, seed=seed, **options
    )
    np.testing.assert_allclose(run.final, by_numpy(run, function, gains), atol=tolerance)
