import numpy as np
import pytest
from scipy.integrate import solve_ivp

import graphdyn as gd
import topologies as tp

TIGHT = {"rtol": 1e-11, "atol": 1e-14}
START = np.array([[0.3, 0.05, 1e-4], [-0.2, 0.0, -2e-4]])
circuit = gd.models.chua_circuit()


@gd.coupling(start={"k": 0.5})
def plastic(source, target, k, *, rate=0.3):
    lag = source.theta - target.theta
    return {"theta": k * np.sin(lag), "k": rate * (np.sin(lag + 1) - k)}


def joined_pair(link, t_end, start=START):
    """Integrate by SciPy; link(voltage, state) gives the current from 0 to 1 and the state's slope."""

    def slope(_, y):
        v1, v2, il = y[:6].reshape(2, 3).T
        size = np.abs(v1)
        diode = np.sign(v1) * (-0.757576 * np.minimum(size, 1) - 0.409091 * np.maximum(size - 1, 0)) * 1e-3
        current, drift = link(v1[0] - v1[1], y[6])
        into = (v2 - v1) / 1770 - diode + [-current, current]
        return [
            *np.array([into / 10e-9, ((v1 - v2) / 1770 + il) / 100e-9, (-v2 - 12.5 * il) / 18e-3]).T.ravel(),
            drift,
        ]

    return solve_ivp(slope, (0, t_end), [*start.ravel(), 0], "DOP853", **TIGHT).y[:, -1]


def memristor(voltage, x):
    current = voltage / (16e3 - 15.9e3 * x)
    return current, 1e6 * current * (voltage > 1)


@pytest.mark.parametrize(
    ("coupling", "link", "start"),
    [
        (
            gd.couplings.inductor("v1", inductance=0.05, resistance=800),
            lambda v, i: (i, (v - 800 * i) / 0.05),
            START,
        ),
        (
            gd.couplings.capacitor("v1", capacitance=2e-8, resistance=900),
            lambda v, u: ((v - u) / 900, (v - u) / 900 / 2e-8),
            START,
        ),
        (
            gd.couplings.memristive("v1", k=1e6, v_reset=50),
            memristor,
            np.array([[3, 0, -2e-3], [-3, 0, 2e-3]]),
        ),
    ],
    ids=["RL", "RC", "memristive"],
)
def test_two_circuits_on_a_dynamic_link_match_scipy(coupling, link, start):
    run = gd.simulate(gd.Network(circuit, gd.Fixed(tp.path(2), coupling)), 3e-4, x0=start, **TIGHT)
    expected = joined_pair(link, 3e-4, start)
    np.testing.assert_allclose(run.states[-1].ravel(), expected[:6], rtol=1e-6, atol=1e-10)
    assert abs(expected[6]) > 1e-6
    np.testing.assert_allclose(run.links(0).iloc[-1], expected[6], rtol=1e-6)


def adaptive(layer=gd.Fixed, **switching):
    graph = tp.Topology(list("abcde"), [0, 1, 2, 0, 3], [1, 2, 3, 2, 3], [1, 2, 0.5, 1, 3])
    return gd.Network(gd.models.kuramoto(omega=np.linspace(0, 1, 5)), layer(graph, plastic, **switching))


def test_a_switch_gates_a_links_output_and_not_its_state():
    net = adaptive(gd.Blinking, p=0.5, tau=0.5)
    run = gd.simulate(net, 3, seed=2, x0={"k": 0.2}, **TIGHT)
    weights, active = net.layers[0].graph.adjacency().toarray(), run.active_edges(0)
    y = np.concatenate([run.x0["theta"], np.full(25, 0.2)])
    for interval in range(6):
        on = np.zeros((5, 5))
        for _, a, b in active[active.interval == interval].to_numpy():
            on[ord(a) - 97, ord(b) - 97] = on[ord(b) - 97, ord(a) - 97] = 1

        def slope(_, y, on=on):
            lag, k = y[:5, None] - y[:5], y[5:].reshape(5, 5)
            return np.append(
                np.linspace(0, 1, 5) + (on * weights * k * np.sin(lag)).sum(0), 0.3 * (np.sin(lag + 1) - k)
            )

        y = solve_ivp(slope, (0, 0.5), y, "DOP853", **TIGHT).y[:, -1]
    np.testing.assert_allclose(run.final["theta"], y[:5], atol=1e-8)
    for (a, b), value in run["k"].iloc[-1].items():
        assert value == pytest.approx(y[5:].reshape(5, 5)[ord(a) - 97, ord(b) - 97], abs=1e-8)


def test_fast_blinking_of_links_with_state_tends_to_the_average():
    runs = [gd.simulate(adaptive(gd.Blinking, p=0.5, tau=tau), 3, seed=1) for tau in (0.1, 1e-4)]
    mean = gd.simulate(runs[0].network.averaged(), 3, seed=1)
    slow, fast = (np.abs(run["k"] - mean["k"]).max().max() for run in runs)
    assert fast < min(0.005, slow / 5)


def test_two_halves_equal_the_whole_with_the_links_state():
    net = adaptive()
    rest = gd.simulate(net, 2, dt=0.01, x0=gd.simulate(net, 1, dt=0.01, seed=1))
    whole = gd.simulate(net, 2, dt=0.01, seed=1)
    assert rest.final.equals(whole.final)
    assert rest["k"].iloc[-1].equals(whole["k"].iloc[-1])


@pytest.mark.parametrize(
    "net", [adaptive(), adaptive(gd.Markov, rate_on=2, rate_off=1)], ids=["fixed", "Markov"]
)
def test_links_with_state_replay(net, replays, tmp_path):
    replays(net, tmp_path, t_end=3, samples=20)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda net: net.rhs(0, np.zeros(5)), "rhs is not supported for a network with link state"),
        (lambda net: gd.simulate(net, 1, method="bdf"), "stiff method is not supported"),
        (
            lambda net: gd.stability.basin_stability(
                net, around=gd.simulate(net, 1), box=(0, 1), returned=bool
            ),
            "around a Run",
        ),
        (lambda net: gd.stability.lyapunov(net), "stability is not supported"),
        (lambda net: gd.stability.msf(gd.models.kuramoto(), plastic), "stability is not supported"),
        (lambda net: gd.sweep(lambda a: net, {"a": [1, 2]}, carry="a", t_end=1), "carry is not supported"),
        (
            lambda net: gd.Network(circuit, gd.Fixed(tp.path(2), gd.coupling(lambda a, b, w: {"v1": w}))),
            "no derivative",
        ),
    ],
)
def test_what_links_with_state_cannot_do_is_refused_by_name(use, message):
    with pytest.raises(gd.InputError, match=message):
        use(adaptive())


def test_asking_for_a_link_variable_in_the_wrong_place_names_the_right_one():
    layer = gd.Fixed(tp.path(2), gd.couplings.inductor("v1", inductance=1))
    run = gd.simulate(gd.Network(gd.models.chua_circuit(), layer, layer), 1e-5)
    with pytest.raises(gd.InputError, match=r"use run\.links"):
        run["i"]
    with pytest.raises(gd.InputError, match="on links, not nodes"):
        gd.metrics.amplitude(run, "i")
