import gc
import weakref
from unittest import mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphdyn as gd
import topologies as tp

still, linear = gd.model(lambda x: 0.0), gd.couplings.linear("x")


@st.composite
def banded_graphs(draw):
    """Shifted copies of one set of arcs, broken here and there by a stray one."""
    size, rng = draw(st.integers(64, 300)), np.random.default_rng(draw(st.integers(0, 99)))
    offsets = np.array(draw(st.lists(st.integers(-40, 40), min_size=1, max_size=5, unique=True)))
    targets, strays = (
        np.arange(size).repeat(len(offsets)),
        rng.integers(size, size=(2, draw(st.integers(0, 3)))),
    )
    sources = np.append((targets + np.tile(offsets, size)) % size, strays[0])
    weights = np.append(np.tile(rng.normal(size=len(offsets)), size), np.ones(strays.shape[1]))
    weighted, directed = draw(st.booleans()), draw(st.booleans())
    return tp.Topology(
        size, sources, np.append(targets, strays[1]), weights if weighted else None, directed=directed
    )


@given(banded_graphs())
def test_sums_over_stencils_equal_the_matrix_product(graph):
    x = np.random.default_rng(0).normal(size=len(graph))
    np.testing.assert_allclose(
        gd.Network(still, gd.Fixed(graph, linear)).rhs(0, x), graph.adjacency().T @ x, atol=1e-13
    )


def test_a_lattice_row_of_a_sweep_replays_through_the_stencil_path():
    net = gd.Network(gd.models.chua(), gd.Fixed(tp.lattice(3, 50).scaled(0.3), gd.couplings.diffusive("x")))
    assert net._problem.wirings[0].layout(with_stencils=True).stencils
    row = gd.sweep(net, trials=8, t_end=2, samples=3, workers=1, seed=1).iloc[3]
    np.testing.assert_array_equal(gd.simulate(net, 2, samples=3, seed=row.seed).states, row.run.states)


@pytest.mark.parametrize("dt", [None, 0.01])
def test_threads_do_not_change_a_large_run(dt, monkeypatch):
    diffusion = gd.couplings.diffusive("x")
    layers = (
        gd.Fixed(tp.lattice(111, 111), diffusion),
        gd.Fixed(tp.barabasi_albert(111**2, 2, seed=1), diffusion(strength=0.1)),
    )
    net, runs = gd.Network(gd.models.lorenz(), *layers), []
    for threads in (1, 3):
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        runs.append(gd.simulate(net, 0.1, dt=dt, samples=4, seed=1).states)
    np.testing.assert_array_equal(*runs)


def by_plain_steps(network, start, dt, steps):
    """Classical Runge-Kutta on `rhs`, which neither tiles nor shares."""
    x, slope = start, lambda x: network.rhs(0, x)
    for _ in range(steps):
        k1 = slope(x)
        k2 = slope(x + dt / 2 * k1)
        k3 = slope(x + dt / 2 * k2)
        x = x + dt / 6 * (k1 + 2 * k2 + 2 * k3 + slope(x + dt * k3))
    return x


def banded(size, *offsets):
    targets = np.arange(size).repeat(len(offsets))
    weights = np.random.default_rng(0).uniform(0.1, 1, len(targets))
    return tp.Topology(size, (targets + np.tile(offsets, size)) % size, targets, weights, directed=True)


TILED = {
    "open lattice": lambda: [tp.lattice(301, 131, neighbours=8)],
    "periodic lattice": lambda: [tp.lattice(130, 300, periodic=True)],
    "uneven weights, round the ends": lambda: [banded(40_003, -700, 1, 255)],
    "two reaches": lambda: [tp.ring(50_001), banded(50_001, 1500)],
    "too far to tile": lambda: [tp.watts_strogatz(150_000, 4, 0.2, seed=1)],
    "beside a complete layer": lambda: [tp.ring(40_000), tp.complete(40_000).normalised()],
}


@pytest.mark.parametrize("threads", [1, 3])
@pytest.mark.parametrize(
    "coupling", [gd.couplings.sine("x"), gd.couplings.diffusive("x")], ids=["sine", "plain"]
)
@pytest.mark.parametrize("graphs", TILED)
def test_tiled_steps_equal_plain_ones(graphs, coupling, threads, monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
    net = gd.Network(gd.model(lambda x: 1 - x**3), *(gd.Fixed(graph, coupling) for graph in TILED[graphs]()))
    start = np.random.default_rng(1).uniform(-1, 1, len(net.nodes))
    run = gd.simulate(net, 0.55, dt=0.05, x0=start, samples=1)
    np.testing.assert_allclose(run.states[0, :, 0], by_plain_steps(net, start, 0.05, 11), rtol=0, atol=1e-13)


@given(st.integers(1, 300), st.integers(1, 5), st.integers(1, 3))
def test_leaps_of_any_length_end_where_plain_steps_do(steps, samples, threads):
    """Euler steps of 1/8 on x' = 8 (left neighbour - x) move the values round a ring."""
    size = 40_003
    graph = tp.Topology(size, np.arange(size), np.roll(np.arange(size), -1), directed=True)
    net = gd.Network(gd.model(lambda x: -8 * x), gd.Fixed(graph, linear(strength=8)))
    start = np.arange(size) % 1009
    with mock.patch("numba.config.NUMBA_NUM_THREADS", threads):
        run = gd.simulate(net, steps / 8, dt=1 / 8, method="euler", x0=start, samples=samples)
    for t, state in zip(run.t, run.states[:, :, 0], strict=True):
        done, part = divmod(8 * t, 1)
        expected = (1 - part) * np.roll(start, int(done)) + part * np.roll(start, int(done) + 1)
        np.testing.assert_allclose(state, expected, rtol=0, atol=1e-9)


def test_a_run_keeps_its_start_when_the_caller_overwrites_it():
    start = np.arange(40_000.0)
    run = gd.simulate(gd.Network(still, gd.Fixed(tp.ring(40_000), linear)), 0.1, dt=0.1, x0=start, samples=1)
    start[:] = 0
    np.testing.assert_array_equal(run.x0["x"], np.arange(40_000))


@pytest.mark.parametrize("samples", [1, 3, 1001])
@pytest.mark.parametrize("size", [5, 40_001])
def test_a_blow_up_is_reported_at_the_step_that_overflows(size, samples):
    x, steps = np.float64(1), -1
    with np.errstate(over="ignore"):
        while np.isfinite(x):
            x, steps = x + 0.01 * (x * x), steps + 1
    net = gd.Network(gd.model(lambda x: x * x), gd.Fixed(tp.ring(size), linear(strength=0)))
    with pytest.raises(gd.IntegrationError, match=f"diverged at t = {steps / 100:g}\\. "):
        gd.simulate(net, 3, dt=0.01, method="euler", x0=np.arange(size) == 3, samples=samples)


def test_the_reasons_in_a_sweep_do_not_depend_on_its_batches():
    growth = gd.model(lambda x: x * x, start={"x": (0.2, 2)})
    options = {"trials": 60, "seed": 1, "t_end": 3, "dt": 0.01, "samples": 8, "measure": lambda run: 0}
    with pytest.warns(UserWarning, match="diverged"):
        one, four = (gd.sweep(growth, workers=workers, **options) for workers in (1, 4))
    assert one.equals(four) and one["reason"].nunique() > 20


@pytest.mark.parametrize("dt", [None, 0.01])
def test_a_large_run_frees_its_memory_without_the_cycle_collector(dt):
    def run_and_forget():
        graph = tp.ring(50_000)
        net = gd.Network(gd.models.kuramoto(), gd.Fixed(graph, gd.couplings.sine()))
        gd.simulate(net, 0.02, dt=dt, samples=1)
        return weakref.ref(graph)

    run_and_forget()  # compiling makes cycles of its own
    gc.disable()
    try:
        assert run_and_forget()() is None
    finally:
        gc.enable()
