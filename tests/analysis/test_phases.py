"""Phases give the right number of cycles, or say what they need."""

import re

import numpy as np
import pytest
from scipy.integrate import solve_ivp
from scipy.signal import find_peaks, hilbert
from scipy.special import expit

import graphdyn as gd
import topologies as tp
from graphdyn import metrics

PAIR = ("x", "y")
ROTOR = gd.models.stuart_landau()
diffusive = gd.couplings.diffusive


@gd.model(start={"v": (-70, -60), "m": (0.05, 0.06), "h": (0.5, 0.6), "n": (0.3, 0.35)})
def hodgkin_huxley(v, m, h, n, *, current=10.0):
    opening_m, opening_n = (u / (1 - np.exp(-u)) for u in ((v + 40) / 10, (v + 55) / 10))
    return (
        current - 120 * m**3 * h * (v - 50) - 36 * n**4 * (v + 77) - 0.3 * (v + 54.387),
        opening_m * (1 - m) - 4 * np.exp(-(v + 65) / 18) * m,
        0.07 * np.exp(-(v + 65) / 20) * (1 - h) - expit((v + 35) / 10) * h,
        0.1 * opening_n * (1 - n) - 0.125 * np.exp(-(v + 65) / 80) * n,
    )


def cycles(run, variable=None):
    phase = metrics.phase(run, variable).to_numpy()
    return (phase[-1] - phase[0]) / (2 * np.pi)


def as_advised(measure, system, t_end, **options):
    """Check that a run is refused, and measure it again with the samples that the error asks for."""
    with pytest.raises(gd.InputError, match="too few") as refusal:
        measure(gd.simulate(system, t_end, seed=1, **options))
    options["samples"] = int(re.search(r"samples=(\d+)", str(refusal.value))[1])
    return measure(gd.simulate(system, t_end, seed=1, **options))


@pytest.mark.parametrize("variable", ["x", PAIR])
@pytest.mark.parametrize("t_end", [2900, 5000, 5880, 6070, 20_000])
def test_undersampled_chaos(t_end, variable):
    turns = as_advised(lambda run: cycles(run, variable), gd.models.rossler(), t_end)
    assert 2 * np.pi * turns / t_end == pytest.approx([1.073], abs=0.004)


@pytest.mark.parametrize("variable", ["x", PAIR])
@pytest.mark.parametrize("turns_a_sample", [0.6, 0.97, 1, 1.002, 7.01, 61, 300.02])
def test_a_stroboscope_does_not_slow_a_cycle(turns_a_sample, variable):
    t_end = 2 * np.pi * turns_a_sample * 50
    turns = as_advised(lambda run: cycles(run, variable), ROTOR, t_end, samples=51, x0=[1, 0])
    assert turns == pytest.approx([50 * turns_a_sample], abs=0.1)


@pytest.mark.parametrize("t_end", [2500, 10_000, 14_700])
def test_spikes_between_samples(t_end):
    def spike(t, state):
        return state[0]

    spike.direction, start = 1, [-65, 0.05, 0.6, 0.32]
    exact = solve_ivp(lambda t, y: hodgkin_huxley.function(*y), (0, 80), start, rtol=1e-7, events=spike)
    period = np.diff(exact.t_events[0])[-1]
    assert as_advised(cycles, hodgkin_huxley, t_end) == pytest.approx([t_end / period], abs=1)


def test_samples_that_show_every_cycle_are_enough():
    for system, t_end in (hodgkin_huxley, 1200), (gd.models.fitzhugh_nagumo(), 5000):
        coarse, fine = (cycles(gd.simulate(system, t_end, samples=n, seed=1)) for n in (1001, 50_000))
        assert coarse == pytest.approx(fine, abs=0.3)
    run = gd.simulate(ROTOR, 3000, seed=1)  # just over two samples a turn
    assert cycles(run, PAIR) == pytest.approx([3000 / (2 * np.pi)], abs=0.1)
    assert metrics.order_parameter(gd.simulate(ROTOR, 5000, seed=1), PAIR).min() == pytest.approx(1)


def test_the_winding_of_an_undersampled_ring():
    ring = gd.Network(ROTOR, *(gd.Fixed(tp.ring(12), diffusive(name, strength=0.1)) for name in PAIR))
    angles = 2 * np.pi * np.arange(12) / 12
    x0 = {"x": np.cos(angles), "y": np.sin(angles)}
    assert as_advised(metrics.winding_number, ring, 5500, x0=x0) == 1
    assert metrics.winding_number(gd.simulate(ring, 5500, x0=x0), PAIR) == 1


WEAK = diffusive("x", strength=1e-5)
COIL = gd.coupling(lambda source, target, i: {"x": 1e-5 * i, "i": source.x - i})
KINDS = {
    "blinking": (gd.Network(ROTOR, gd.Blinking(tp.path(2), WEAK, p=0.5, tau=0.7)), {}),
    "delayed": (gd.Network(ROTOR, gd.Fixed(tp.path(2), WEAK, delay=2)), {}),
    "link state": (gd.Network(ROTOR, gd.Fixed(tp.path(2), COIL)), {}),
    "mixed": (gd.Network({"a": gd.models.kuramoto(), "b": ROTOR}), {}),
    "noisy": (ROTOR, {"noise": {"x": 0.003}, "dt": 0.02}),
    "stiff": (ROTOR, {"method": "radau", "rtol": 1e-3}),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_network_tells(kind):
    system, options = KINDS[kind]
    turns = as_advised(lambda run: cycles(run, "x"), system, 170, transient=40, samples=21, **options)
    assert turns == pytest.approx(130 / (2 * np.pi), abs=0.1)


def test_one_fast_node_among_slow_ones():
    net = gd.Network(ROTOR(omega={70: 63, ...: 1}), nodes=range(100))
    assert as_advised(cycles, net, 100)[70] == pytest.approx(6300 / (2 * np.pi), abs=0.2)


def test_files_parts_and_sweeps_tell_too(tmp_path):
    gd.simulate(ROTOR, 6400, seed=1).save(tmp_path / "run.npz")
    for run in gd.load(tmp_path / "run.npz"), [*gd.stream(ROTOR, 6400, seed=1)][2]:
        with pytest.raises(gd.InputError, match=r"samples=7\d\d1"):
            metrics.phase(run, PAIR)
    with pytest.warns(UserWarning, match="1 failed"):
        table = gd.sweep(ROTOR, {"t_end": [100, 6400]}, measure=lambda run: cycles(run)[0], seed=1)
    assert table["value"][0] == pytest.approx(100 / (2 * np.pi), abs=0.01) and "too few" in table["reason"][1]
    stopped = gd.simulate(ROTOR, 100, x0=[1, 0], stop=lambda run: metrics.phase(run, PAIR) > 19.95)
    assert stopped.t[-1] == pytest.approx(20)


@pytest.mark.parametrize(
    ("mu", "strength", "samples"),
    [(-0.02, 0.002, 10_001), (-0.02, 0.02, 1001), (-0.08, 0, 10_001), (0.3, 0.002, 10_001)],
)
def test_noisy_oscillators(mu, strength, samples):
    layers = (gd.Fixed(tp.complete(10), diffusive(name, strength=strength)) for name in PAIR)
    net = gd.Network(ROTOR(mu=mu, omega=2 * np.pi * 0.05), *layers)
    run = gd.simulate(net, 1000, samples=samples, dt=0.1, noise={"x": 0.02, "y": 0.02}, seed=1)
    x = run["x"].to_numpy()
    expected = abs(np.exp(1j * np.angle(hilbert(x - x.mean(axis=0), axis=0))).mean(axis=1)).mean()
    assert metrics.order_parameter(run).mean() == pytest.approx(expected, abs=0.015)
    for variable in "x", PAIR:
        assert cycles(run, variable).mean() / 1000 == pytest.approx(0.05, rel=0.07)


@pytest.mark.parametrize("current", [2, 10])
def test_noisy_spikes(current):
    net = gd.Network(hodgkin_huxley(current=current), nodes=range(3))
    run = gd.simulate(net, 2000, samples=20_001, dt=0.02, noise={"v": 2}, seed=1)
    for v, phase in zip(run["v"].to_numpy().T, metrics.phase(run).to_numpy().T, strict=True):
        spikes = find_peaks(v, height=-10, prominence=40)[0]
        assert len(spikes) > 20
        assert np.diff(phase[spikes]) == pytest.approx(2 * np.pi, abs=0.5)


def test_a_noisy_neuron_that_never_spikes_has_no_phase():
    net = gd.Network(hodgkin_huxley(current=[10, 0]), nodes=["loud", "quiet"])
    run = gd.simulate(net, 1000, samples=10_001, dt=0.02, noise={"v": 0.5}, seed=1)
    with pytest.raises(gd.InputError, match="nodes 'quiet', where it does not complete a cycle"):
        metrics.order_parameter(run)


def test_a_fast_ripple_adds_no_cycles():
    shaken = gd.Network(ROTOR, gd.drive([0], {"x": lambda t: 8 * np.cos(40 * t)}))
    assert cycles(gd.simulate(shaken, 200, samples=20_001, seed=1)) == pytest.approx([100 / np.pi], abs=0.2)


@pytest.mark.parametrize(("mu", "radius"), [(-0.05, 1), (0.04, 1e-4)])
def test_a_damped_or_growing_oscillation(mu, radius):
    run = gd.simulate(ROTOR(mu=mu), 200, x0=[radius, 0])
    np.testing.assert_allclose(metrics.phase(run)[0], run.t, atol=0.15)


@pytest.mark.parametrize(("on", "off"), [(500, 1000), (0, 700), (0, 480), (100, 300)])
def test_a_silent_neuron_gains_no_cycles(on, off):
    stimulus = gd.drive([0], {"v": lambda t: np.where((t >= on) & (t < off), 10, 0)})
    run = gd.simulate(gd.Network(hodgkin_huxley(current=0), stimulus), 1000, samples=10_001, seed=1)
    assert cycles(run) == pytest.approx([len(find_peaks(run["v"][0], height=0)[0])], abs=1.5)


def test_damped_waves_of_an_epidemic():
    sir = gd.model(lambda s, i: (0.004 * (1 - s) - 2 * s * i, (2 * s - 1.004) * i))
    run = gd.simulate(sir, 3000, samples=10_001, x0=[0.6, 1e-4], rtol=1e-8, atol=1e-12)
    assert cycles(run, "i") == pytest.approx([len(find_peaks(run["i"][0])[0])], abs=1)


def test_a_double_scroll_has_its_phase_in_another_variable():
    run = gd.simulate(gd.models.lorenz(), 100, samples=5001, seed=1)
    assert cycles(run) == pytest.approx([len(find_peaks(run["z"][0])[0])], abs=2)
    with pytest.raises(gd.InputError, match="no one level"):
        metrics.phase(run, "x")


@pytest.mark.parametrize("options", [{}, {"noise": {"x": 0.01}, "dt": 0.01}])
def test_a_symmetric_model_has_its_angle_without_circling(options):
    rocked = gd.Network(ROTOR(omega=0), gd.drive([0], {"x": 1, "y": lambda t: np.sin(t)}))
    run = gd.simulate(rocked, 100, x0=[1, 0], seed=1, **options)
    np.testing.assert_allclose(metrics.phase(run, PAIR), np.arctan2(run["y"], run["x"]), atol=1e-12)


BRUSSELATOR = gd.model(lambda x, y: (1 - 4 * x + x * x * y, 3 * x - x * x * y))
NO_PHASE = [
    ("does not circle the origin", BRUSSELATOR, PAIR, {"x0": [1, 1]}),
    ("does not circle the origin", BRUSSELATOR, PAIR, {"x0": [1, 1], "noise": {"x": 0.01}, "dt": 0.01}),
    ("does not circle the origin", gd.Network({0: ROTOR, 1: BRUSSELATOR}), PAIR, {"x0": {"x": 1, "y": 1}}),
    ("does not circle the origin", gd.models.lorenz(), ("x", "z"), {}),
    ("has died away", ROTOR(mu=-1), PAIR, {}),
    ("does not complete a cycle", gd.models.fitzhugh_nagumo(current=0), None, {"t_end": 10_000}),
    ("no clear rhythm", gd.model(lambda x: -5 * x), None, {"noise": {"x": 1}, "dt": 0.01, "samples": 10_001}),
]


@pytest.mark.parametrize(("message", "model", "variable", "options"), NO_PHASE)
def test_what_has_no_phase_is_refused(message, model, variable, options):
    run = gd.simulate(model, **{"t_end": 100, "seed": 1} | options)
    for measure in metrics.phase, metrics.order_parameter, metrics.winding_number:
        with pytest.raises(gd.InputError, match=message):
            measure(run, variable)
