"""Brief things that a long step would pass over: conditions on the time, gates and grazing crossings."""

import math

import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import expit

import graphdyn as gd
import topologies as tp

METHODS = ["dopri5", "ssprk3", "bdf", "radau"]
SPIKE = np.arange(100_001) / 10, np.arange(100_001) == 5003

# Each with its integral from 0 to 10,000.
PULSES = {
    "window": (lambda t: np.where((t >= 50) & (t < 51), 1, 0), 1),
    "steps": (lambda t: np.heaviside(t - 4000, 1) - np.heaviside(t - 4000.25, 1), 0.25),
    "distance": (lambda t: np.abs(t - 777) < 0.01, 0.02),
    "train": (lambda t: t % 1000 < 0.1, 1),
    "crests": (lambda t: np.sin(t * np.pi / 1000) > 0.999999, 1e4 * math.acos(0.999999) / np.pi),
    "hat": (lambda t: np.maximum(0, 1 - 10 * np.abs(t - 5002)), 0.1),
    "bell": (lambda t: np.exp(-(((t - 5002.3) / 0.02) ** 2)), 0.02 * np.pi**0.5),
    "sigmoids": (lambda t: expit(200 * (t - 6001)) - expit(200 * (t - 6001.3)), 0.3),
    "sech": (lambda t: 1 / np.cosh(100 * (t - 3002.2)) ** 2, 0.02),
    "table": (lambda t: np.interp(t, *SPIKE), 0.1),
}


@pytest.mark.parametrize("name", PULSES)
@pytest.mark.parametrize("method", ["dopri5", "bdf"])
def test_a_brief_pulse_has_its_full_effect(name, method):
    pulse, area = PULSES[name]
    by_time, by_clock = gd.model(lambda x, *, t: pulse(t)), gd.model(lambda x, clock: (pulse(clock), 1))
    for model in (by_time, by_clock):
        run = gd.simulate(model, 10_000, x0=[1, 0][: len(model.variables)], method=method, samples=1)
        assert run.final.loc[0, "x"] - 1 == pytest.approx(area, rel=5e-3)


@pytest.mark.parametrize(
    "options", [{"method": x} for x in METHODS] + [{"dt": 7.3}, {"dt": 7.3, "method": "euler"}]
)
def test_each_node_has_its_own_pulse_exactly(options):
    onsets = np.random.default_rng(1).uniform(0, 9990, 40)
    pulsed = gd.model(lambda x, *, t, onset=0.0: np.where((t >= onset) & (t < onset + 1), 1, 0))
    run = gd.simulate(gd.Network(pulsed(onset=onsets), nodes=range(40)), 10_000, x0=np.zeros(40), **options)
    np.testing.assert_allclose(run.final["x"], 1, rtol=1e-9)


@pytest.mark.parametrize("method", ["euler", "heun", "rk4", "dopri5"])
@pytest.mark.parametrize("condition", [lambda t: t >= 1, lambda t: t > 1, lambda t: np.floor(t)])
def test_a_fixed_step_sees_one_side_of_a_switch(method, condition):
    run = gd.simulate(gd.model(lambda x, *, t: condition(t)), 2, x0=[0], dt=0.1, samples=3, method=method)
    np.testing.assert_allclose(run["x"][0], [0, 0, 1], atol=1e-14)


def test_a_square_wave_keeps_the_order_of_a_fixed_step_and_can_be_continued():
    driven = gd.model(lambda x, *, t: np.sign(np.sin(t + 0.3)) - x)
    exact = 0.0
    for k, length in enumerate(np.diff([0, np.pi - 0.3, 2 * np.pi - 0.3, 8])):
        exact = (-1) ** k + (exact - (-1) ** k) * np.exp(-length)
    whole = gd.simulate(driven, 8, x0=[0], dt=0.01)
    assert whole.final.loc[0, "x"] == pytest.approx(exact, abs=1e-9)
    assert gd.simulate(driven, 8, x0=gd.simulate(driven, 4, x0=[0], dt=0.01), dt=0.01).final.equals(
        whole.final
    )


@pytest.mark.parametrize("options", [{}, {"dt": 0.07}])
def test_rows_of_a_sweep_have_their_own_switches_and_gates(options):
    @gd.model
    def gated(x, theta, *, t, period=1.0):
        return np.where(t % period < 0.3, 1, -x) + (np.cos(theta) > 0.99), period

    over, options = {"period": np.linspace(0.5, 3, 11)}, options | {"t_end": 20, "x0": [0, 1]}
    for row in gd.sweep(gated, over, **options).itertuples():
        assert np.array_equal(row.run.states, gd.simulate(gated(period=row.period), **options).states)


GATES = {
    "half": lambda theta: np.where(np.cos(theta) > 0.5, 1, 0),
    "narrow": lambda theta: np.cos(theta) > 0.9999,
    "wrapped": lambda theta: theta % (2 * np.pi) < 0.05,
    "rectified": lambda theta: np.maximum(np.cos(theta) - 0.99, 0),
    "power": lambda theta: ((1 + np.cos(theta)) / 2) ** 500,
    "von Mises": lambda theta: np.exp(300 * (np.cos(theta) - 1)),
}


def per_turn(gate):
    edges = [0, 0.05, *(sign * math.acos(x) for x in (0.5, 0.99, 0.9999) for sign in (-1, 1))]
    return quad(lambda theta: float(gate(theta)), -np.pi, np.pi, points=edges)[0]


@pytest.mark.parametrize("name", GATES)
@pytest.mark.parametrize(("method", "turns"), [("dopri5", 159), ("ssprk3", 20), ("radau", 3)])
def test_a_gate_on_a_turning_phase_opens_on_every_turn(name, method, turns):
    gated = gd.model(lambda theta, q: (1, GATES[name](theta)), angles=["theta"])
    run = gd.simulate(gated, 2 * np.pi * turns, x0=[-np.pi, 0], method=method)
    assert run.final.loc[0, "q"] == pytest.approx(turns * per_turn(GATES[name]), rel=2e-3)


@pytest.mark.parametrize("way", ["source", "both ends", "delayed", "fed"])
def test_a_gate_in_a_coupling_opens_on_every_turn(way):
    gate = GATES["narrow"]

    @gd.model
    def rotor(theta, q, *, omega=0.0, drive=0.0):
        return omega, np.where(drive > 0.9999, 1, 0) if way == "fed" else 0

    def link(source, target):
        if way == "fed":
            return {"drive": np.cos(source.theta)}
        return {"q": gate(source.theta - target.theta if way == "both ends" else source.theta)}

    layer = gd.Fixed(
        tp.Topology(2, [0], [1], directed=True), gd.coupling(link), delay=2 if way == "delayed" else None
    )
    network = gd.Network(rotor(omega=[1, 0]), layer)
    run = gd.simulate(network, 100 * np.pi, x0={"theta": [-np.pi, 0], "q": 0})
    assert run.final.loc[1, "q"] == pytest.approx(50 * per_turn(gate), rel=2e-3)


def test_brief_pulses_lock_two_oscillators():
    pulse = gd.coupling(
        lambda source, target: {"theta": -np.sin(target.theta) * ((1 + np.cos(source.theta)) / 2) ** 50}
    )
    pair = gd.Network(
        gd.models.kuramoto(omega=[1, 1.03]), gd.Fixed(tp.Topology(2, [0], [1], directed=True), pulse)
    )
    assert np.abs(np.diff(gd.simulate(pair, 2000, x0=[0, 0])["theta"])).max() < 1


@pytest.mark.parametrize("method", ["dopri5", "ssprk3"])
def test_every_grazing_crossing_is_found(method):
    spring = gd.model(lambda x, v: (v - 3, 3 - x))
    grazing = gd.Event(lambda x: x - 3.999, direction=1)
    run = gd.simulate(spring, 1000 if method == "dopri5" else 100, x0=[3, 4], events=grazing, method=method)
    assert len(run.events) == (159 if method == "dopri5" else 16)


@pytest.mark.parametrize("method", ["rk4", "dopri5"])
def test_a_fixed_step_finds_both_crossings_of_a_graze(method):
    spring, grazing = gd.model(lambda x, v: (v, -x)), gd.Event(lambda x: x - 0.9999)
    events = gd.simulate(spring, 100, x0=[0, 1], events=grazing, dt=0.1, method=method).events
    exact = np.pi / 2 + 2 * np.pi * np.arange(16)[:, None] + np.array([-1, 1]) * math.acos(0.9999)
    np.testing.assert_allclose(events["t"], exact.ravel(), atol=2e-3)


def test_a_grazed_threshold_in_the_equations_counts():
    above = gd.model(lambda x, v, q: (v, -x, x > 0.999))
    run = gd.simulate(above, 40 * np.pi, x0=[0, 1, 0])
    assert run.final.loc[0, "q"] == pytest.approx(40 * math.acos(0.999), rel=0.01)


def test_a_window_of_two_sigmoids_is_seen_in_an_input_and_beside_a_weak_leak():
    ramp = gd.model(lambda s, q, *, u=0.0: (1, expit(10 * (u - 50)) - expit(10 * (u - 52))))
    arc = gd.Fixed(tp.Topology(2, [0], [1], directed=True), gd.couplings.linear("s", to="u"))
    assert gd.simulate(gd.Network(ramp, arc), 1000, x0={"s": 0, "q": 0}).final.loc[1, "q"] == pytest.approx(
        2, rel=1e-4
    )

    def speed(x):
        return 1 - 1e-4 * x - 0.49 * (np.tanh(5 * (x - 50)) - np.tanh(5 * (x - 52)))

    arrival = quad(lambda x: 1 / speed(x), 0, 800, points=[49, 50, 51, 52, 53], limit=200)[0]
    assert gd.simulate(gd.model(speed), arrival, x0=[0]).final.loc[0, "x"] == pytest.approx(800, rel=1e-4)


@pytest.mark.parametrize("options", [{}, {"dt": 0.25}])
def test_each_edge_has_its_own_pulse_exactly(options):
    link = gd.coupling(lambda source, target, *, t, on: {"x": np.where((t > on) & (t < on + 0.1), 10, 0)})

    def build(first):
        return gd.Network(
            gd.model(lambda x: 0.0), gd.Fixed(tp.path(3), link(on={(0, 1): first, (1, 2): 71.0}))
        )

    for run in gd.sweep(build, {"first": [5.3, 33.0]}, trials=2, t_end=100, x0={"x": 0}, **options)["run"]:
        np.testing.assert_allclose(run.final["x"], [1, 2, 1], rtol=1e-9)


def test_an_implicit_method_follows_a_fast_start_at_a_late_switch():
    relay = gd.model(lambda x, *, t: 1e6 * (np.where(t > 3600, 1, 0) - x))
    assert gd.simulate(relay, 7200, x0=[0], method="bdf").final.loc[0, "x"] == pytest.approx(1)
