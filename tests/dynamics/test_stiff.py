import numpy as np
import pytest
from scipy.integrate import solve_ivp

import graphdyn as gd
import topologies as tp
from graphdyn._engine.evaluator import Evaluator
from graphdyn._engine.jacobian import jacobian


@gd.model(start={"x": (1, 2)})
def van_der_pol(x, y, *, mu=1000.0, force=0.0):
    return y, mu * (1 - x**2) * y - x + np.tanh(force)


ring = gd.Network(van_der_pol, gd.Fixed(tp.ring(5), gd.couplings.diffusive("x", strength=0.1, to="y")))


@pytest.mark.parametrize("method", ["bdf", "radau"])
def test_a_stiff_ring_matches_lsoda(method):
    run = gd.simulate(ring, 1000, samples=6, seed=1, method=method, rtol=1e-7)

    def slope(_, state):
        x, y = state.reshape(2, 5)
        return np.append(y, 1000 * (1 - x**2) * y - x + 0.1 * (np.roll(x, 1) + np.roll(x, -1) - 2 * x))

    expected = solve_ivp(slope, (0, 1000), run.states[0].T.ravel(), "LSODA", run.t, rtol=1e-10, atol=1e-12).y
    assert (expected[:5] < 0).any()  # the run holds a jump
    np.testing.assert_allclose(run["x"], expected[:5].T, atol=1e-3)


def test_the_jacobian_matches_differences():
    rng = np.random.default_rng(0)
    bent = gd.coupling(
        lambda a, b, *, gain, t: {"force": np.sin(gain * a.x * b.y + t) * a.mu, "x": a.y - b.x}
    )
    net = gd.Network(
        van_der_pol(mu=rng.random(6)),
        gd.Blinking(tp.erdos_renyi(6, 0.8, seed=1).scaled(2), bent(gain=rng.random((6, 6))), p=0.6, tau=1),
        gd.Fixed(tp.star(4).normalised(), gd.couplings.linear("y", to="force")),
    )
    evaluate, state = Evaluator(net._problem), rng.normal(size=(2, 6))
    nudges = 1e-6 * np.eye(12).reshape(12, 2, 6)
    differences = [(evaluate(0.3, state + h) - evaluate(0.3, state - h)).ravel() / 2e-6 for h in nudges]
    exact = jacobian(net._system, 0.3, state, evaluate.active_arcs())
    np.testing.assert_allclose(exact.toarray(), np.transpose(differences), atol=1e-7)


def test_implicit_methods_see_the_same_switching_and_replay(replays, tmp_path):
    net = gd.Network(van_der_pol(mu=2), gd.Blinking(tp.ring(5), gd.couplings.diffusive("x"), p=0.5, tau=0.25))
    explicit, implicit = (gd.simulate(net, 2, seed=1, rtol=1e-8, method=each) for each in (None, "radau"))
    np.testing.assert_allclose(implicit.states, explicit.states, atol=1e-5)
    replays(net, tmp_path, t_end=0.5, samples=20, method="bdf", rtol=1e-3)


def test_a_crawling_explicit_method_names_the_option():
    with pytest.warns(UserWarning, match="method='bdf'"):
        gd.simulate(ring, 1000, seed=1, samples=1)


@pytest.mark.parametrize("method", ["bdf", "radau"])
@pytest.mark.parametrize("model", [gd.model(lambda x: x**2), gd.model(lambda x: -np.sqrt(x) - 1)])
def test_implicit_methods_report_a_blow_up(method, model):
    with pytest.raises(gd.IntegrationError, match="diverged"):
        gd.simulate(model, 1, x0=[1], method=method)


def test_an_infinite_jacobian_is_no_blow_up():
    tank = gd.model(lambda x: 1 - np.sqrt(np.abs(x)))
    root = np.sqrt(gd.simulate(tank, 1, x0=[0], method="bdf").final["x"][0])
    assert -2 * (root + np.log(1 - root)) == pytest.approx(1, abs=1e-4)
