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
