"""The order of each method and of its interpolant, and the accuracy of error control."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import graphdyn as gd
import topologies as tp

ORDERS = {"euler": 1, "heun": 2, "ssprk3": 3, "rk4": 4, "dopri5": 5}
INTERPOLANT_ORDERS = {"euler": 1, "heun": 2, "ssprk3": 2, "rk4": 3, "dopri5": 4}


def forced(x, y, *, t):
    return y, np.cos(2 * t) - np.sin(x) - x * y / 4


def reference(slopes, start, times):
    return solve_ivp(slopes, (0, times[-1]), start, "DOP853", times, rtol=3e-14, atol=1e-15).y.T


def error(t_end, **options):
    run = gd.simulate(gd.model(forced), t_end, x0=[1, 0.5], **options)
    return np.abs(run.states[:, 0] - reference(lambda t, s: forced(*s, t=t), [1, 0.5], run.t)).max()


def fitted_order(steps, errors):
    return np.polyfit(np.log(steps), np.log(errors), 1)[0]


@pytest.mark.parametrize("method", ORDERS)
def test_method_has_its_order(method):
    model, steps = gd.model(lambda x, *, t: x * np.cos(t)), 0.5 ** np.arange(4, 7)
    runs = [gd.simulate(model, 4, x0=[1], dt=dt, method=method, samples=9) for dt in steps]
    errors = [np.abs(run.states.ravel() - np.exp(np.sin(run.t))).max() for run in runs]
    assert fitted_order(steps, errors) == pytest.approx(ORDERS[method], abs=0.2)


@pytest.mark.parametrize("method", ORDERS)
def test_method_loses_no_order_on_a_nonlinear_system(method):
    # Only a lower bound: dopri5's leading error is so small here that rounding is reached before it rules.
    steps = 0.5 ** np.arange(4, 7)
    errors = [error(2, dt=dt, method=method, samples=3) for dt in steps]
    assert fitted_order(steps, errors) > ORDERS[method] - 0.2


@pytest.mark.parametrize("method", ORDERS)
def test_interpolant_has_its_order_within_one_step(method):
    steps = 0.5 ** np.arange(4, 7)
    errors = [error(dt, dt=dt, method=method, samples=8) for dt in steps]
    assert fitted_order(steps, errors) == pytest.approx(INTERPOLANT_ORDERS[method] + 1, abs=0.3)


@pytest.mark.parametrize("method", ["ssprk3", "dopri5"])
@pytest.mark.parametrize("rtol", [1e-4, 1e-7, 1e-10])
def test_error_follows_the_tolerance(method, rtol):
    assert error(5, method=method, rtol=rtol, atol=rtol / 1000) < 30 * rtol


@pytest.mark.parametrize("options", [{}, {"dt": 0.013}], ids=str)
def test_samples_never_move_a_step(options):
    few, many = (gd.simulate(gd.models.lorenz, 10, samples=n, seed=1, **options) for n in (1, 4321))
    assert few.final.equals(many.final)


def test_the_last_step_is_shortened_to_meet_the_end():
    decay = gd.models.cnn_cell(feedback=0)
    run = gd.simulate(decay, 1, dt=0.4, method="euler", x0=[1])
    assert run.final.iat[0, 0] == pytest.approx(0.6 * 0.6 * 0.8, rel=1e-14)


def test_coupled_chaotic_network_agrees_with_scipy():
    ring = tp.ring(5)
    network = gd.Network(gd.models.lorenz, gd.Fixed(ring, gd.couplings.diffusive("x", strength=2, to="y")))
    run, laplacian = gd.simulate(network, 2, rtol=1e-11, atol=1e-11, seed=1), ring.laplacian().toarray()

    def slopes(t, state):
        x, y, z = state.reshape(5, 3).T
        return np.column_stack(
            [10 * (y - x), x * (28 - z) - y - 2 * laplacian @ x, x * y - 8 / 3 * z]
        ).ravel()

    expected = reference(slopes, run.x0.to_numpy().ravel(), run.t)
    np.testing.assert_allclose(run.states.reshape(1001, 15), expected, rtol=0, atol=1e-6)


def test_resting_nodes_do_not_dilute_one_nodes_error():
    start = np.zeros(5000)
    start[0] = 1
    network = gd.Network(gd.models.cnn_cell(feedback=0), nodes=range(5000))
    run = gd.simulate(network, 5, x0=start, samples=11)
    np.testing.assert_allclose(run.states[:, 0, 0], np.exp(-run.t), rtol=2e-5)


def test_the_default_method_suits_the_step_and_the_switching():
    def method(tau, **options):
        layer = gd.Blinking(tp.ring(4), gd.couplings.diffusive("x"), p=0.5, tau=tau)
        return gd.simulate(gd.Network(gd.model(lambda x: 0), layer), 0.1, **options).options["method"]

    assert [method(1), method(1e-4), method(1, dt=0.1)] == ["dopri5", "ssprk3", "rk4"]


@pytest.mark.parametrize("method", ["euler", "heun", "ssprk3", "rk4", "dopri5"])
def test_samples_do_not_change_the_bits_of_fixed_steps(method):
    """Steps with no sample inside are taken in place, and several at a time."""
    net = gd.Network(gd.models.lorenz(), gd.Fixed(tp.ring(19), gd.couplings.diffusive("x")))
    ends = {
        gd.simulate(net, 1.003, dt=0.005, method=method, samples=samples, seed=1).states[-1].tobytes()
        for samples in (1, 2, 14, 1004)
    }
    assert len(ends) == 1


@pytest.mark.parametrize("nodes", [5, 11_000])
@pytest.mark.parametrize("method", ["euler", "rk4"])
def test_leaps_that_end_on_samples_and_switches_equal_single_steps(method, nodes):
    layer = gd.Blinking(tp.ring(nodes), gd.couplings.diffusive("x"), p=0.5, tau=0.048)
    net, options = gd.Network(gd.models.lorenz(), layer), {"dt": 0.003, "method": method, "seed": 1}
    every_step = gd.simulate(net, 0.288, samples=97, **options).states
    for gap in (8, 12, 16, 32, 96):
        sparse = gd.simulate(net, 0.288, samples=96 // gap + 1, **options).states
        np.testing.assert_array_equal(sparse, every_step[::gap])


@pytest.mark.parametrize("method", ["heun", "rk4"])
def test_a_million_short_steps_err_by_less_than_one_rounding_each(method):
    spring = gd.model(lambda x, v, rest: (v, -x, 0 * rest))
    run = gd.simulate(spring, 0.1, dt=1e-7, method=method, x0=[1, 0, 0.1], samples=8)
    assert np.abs(run.states[:, 0, :2].T - [np.cos(run.t), -np.sin(run.t)]).max() < 1e6 * 2**-54
    assert (run["rest"] == 0.1).all().all()
