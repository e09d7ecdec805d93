import math

import numpy as np
import pytest
from scipy.optimize import brentq

import graphdyn as gd
import topologies as tp

still, LOOP = gd.model(lambda x: 0.0), tp.Topology(1, [0], [0])


def feedback(delay=1.0):
    return gd.Network(still, gd.Fixed(LOOP, gd.couplings.linear("x", strength=-1), delay=delay))


def by_steps(t, delay=1.0):
    """The solution of x' = -x(t - delay) from the constant history 1."""
    return sum((-1) ** k * (t - (k - 1) * delay) ** k / math.factorial(k) for k in range(int(t / delay) + 2))


@pytest.mark.parametrize(
    ("options", "error"), [({}, 3e-6), ({"rtol": 1e-10, "atol": 1e-12}, 1e-9), ({"dt": 0.01}, 1e-9)]
)
def test_negative_feedback_matches_the_method_of_steps(options, error):
    run = gd.simulate(feedback(), 10, x0=[1], samples=101, **options)
    np.testing.assert_allclose(run["x"][0], [by_steps(t) for t in run.t], atol=error)


def test_each_edge_has_its_own_delay():
    loops, delays = tp.Topology(4, range(4), range(4), directed=True), [1.0, 0.37, 2.5, 0.0]
    layer = gd.Fixed(loops, gd.couplings.linear("x", strength=-1), delay=np.diag(delays))
    end = gd.simulate(gd.Network(still, layer), 4, x0=np.ones(4), rtol=1e-9, atol=1e-11).final["x"]
    np.testing.assert_allclose(end, [*(by_steps(4, delay) for delay in delays[:3]), math.exp(-4)], atol=1e-7)


def test_a_given_history_is_followed():
    run = gd.simulate(feedback(np.pi / 2), 20, history=lambda t: [np.cos(t)], rtol=1e-9, atol=1e-11)
    np.testing.assert_allclose(run["x"][0], np.cos(run.t), atol=1e-7)
    jump = gd.simulate(feedback(), 1.5, history=[2], x0=[0])
    assert jump.final.loc[0, "x"] == pytest.approx(-2 + 0.25, abs=1e-5)


def kuramoto_pair(delay, layer=gd.Fixed, **switching):
    return gd.Network(
        gd.models.kuramoto(omega=1),
        layer(tp.path(2), gd.couplings.sine(strength=0.5), delay=delay, **switching),
    )


def test_delayed_oscillators_lock_at_the_predicted_frequency():
    def frequency(run):
        return (run.states[-1, 0, 0] - run.states[0, 0, 0]) / 10

    delays = np.linspace(0.1, 0.9, 11)
    table = gd.sweep(kuramoto_pair, {"delay": delays}, t_end=90, transient=80, x0=[0, 0.5], measure=frequency)
    expected = [brentq(lambda w, d=delay: w - 1 + 0.5 * np.sin(w * d), 0, 2) for delay in delays]
    np.testing.assert_allclose(table["value"], expected, rtol=1e-5)


def test_a_continued_run_keeps_its_history():
    rest = gd.simulate(feedback(), 6, dt=0.001, x0=gd.simulate(feedback(), 2.5, dt=0.001, x0=[1]))
    assert rest.final.loc[0, "x"] == pytest.approx(by_steps(6), abs=1e-12)
    part = next(gd.stream(feedback(), 10, x0=[1], chunk=333))
    assert gd.simulate(feedback(), 7, x0=part).final.loc[0, "x"] == pytest.approx(by_steps(7), abs=1e-5)


@pytest.mark.parametrize("delay", [0.7, {(0, 1): 0.3, (1, 0): 1.1}], ids=["layer", "edge"])
@pytest.mark.parametrize("dt", [None, 0.005])
def test_delays_on_blinking_links_replay(delay, dt, replays, tmp_path):
    replays(kuramoto_pair(delay, gd.Blinking, p=0.5, tau=0.21), tmp_path, t_end=6, samples=20, dt=dt)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda: feedback(-1), "must not be negative"),
        (lambda: gd.simulate(feedback(), 5, dt=2), "longer than the shortest delay"),
        (lambda: gd.simulate(feedback(1e-14), 5), "delay = 1e-14 needs"),
        (lambda: gd.simulate(still, 1, history=[1]), "links with a delay"),
        (lambda: gd.simulate(feedback(3), 9, x0=gd.simulate(feedback(), 5)), "does not remember enough"),
        (lambda: gd.stability.lyapunov(feedback()), "not supported for a network with delays"),
    ],
)
def test_bad_delays_are_refused(use, message):
    with pytest.raises(gd.InputError, match=message):
        use()


def test_a_run_that_was_cut_within_a_step_is_continued_from_that_step():
    parts = [*gd.stream(feedback(), 3, x0=[1], samples=31, chunk=8)]
    stopped = gd.sweep(
        feedback(), trials=9, t_end=30, history=[1], stop=lambda run: run.t > 1.5, x0=lambda rng: [1]
    )
    for run in [*parts, *stopped["run"]]:
        assert gd.simulate(feedback(), 3.5, x0=run).final["x"][0] == pytest.approx(by_steps(3.5), abs=1e-7)


@pytest.mark.parametrize(
    ("history", "end"),
    [
        (lambda t: np.sin(5 * t), (np.cos(500) - np.cos(1000)) / 5),
        (lambda t: float(t > -130.3), 1 - 30.3),
    ],
    ids=["fast", "jump"],
)
def test_a_long_history_is_followed_closely(history, end):
    run = gd.simulate(feedback(200), 100, history=history, rtol=1e-7)
    assert run.final["x"][0] == pytest.approx(end, abs=2e-4)


def test_a_history_that_cannot_be_followed_warns(monkeypatch):
    monkeypatch.setattr("graphdyn._running.pasts._MOST_PIECES", 200)
    with pytest.warns(UserWarning, match="history is too rough"):
        gd.simulate(feedback(), 0.1, history=lambda t: np.sin(1e4 * t))


def test_history_gives_what_x0_leaves_out():
    run = gd.simulate(kuramoto_pair(1), 1, x0={"theta": {0: 2}}, history=[0.25, 0.5])
    assert run.x0["theta"].tolist() == [2, 0.5]


def test_history_in_a_sweep():
    def ends(over, **options):
        return gd.sweep(feedback, over, t_end=0.5, measure=lambda run: run.final["x"][0], **options)["value"]

    np.testing.assert_allclose(ends({"delay": [1, 2]}, history=lambda delay: [delay]), [0.5, 1])
    np.testing.assert_allclose(ends({"delay": [1, 2]}, history=lambda t: [t]), [0.375, 0.875])
    np.testing.assert_allclose(ends({"delay": [1, 2]}, history=[1], carry="delay"), [0.5, 0.25])
