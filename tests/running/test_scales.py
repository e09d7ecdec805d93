import numpy as np
import pytest

import graphdyn as gd
import topologies as tp


@pytest.mark.parametrize("size", [1.0, 1e-6, 1e-12, 1e-60])
def test_a_state_in_tiny_units_keeps_its_relative_accuracy(size):
    run = gd.simulate(gd.model(lambda x, v: (v, -x)), 100, x0=[size, 0])
    np.testing.assert_allclose(run["x"][0] / size, np.cos(run.t), atol=2e-4)


def test_a_tiny_perturbation_grows_on_time():
    run = gd.simulate(gd.model(lambda x: x * (1 - x)), 60, x0=[1e-14])
    np.testing.assert_allclose(run["x"][0], 1 / (1 + 1e14 * np.exp(-run.t)), atol=1e-4)


def test_a_jump_is_crossed_from_a_tiny_state():
    kicked = gd.model(lambda x, *, t: np.where(t > 5, 1, 0))
    assert gd.simulate(kicked, 6, x0=[1e-30]).final.loc[0, "x"] == pytest.approx(1, abs=1e-5)


def test_chattering_is_named():
    with pytest.warns(UserWarning, match="chatters"):
        gd.simulate(gd.model(lambda x: -np.sign(x)), 1.05, x0=[1])


def test_a_coupling_that_cannot_be_split_is_refused_on_a_huge_complete_graph():
    bent = gd.coupling(lambda source, target: {"theta": np.tanh(source.theta - target.theta)})
    with pytest.raises(gd.InputError, match="no sum of terms"):
        gd.simulate(gd.Network(gd.models.kuramoto(), gd.Fixed(tp.complete(10**5), bent)), 1, samples=1)
