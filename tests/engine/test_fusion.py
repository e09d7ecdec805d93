"""Slope kernels that sum over edges themselves, against NumPy and against the separate passes."""

import math

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

import graphdyn as gd
import topologies as tp
from graphdyn._engine import batch, pool
from graphdyn._engine.aggregate import fusion
from graphdyn._engine.aggregate.fused_features import Features

SHAPE = 131, 259
CELL = gd.models.cnn_cell(feedback=0.5, bias=np.random.default_rng(0).uniform(-1, 1, np.prod(SHAPE)))
SATURATED, DIFFUSIVE = gd.couplings.saturated(strength=-0.4), gd.couplings.diffusive("x", strength=0.3)
START = np.random.default_rng(1).uniform(-2, 2, np.prod(SHAPE))


@pytest.fixture
def chosen(monkeypatch):
    """How each stepper that is bound gathers."""
    found, choose = [], batch.choose_fusion
    monkeypatch.setattr(pool, "take", lambda key: None)
    monkeypatch.setattr(batch, "choose_fusion", lambda *args: found.append(choose(*args)) or found[-1])
    return found


@pytest.fixture(params=[True, False], ids=["sliding", "loading"])
def slides(request, monkeypatch):
    """Both ways through a stencil, whichever suits this processor."""
    monkeypatch.setattr(fusion, "_slides", lambda *args: request.param)
    return request.param


@pytest.fixture(autouse=True)
def _leftovers_are_nan(monkeypatch):
    """Make it show if a kernel uses memory that nothing has written."""
    empty = np.empty

    def poisoned(*args, **options):
        array = empty(*args, **options)
        if array.dtype == np.uint8:
            array.fill(255)
        return array

    monkeypatch.setattr(np, "empty", poisoned)


def lattice_with_a_flaw():
    weights = tp.lattice(*SHAPE).adjacency().tolil()
    weights[5000, 5001], weights[9000, 9300] = 3, -1
    return tp.as_topology(weights.tocsr())


def by_numpy(graph, coupling, method, dt, steps):
    into, x = graph.adjacency().T.tocsr(), START

    def slope(x):
        y = np.clip(x, -1, 1)
        inflow = -0.4 * (into @ y) if coupling is SATURATED else 0.3 * (into @ x - into.sum(axis=1) * x)
        return -x + 0.5 * y + CELL.parameters["bias"] + inflow

    for _ in range(steps):
        first = slope(x)
        x = x + dt * (first if method == "euler" else (first + slope(x + dt * first)) / 2)
    return x


@pytest.mark.parametrize("method", ["euler", "heun"])
@pytest.mark.parametrize("coupling", [SATURATED, DIFFUSIVE], ids=["a feature", "a variable"])
@pytest.mark.parametrize("make", [lattice_with_a_flaw, lambda: tp.lattice(*SHAPE, periodic=True)])
def test_steps_in_place_on_a_lattice_equal_numpy(make, coupling, method, slides, chosen, monkeypatch):
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 3)
    graph = make()
    network = gd.Network(CELL, gd.Fixed(graph, coupling))
    run = gd.simulate(network, 8.7, dt=0.1, method=method, x0=START, samples=1)
    stored = Features.APART if coupling is DIFFUSIVE else Features.AHEAD
    assert chosen[0].features is (Features.AFRESH if slides and coupling is SATURATED else stored)
    np.testing.assert_allclose(run.states[0, :, 0], by_numpy(graph, coupling, method, 0.1, 87), atol=1e-13)


@pytest.mark.parametrize("stepping", [{"dt": 0.1}, {"rtol": 1e-3}], ids=["rk4", "dopri5"])
def test_fusion_beside_other_layers_changes_no_bit(stepping, chosen, monkeypatch):
    ring = tp.ring(len(START))
    layers = gd.Blinking(ring, SATURATED, p=0.5, tau=1), gd.Fixed(lattice_with_a_flaw(), SATURATED)
    network = gd.Network(CELL, *layers, gd.Fixed(ring, DIFFUSIVE))
    gathered = gd.simulate(network, 2.05, x0=START, samples=4, seed=1, **stepping)
    assert chosen[0].position == 1 and chosen[0].needs_two_states
    monkeypatch.setattr(batch, "choose_fusion", lambda *args: None)
    apart = gd.simulate(network, 2.05, x0=START, samples=4, seed=1, **stepping)
    assert gathered.states.tobytes() == apart.states.tobytes()


def cube():
    path = tp.path(34).adjacency()
    return tp.as_topology(scipy.sparse.kronsum(tp.lattice(12, 90).adjacency(), path).tocsr())


@gd.coupling
def pressed(source, target, *, weight=0.3):
    return {"x": weight * (np.maximum(source.y, source.level) - source.x)}


@gd.model
def rotor(x, y, *, level=0.0):
    return -y - x**3, x


def template(size, boundary):
    weights = np.random.default_rng(size).normal(size=(size, size)) / size**2
    image = np.random.default_rng(0).uniform(-1, 1, (160, 213))
    return gd.cnn.network(gd.cnn.Template(weights, weights), image, boundary)


LATTICES = {
    "three rows at once, dopri5": (lambda: template(3, "zero-flux"), {"rtol": 1e-4}),
    "5x5, periodic, Euler": (lambda: template(5, "periodic"), {"method": "euler", "dt": 0.01}),
    "a cube, ssprk3": (
        lambda: gd.Network(gd.models.cnn_cell(), gd.Fixed(cube(), SATURATED)),
        {"method": "ssprk3", "dt": 0.03},
    ),
    "a feature with data, and a variable": (
        lambda: gd.Network(rotor(level=START), gd.Fixed(tp.lattice(*SHAPE), pressed())),
        {"method": "euler", "dt": 0.01},
    ),
}


@pytest.mark.parametrize("name", LATTICES)
def test_sliding_along_a_lattice_changes_no_bit(name, chosen, monkeypatch):
    monkeypatch.setattr(fusion, "_slides", lambda *args: True)
    make, stepping = LATTICES[name]
    network, options = make(), {"t_end": 1.58, "samples": 4, "seed": 1, **stepping}
    gathered = gd.simulate(network, **options)
    assert chosen[0].features is Features.AFRESH
    monkeypatch.setattr(batch, "choose_fusion", lambda *args: None)
    assert gathered.states.tobytes() == gd.simulate(network, **options).states.tobytes()


def test_a_stencil_reads_only_memory_that_was_allocated(slides, monkeypatch):
    bound, rhs_class = [], batch.RightHandSide
    monkeypatch.setattr(batch, "RightHandSide", lambda *args: bound.append(rhs_class(*args)) or bound[-1])
    network = gd.Network(CELL, gd.Fixed(tp.lattice(*SHAPE), SATURATED))
    gd.simulate(network, 0.2, dt=0.1, method="euler", samples=1)
    (field,), farthest = bound, 64 * math.ceil(SHAPE[1] / 8)  # bytes in a row, as whole vectors
    for buffer in field.loaded, field.memory.row(), field.memory.states():
        (begin, end), (first, last) = map(np.lib.array_utils.byte_bounds, (buffer.base, buffer))
        assert first - begin >= farthest <= end - last
        ends = np.concatenate(
            [buffer.base[: first - begin][-farthest:], buffer.base[last - begin :][:farthest]]
        )
        assert not ends.any()


def test_leftovers_between_variables_are_not_taken_for_a_blow_up():
    @gd.coupling(start={"k": 1.0})
    def fading(source, target, k):
        return {"x": 0.0, "k": -k}

    network = gd.Network(CELL, gd.Fixed(tp.path(1004), fading), nodes=range(len(START)))
    run = gd.simulate(network, 0.25, dt=0.125, method="euler", x0=START, samples=4)
    assert (run["k"].iloc[-1] == 0.875**2).all()


def test_grids_of_a_middling_size_share_a_kernel_whatever_their_width(chosen):
    for width in (201, 202, 205):
        network = gd.Network(gd.models.cnn_cell(), gd.Fixed(tp.lattice(200, width), SATURATED))
        gd.simulate(network, 0.1, dt=0.1, method="euler", samples=1)
    assert len({each.kernel for each in chosen}) == 1


def test_a_large_network_of_mostly_lone_nodes():
    graph = tp.Topology(len(START), [0, 1], [1, 2])
    run = gd.simulate(
        gd.Network(CELL, gd.Fixed(graph, SATURATED)), 0.3, dt=0.1, method="euler", x0=START, samples=1
    )
    np.testing.assert_allclose(run.states[0, :, 0], by_numpy(graph, SATURATED, "euler", 0.1, 3), atol=1e-14)


@settings(max_examples=25)
@given(st.integers(1, 40), st.floats(0, 1), st.booleans(), st.booleans(), st.integers(0, 99))
def test_an_ensemble_takes_euler_steps_of_its_matrix(size, density, directed, weighted, seed):
    rng = np.random.default_rng(seed)
    matrix = (rng.random((size, size)) < density) * (rng.normal(size=(size, size)) if weighted else 1.0)
    matrix = matrix if directed else np.triu(matrix) + np.triu(matrix, 1).T
    graph, start, node = tp.as_topology(matrix), rng.normal(size=size), gd.model(lambda x: -x)

    def build(strength):
        return gd.Network(node, gd.Fixed(graph, gd.couplings.linear("x", strength=strength)))

    options = {"t_end": 0.43, "dt": 0.01, "method": "euler", "samples": 1, "x0": start, "workers": 1}
    table = gd.sweep(build, {"strength": np.linspace(-1, 1, 9)}, **options)
    for strength, run in zip(table["strength"], table["run"], strict=True):
        step = 0.99 * np.eye(size) + 0.01 * strength * matrix.T
        expected = np.linalg.matrix_power(step, 43) @ start
        np.testing.assert_allclose(run.states[0, :, 0], expected, atol=1e-12 * np.abs(expected).max())


def test_batches_that_share_a_model_and_batches_that_do_not_replay_alike(chosen):
    def build(feedback):
        return gd.Network(gd.models.cnn_cell(feedback=feedback), gd.Fixed(tp.ring(9), SATURATED))

    options = {"t_end": 1, "dt": 0.1, "samples": 3}
    table = gd.sweep(build, {"feedback": [0.5, 1, 2]}, trials=12, workers=1, seed=1, **options)
    assert {bool(each.shared) for each in chosen if each} == {True, False}
    for run in table["run"]:
        assert run.states.tobytes() == gd.simulate(run.network, seed=run.seed, **options).states.tobytes()
