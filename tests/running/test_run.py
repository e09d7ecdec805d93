"""The views of a Run, and pickling."""

import pickle

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp


@pytest.fixture
def run():
    return gd.simulate(gd.Network(gd.models.lorenz, nodes=["b", "a"]), 1, samples=5, seed=1)


def test_every_view_shows_the_same_number_under_the_same_names(run):
    assert run.states.shape == (5, 2, 3)
    assert run["z"].loc[0.75, "a"] == run.states[3, 1, 2]
    assert run.to_frame().set_index(["t", "node"]).loc[(0.75, "a"), "z"] == run.states[3, 1, 2]
    assert run.final.loc["a", "y"] == run.states[-1, 1, 1]


def test_xarray_view(run):
    pytest.importorskip("xarray")
    assert run.to_xarray().sel(t=0.75, node="a", variable="z") == run.states[3, 1, 2]


def test_changing_a_table_or_running_again_leaves_the_run_alone(run):
    before = run.states.copy()
    for table in (run["x"], run.final, run.x0, run.to_frame()):
        table.iloc[:, -1] = 0.0
    gd.simulate(run.network, 1, samples=5, seed=2)
    np.testing.assert_array_equal(run.states, before)


def test_unknown_variables_and_layers_are_refused(run):
    with pytest.raises(gd.InputError, match="'v' is not a variable"):
        run["v"]
    with pytest.raises(gd.InputError, match="layer that switches"):
        run.active_edges(0)


def test_a_pickled_run_of_local_functions_continues_like_the_original():
    @gd.model(angles="theta")
    def phase(theta, *, omega=0.0):
        return omega

    @gd.coupling
    def pull(source, target, *, strength=1.0, lag=0.0):
        return {"theta": strength * np.sin(source.theta - target.theta - lag)}

    layer = gd.Blinking(tp.complete(3), pull(lag=0.1), p=0.5, tau=0.1)
    run = gd.simulate(gd.Network(phase(omega={0: 1, 1: 2, 2: 3}), layer), 1, seed=1)
    copy = pickle.loads(pickle.dumps(run))
    rebuilt = gd.Network(copy.network.node, *copy.network.layers)
    expected = gd.simulate(run.network, 2, x0=run).states
    for network in (copy.network, rebuilt):
        np.testing.assert_array_equal(gd.simulate(network, 2, x0=copy).states, expected)
    assert copy.active_edges(0).equals(run.active_edges(0))


@pytest.mark.parametrize(
    "part", [gd.models.chua(alpha=9), gd.couplings.resistor("v1", resistance=5)], ids=repr
)
def test_built_ins_keep_their_values_through_pickle(part):
    copy = pickle.loads(pickle.dumps(part))
    assert (copy.name, copy.parameters) == (part.name, part.parameters)
