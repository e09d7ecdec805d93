"""Variables that are tiny, or become so, under default tolerances."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import graphdyn as gd
import topologies as tp
from graphdyn._engine.runtime import control as c
from graphdyn._running.ensemble import Ensemble
from graphdyn._running.launch import Launch
from graphdyn._running.options import DEFAULTS, make_job

METHODS = ["dopri5", "ssprk3", "bdf", "radau"]
BIRTHS = 1 / 25550


def in_logs(slopes, start, times):
    """Integrate positive variables by their logarithms."""
    tight = {"method": "DOP853", "rtol": 1e-12, "atol": 1e-12, "t_eval": times}
    growth = lambda t, u: np.ravel(slopes(t, np.exp(u))) / np.exp(u)  # noqa: E731
    with np.errstate(all="ignore"):
        return np.exp(solve_ivp(growth, (0, times[-1]), np.log(start), **tight).y.T)


def steps_tried(system, **options):
    network = system if isinstance(system, gd.Network) else gd.Network(system)
    batch = Launch(
        [Ensemble.of_one(make_job(network, DEFAULTS | options | {"samples": 1}), 1)], 1, 1, 2
    ).batch
    while batch.advance():
        pass
    assert batch.settings[0, c.STATUS] == c.FINISHED and batch.settings[0, c.MARK] == 0
    return batch.settings[0, c.ATTEMPTS]


@gd.model
def sir(S, I, *, beta=0.005, imported=0.0):  # noqa: E741
    return BIRTHS * (100 - S) - beta * S * I, (beta * S - 0.1 - BIRTHS) * I + imported


@gd.model
def predation(x, y):
    return 4 / 3 * x * (1 - y), y * (x - 0.5)


@pytest.mark.parametrize("method", METHODS)
def test_an_epidemic_comes_back_on_time(method):
    run = gd.simulate(sir, 12_000, x0=[99, 1], transient=11_000, method=method)
    infected = run["I"][0]
    assert (infected.idxmax(), infected.max()) == (
        pytest.approx(11_529, abs=2),
        pytest.approx(4.525, abs=0.01),
    )


@pytest.mark.parametrize("method", METHODS)
def test_prey_is_followed_through_its_dip(method):
    final = gd.simulate(predation, 350, x0=[30, 30], method=method).final.loc[0]
    np.testing.assert_allclose(final, [1.40e-43, 1.998e-5], rtol=0.03)


def test_exposed_and_infected_dip_together():
    @gd.model
    def seir(S, E, I):  # noqa: E741
        return BIRTHS * (1 - S) - 0.5 * S * I, 0.5 * S * I - 0.2 * E, 0.2 * E - 0.1 * I

    run = gd.simulate(seir, 14_000, x0=[0.99, 0, 0.01], samples=15)
    exact = in_logs(lambda t, x: seir.function(*x), [0.99, 1e-14, 0.01], run.t)
    assert exact.min() < 1e-30
    np.testing.assert_allclose(run.states[1:, 0], exact[1:], rtol=5e-3)


def test_one_town_dips_while_another_rests():
    endemic = 0.1 + BIRTHS
    starts = [[endemic / 0.005, BIRTHS * (100 - endemic / 0.005) / endemic], [99, 1]]
    one_way = gd.Fixed(tp.Topology(2, [1], [0], directed=True), gd.couplings.linear("I", strength=1e-9))
    run = gd.simulate(gd.Network(sir, one_way), 12_000, x0=starts, transient=11_000)
    assert run["I"][1].idxmax() == pytest.approx(11_529, abs=2)


def test_species_on_a_graph_take_turns():
    rivals = tp.Topology(3, [0, 1, 2, 1, 2, 0], [1, 2, 0, 0, 1, 2], [0.8] * 3 + [1.6] * 3, directed=True)
    compete = gd.coupling(lambda source, target: {"x": -source.x * target.x})
    run = gd.simulate(
        gd.Network(gd.model(lambda x: x * (1 - x)), gd.Fixed(rivals, compete)), 2000, x0=[0.5, 0.3, 0.1]
    )
    matrix = np.array([[1, 1.6, 0.8], [0.8, 1, 1.6], [1.6, 0.8, 1]])
    exact = in_logs(lambda t, x: x * (1 - matrix @ x), [0.5, 0.3, 0.1], run.t)
    assert exact.min() < 1e-40
    np.testing.assert_allclose(run["x"], exact, rtol=0.01)


def test_an_oscillation_comes_back_after_a_slow_passage():
    @gd.model
    def passage(x, y, *, t):
        growth = t / 200 - 1 - x**2 - y**2
        return growth * x - y, growth * y + x

    run = gd.simulate(passage, 420, x0=[0.01, 0], samples=22)
    exact = in_logs(lambda t, r: r * (t / 200 - 1 - r**2), [0.01], run.t)
    np.testing.assert_allclose(np.hypot(run["x"], run["y"]), exact, rtol=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("unit", [1e-10, 1e-25])
def test_one_variable_in_tiny_units_is_followed(method, unit):
    lagging = gd.model(lambda v, q: (-0.01 * v, -50 * q + unit * v))
    run = gd.simulate(lagging, 100, x0=[1, 0], method=method)
    exact = unit * (np.exp(-0.01 * run.t) - np.exp(-50 * run.t)) / 49.99
    np.testing.assert_allclose(run["q"][0], exact, rtol=1e-4)


@pytest.mark.parametrize("method", ["dopri5", "bdf", "radau"])
@pytest.mark.parametrize("size", [1.0, 1e-12, 1e-60])
def test_a_state_in_tiny_units_keeps_its_relative_accuracy(size, method):
    run = gd.simulate(gd.model(lambda x, v: (v, -x)), 20, x0=[size, 0], method=method)
    np.testing.assert_allclose(run["x"][0] / size, np.cos(run.t), atol=2e-4)


def test_a_tiny_seed_grows_on_time_beside_a_full_node():
    run = gd.simulate(gd.Network(gd.model(lambda x: x * (1 - x)), nodes=[0, 1]), 60, x0=[1e-14, 1])
    np.testing.assert_allclose(run["x"][0], 1 / (1 + 1e14 * np.exp(-run.t)), atol=1e-4)


@pytest.mark.parametrize("method", METHODS)
def test_a_jump_is_crossed_from_a_tiny_state(method):
    kicked = gd.model(lambda x, clock: (np.where(clock > 5, 1, 0), 1))
    assert gd.simulate(kicked, 6, x0=[1e-30, 0], method=method).final.loc[0, "x"] == pytest.approx(
        1, abs=1e-5
    )


def test_each_variable_may_have_its_own_atol():
    decay = gd.model(lambda x, y: (-x, -1e-3 * y))
    run = gd.simulate(decay, 60, x0=[1, 1], atol={"x": 1e-40})
    np.testing.assert_allclose(run["x"][0], np.exp(-run.t), rtol=1e-4)
    assert gd.simulate(decay, 60, x0=[1, 1], **run.options).final.equals(run.final)
    with pytest.raises(gd.InputError, match="a key of atol"):
        gd.simulate(decay, 1, atol={"z": 1})


def test_a_front_is_not_followed_far_ahead():
    spreading = gd.Network(
        gd.model(lambda x: x * (1 - x)), gd.Fixed(tp.path(300), gd.couplings.diffusive("x"))
    )
    options = {"t_end": 100, "x0": np.arange(300) == 0}
    assert steps_tried(spreading, **options) < 3 * steps_tried(spreading, **options, atol={"x": 1e-9})


def rounding_alone():
    twice = gd.model(lambda x, v, e: (v, -x, (x / 3 + v) * 3 - (x + 3 * v) - e))
    return twice, {"t_end": 100, "x0": [1, 0, 0]}


@pytest.mark.parametrize(
    ("system", "options"),
    [
        (gd.model(lambda x: -x), {"t_end": 3000, "x0": [1]}),
        (gd.model(lambda x: -x - x**3), {"t_end": 3000, "x0": [1]}),
        (gd.model(lambda x, v: (v, -np.sin(x) - v)), {"t_end": 3000, "x0": [1, 0]}),
        (gd.models.lorenz(), {"t_end": 100, "x0": [1, 0, 0]}),
        (gd.models.stuart_landau(mu=-1), {"t_end": 3000, "x0": [1, 0]}),
        rounding_alone(),
    ],
)
def test_decay_and_rounding_cost_few_more_steps_than_under_a_plain_atol(system, options):
    plain = dict.fromkeys(system.variables, 1e-9)
    assert steps_tried(system, **options) < 1.5 * steps_tried(system, **options, atol=plain)


def test_a_node_that_its_neighbours_hold_at_zero_costs_about_as_much_as_a_busy_one():
    chain = gd.Fixed(tp.path(3), gd.couplings.diffusive("x", strength=0.3))
    options = {"t_end": 200, "x0": [[5, 5, 9], [0.1, 0, 0], [-5, -5, 9]]}
    resting, busy = (gd.Network(gd.models.lorenz(rho=rho), chain) for rho in ([10, 0.5, 10], 28))
    assert steps_tried(resting, **options) < 1.5 * steps_tried(busy, **options)


def test_a_sweep_follows_dips_and_rounding_as_a_single_run_does():
    @gd.model
    def both(x, y, e, *, rate=1.0):
        return rate * x * (1 - y), y * (x - 0.5), (x / 3 + y) * 3 - (x + 3 * y) - e

    options = {"t_end": 100, "x0": {"x": 30, "y": [30, 1, 5], "e": 0}, "samples": 3}
    networks = [gd.Network(both(rate=rate), nodes=range(3)) for rate in np.linspace(0.5, 2, 11)]
    for row in gd.sweep(lambda k: networks[k], {"k": range(11)}, **options).itertuples():
        assert np.array_equal(row.run.states, gd.simulate(networks[row.k], **options).states)


def test_chattering_is_named():
    with pytest.warns(UserWarning, match="chatters"):
        gd.simulate(gd.model(lambda x: -np.sign(x)), 1.05, x0=[1])


def test_a_coupling_that_cannot_be_split_is_refused_on_a_huge_complete_graph():
    bent = gd.coupling(lambda source, target: {"theta": np.tanh(source.theta - target.theta)})
    with pytest.raises(gd.InputError, match="no sum of terms"):
        gd.simulate(gd.Network(gd.models.kuramoto(), gd.Fixed(tp.complete(10**5), bent)), 1, samples=1)


def test_a_dip_is_followed_beside_a_term_that_happens_to_be_zero_and_beside_another_model():
    leaky = gd.model(lambda x, y, *, leak=0.0: (4 / 3 * x * (1 - y) + leak * y, y * (x - 0.5)))
    mixed = gd.Network({0: predation, 1: gd.model(lambda x: 1 - x)})
    for system in (leaky, mixed):
        final = gd.simulate(system, 350, x0={"x": 30, "y": 30}).final.loc[0]
        np.testing.assert_allclose(final, [1.40e-43, 1.998e-5], rtol=0.03)


@pytest.mark.parametrize("method", ["dopri5", "bdf"])
def test_a_node_far_below_another_is_followed(method):
    weak = gd.Fixed(tp.path(2), gd.couplings.diffusive("x", strength=1e-12))
    run = gd.simulate(
        gd.Network(gd.model(lambda x: x * (1 - x)), weak), np.log(1e12), x0=[1, 0], method=method
    )
    assert run.final.loc[1, "x"] == pytest.approx(0.5, abs=2e-3)
    linear = gd.Network(gd.model(lambda x, *, r: r * x)(r=[-0.01, 1]), nodes=[0, 1])
    run = gd.simulate(linear, 46, x0=[1, 1e-20], method=method)
    assert run.final.loc[1, "x"] == pytest.approx(1e-20 * np.exp(46), rel=2e-3)


def test_a_decay_that_ends_in_a_finite_time_stays_there():
    run = gd.simulate(gd.model(lambda x: -np.sign(x) * np.abs(x) ** 0.8), 20, x0=[1])
    np.testing.assert_allclose(run["x"][0], np.maximum(1 - run.t / 5, 0) ** 5, atol=1e-5)


def test_threshold_synapses_and_each_nodes_own_kinks_cost_no_step_for_each():
    synapse = gd.coupling(lambda source, target: {"v": 0.05 * np.heaviside(source.v, 0.5) * (2 - target.v)})
    plain = gd.coupling(lambda source, target: {"v": 0.05 * (source.v > 0) * (2 - target.v)})
    one, other = (gd.Network(gd.models.fitzhugh_nagumo(), gd.Fixed(tp.ring(50), x)) for x in (synapse, plain))
    assert steps_tried(one, t_end=100) < 1.5 * steps_tried(other, t_end=100)
    rectified = gd.model(lambda x, *, t, w: np.maximum(np.sin(w * t), 0) - x)(w=np.linspace(1, 2, 2000))
    assert steps_tried(gd.Network(rectified, nodes=range(2000)), t_end=30) < 5000
