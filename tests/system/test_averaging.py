"""The limit of fast switching."""

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp

STILL, DIFFUSIVE = gd.model(lambda x: 0), gd.couplings.diffusive("x")


def feeding(parameter, p=0.2):
    push = gd.coupling(lambda source, target: {parameter: 5})
    return gd.Blinking(tp.path(2), push, p=p, tau=1e-3)


def test_each_layer_gets_its_mean_weight():
    ring = tp.ring(12)
    rest = tp.complement(ring)
    network = gd.Network(STILL, gd.Fixed(ring, DIFFUSIVE), gd.Blinking(rest, DIFFUSIVE, p=0.25, tau=1))
    averaged, x = network.averaged(), np.arange(12.0) ** 2
    assert all(isinstance(layer, gd.Fixed) for layer in averaged.layers)
    np.testing.assert_allclose(averaged.rhs(0, x), -(ring.laplacian() + 0.25 * rest.laplacian()) @ x)


def test_faster_switching_comes_nearer_to_the_average_as_the_root_of_tau():
    def gap(tau):
        network = gd.Network(STILL, gd.Blinking(tp.ring(200), DIFFUSIVE, p=0.5, tau=tau))
        blinking, mean = (gd.simulate(each, 1, seed=1).states for each in (network, network.averaged()))
        return np.std(blinking - mean)

    assert gap(1e-2) / gap(1e-4) == pytest.approx(10, rel=0.25)


def test_fast_input_into_a_nonlinearity_rests_at_the_mean_response_so_averaging_refuses():
    network = gd.Network(gd.model(lambda x, *, u=0.0: -x + np.tanh(u)), feeding("u"))
    rest = gd.simulate(network, 60, transient=10, seed=1).states.mean()
    assert rest == pytest.approx(0.2 * np.tanh(5), abs=0.01)
    with pytest.raises(gd.InputError, match=r"'u'.*not affine"):
        network.averaged()


@pytest.mark.parametrize(
    "slope",
    [
        lambda x, *, u=0.0, v=0.0: u * v,
        lambda x, *, u=0.0, v=0.0: u**2,
        lambda x, *, u=0.0, v=0.0: np.clip(u, -1, 1),
        lambda x, *, u=0.0, v=0.0: np.where(u > 0, u, 0),
        lambda x, *, u=1.0, v=0.0: x / u,
    ],
    ids=["product", "square", "clip", "branch", "quotient"],
)
def test_inputs_that_are_not_jointly_affine_are_refused(slope):
    with pytest.raises(gd.InputError, match="not affine"):
        gd.Network(gd.model(slope), feeding("u"), feeding("v")).averaged()


def test_affine_blinking_input_is_averaged_beside_a_nonlinear_fixed_one():
    model = gd.model(lambda x, *, u=0.0, v=0.0: np.where(x > 0, u * x, 0) * np.tanh(v))
    network = gd.Network(model, feeding("u"), feeding("v", p=0.1).averaged())
    np.testing.assert_allclose(network.averaged().rhs(0, [3, -1]), [3 * np.tanh(0.5), 0])
