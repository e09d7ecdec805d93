"""Networks with a delay for each edge, as in whole-brain models."""

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp

N = 9
rng = np.random.default_rng(0)
WEIGHTS = rng.random((N, N)) / N * (1 - np.eye(N))  # source x target
LAGS = rng.integers(0, 21, (N, N))
DELAYS = rng.uniform(0.1, 1.5, (N, N))
START = rng.normal(size=N)
decay = gd.model(lambda x, *, rate=1.0: -rate * x)
diffusion = gd.couplings.diffusive("x")


def diffusing(delay, *others):
    return gd.Network(decay, gd.Fixed(WEIGHTS, diffusion, delay=delay), *others)


def with_whole_lags(slope, history, start, dt, steps, method):
    """Euler's or Heun's method on a table of the past. `slope` takes source x target pasts, and the state."""
    table, sources = (
        np.vstack([np.tile(history, (20, 1)), np.tile(start, (steps + 1, 1))]),
        np.arange(N)[:, None],
    )
    for k in range(20, 20 + steps):
        first = slope(table[k - LAGS, sources], table[k])
        table[k + 1] = table[k] + dt * first
        if method == "heun":
            past = np.where(k + 1 - LAGS == 20, history[:, None], table[k + 1 - LAGS, sources])
            table[k + 1] = table[k] + dt / 2 * (first + slope(past, table[k + 1]))
    return table[-1]


@pytest.mark.parametrize("method", ["euler", "heun"])
@pytest.mark.parametrize("history", [START, START + 1], ids=["held", "jump"])
def test_whole_lags_match_a_table_of_the_past(method, history):
    def slope(past, x):
        return -x + (WEIGHTS * (past - x)).sum(axis=0)

    run = gd.simulate(diffusing(LAGS * 0.01), 1.5, dt=0.01, method=method, x0=START, history=history)
    np.testing.assert_allclose(
        run.final["x"], with_whole_lags(slope, history, START, 0.01, 150, method), atol=1e-14
    )


GAINS, LENGTHS = rng.uniform(1, 2, N), rng.uniform(1, 2, (N, N))


@gd.coupling
def firing(source, target, *, steepness=2.0, length=1.0):
    rate = np.tanh(steepness * source.rate * source.x) + np.interp(source.x, [-1, 1], [0, 2])
    return {"x": rate * (1 - target.x) / length}


def test_features_may_read_parameters_tables_and_data_of_the_edge():
    def slope(past, x):
        rate = np.tanh(2 * GAINS[:, None] * past) + np.interp(past, [-1, 1], [0, 2])
        return -GAINS * x + (WEIGHTS * rate * (1 - x) / LENGTHS).sum(axis=0)

    def build(steepness):
        layer = gd.Fixed(WEIGHTS, firing(steepness=steepness, length=LENGTHS), delay=LAGS * 0.01)
        return gd.Network(decay(rate=GAINS), layer)

    options = dict(t_end=1, dt=0.01, method="euler", x0=START)
    run = gd.sweep(build, {"steepness": [0.5, 1, 2, 3]}, workers=1, **options)["run"][2]
    assert run.network._problem.plan.layers[0].sources_alone
    np.testing.assert_allclose(
        run.final["x"], with_whole_lags(slope, START, START, 0.01, 100, "euler"), atol=1e-14
    )
    np.testing.assert_array_equal(run.states, gd.simulate(build(2), **options).states)


def error_of_a_mode(delays=DELAYS, **options):
    """Each node's rate is chosen so that the network follows GAINS * exp(-t)."""
    rates = 1 + (WEIGHTS * np.exp(delays) * GAINS[:, None]).sum(axis=0) / GAINS
    network = gd.Network(decay(rate=rates), gd.Fixed(WEIGHTS, gd.couplings.linear("x"), delay=delays))
    run = gd.simulate(network, 4, history=lambda t: GAINS * np.exp(-t), samples=5, **options)
    return np.abs(run["x"] - np.outer(np.exp(-run.t), GAINS)).max().max()


@pytest.mark.parametrize(
    ("method", "order"), [("euler", 1), ("heun", 2), ("ssprk3", 3), ("rk4", 4), ("dopri5", 5)]
)
def test_delays_between_the_steps_keep_the_order_of_the_method(method, order):
    coarse, fine = (error_of_a_mode(method=method, dt=dt, rtol=1e-13, atol=0) for dt in (0.05, 0.0125))
    assert np.log2(coarse / fine) / 2 == pytest.approx(order, abs=0.3)


@pytest.mark.parametrize("rtol", [1e-6, 1e-10])
def test_error_control_meets_its_tolerance(rtol):
    assert error_of_a_mode(DELAYS * (LAGS > 3), rtol=rtol, atol=rtol / 1000) < 2 * rtol


@pytest.mark.parametrize("dt", [None, 0.1])
def test_oscillators_stay_locked_however_fast_they_turn(dt):
    omega = 60 - (WEIGHTS * np.sin(START[:, None] - 60 * DELAYS - START)).sum(axis=0)
    network = gd.Network(
        gd.models.kuramoto(omega=omega), gd.Fixed(WEIGHTS, gd.couplings.sine(), delay=DELAYS)
    )
    run = gd.simulate(network, 5, dt=dt, history=lambda t: START + 60 * t)
    np.testing.assert_allclose(np.sin(run.final["theta"] - START - 300), 0, atol=1e-10)


BLINKING = gd.Blinking(tp.ring(N), diffusion, p=0.5, tau=0.337)
CASES = {
    "error control": ((), {}),
    "rk4": ((), {"dt": 0.03}),
    "dopri5 at a fixed step": ((BLINKING,), {"dt": 0.03, "method": "dopri5"}),
    "noise": ((), {"dt": 0.03, "noise": {"x": 0.1}}),
    "history": ((BLINKING,), {"dt": 0.03, "history": lambda t: np.cos(START + 3 * t)}),
    "switches between the steps": ((BLINKING,), {"dt": 0.03}),
    "switches under error control": ((BLINKING,), {}),
    "a pulse": ((gd.drive([0], {"x": lambda t: np.where((t > 1.01) & (t < 2), 1, 0)}),), {"dt": 0.03}),
    "events": ((), {"dt": 0.03, "events": {"low": gd.Event(lambda x: x - 0.1)}}),
}


@pytest.mark.parametrize("case", CASES)
def test_windows_agree_with_reading_each_arc_at_each_stage(case):
    others, options = CASES[case]
    delays = DELAYS * (LAGS > 1)
    each_arc = gd.Periodic([WEIGHTS], diffusion, tau=100, delay=delays)
    options = {"x0": START, "seed": 1, "rtol": 1e-10, "atol": 1e-13, **options}
    ours, theirs = (
        gd.simulate(x, 4, **options)
        for x in [diffusing(delays, *others), gd.Network(decay, each_arc, *others)]
    )
    np.testing.assert_allclose(ours.states, theirs.states, atol=1e-13 if "dt" in options else 1e-7, rtol=0)


@pytest.mark.parametrize("case", [x for x in CASES if x != "noise"])
def test_rows_parts_and_files_replay(case, replays, tmp_path):
    others, options = CASES[case]
    replays(diffusing(DELAYS * (LAGS > 1), *others), tmp_path, t_end=4, samples=20, **options)


@pytest.mark.parametrize("method", ["euler", "heun", "rk4"])
@pytest.mark.parametrize("whole", [True, False])
def test_rows_that_take_the_same_steps_replay(method, whole):
    rng = np.random.default_rng(1)
    weights, lags = rng.random((40, 40)) / 40, rng.integers(0, 40, (40, 40))
    both = gd.coupling(lambda source, target: {"y": source.y - target.y, "x": source.x + source.y})
    layer = gd.Fixed(weights, both, delay=lags * (0.01 if whole else 0.0123))
    spring = gd.model(lambda x, y, *, k=1.0: (y, -k * x))
    options = dict(t_end=1.505, dt=0.01, method=method, history={"x": 1, "y": 2}, x0={"x": rng.random(40)})
    for stop in [None, lambda run: run["y"][0] < 0]:
        table = gd.sweep(
            lambda k: gd.Network(spring(k=k), layer), {"k": range(13)}, workers=1, stop=stop, **options
        )
        for row in table.itertuples():
            alone = gd.simulate(gd.Network(spring(k=row.k), layer), stop=stop, **options)
            np.testing.assert_array_equal(alone.states, row.run.states)


def test_rows_with_their_own_steps_and_ends_replay():
    network, options = (
        diffusing(LAGS * 0.02),
        dict(t_end=9, noise={"x": 0.1}, stop=lambda run: run["x"][0] < 0),
    )
    table = gd.sweep(
        network, {"step": [0.01, 0.02, 0.013]}, dt=lambda step: step, trials=3, seed=1, workers=1, **options
    )
    assert len({len(run.t) for run in table["run"]}) > 1
    for row in table.itertuples():
        alone = gd.simulate(network, dt=row.step, seed=row.seed, **options)
        np.testing.assert_array_equal(alone.states, row.run.states)


@pytest.mark.parametrize("method", ["euler", "rk4"])
@pytest.mark.parametrize("history", [None, lambda t: np.cos(START + t)], ids=["held", "given"])
@pytest.mark.parametrize("steps", [5, 21, 49, 99])
def test_two_halves_equal_the_whole(method, history, steps):
    network, options = diffusing(DELAYS), dict(dt=1 / 32, method=method, samples=1)
    half = gd.simulate(network, steps / 32, x0=START, history=history, **options)
    whole = gd.simulate(network, 4, x0=START, history=history, **options)
    np.testing.assert_array_equal(gd.simulate(network, 4, x0=half, **options).states, whole.states)


def test_a_run_may_be_continued_by_another_method():
    ours, each_arc = (
        diffusing(DELAYS),
        gd.Network(decay, gd.Periodic([WEIGHTS], diffusion, tau=9, delay=DELAYS)),
    )
    half = gd.simulate(ours, 2, x0=START, dt=0.05)
    ends = (gd.simulate(x, 3, x0=half, dt=0.05, method="euler").final for x in (ours, each_arc))
    np.testing.assert_allclose(*ends, atol=1e-14, rtol=0)


def test_a_delay_may_be_far_longer_than_the_run():
    layer = gd.Fixed(tp.path(2), gd.couplings.linear("x"), delay={(0, 1): 1e12, (1, 0): 1.0})
    for history in [[1, 2], lambda t: [1, 2]]:
        run = gd.simulate(gd.Network(decay(rate=0), layer), 2, dt=0.01, history=history)
        np.testing.assert_allclose(run.final["x"], [1 + 4 + 0.5, 2 + 2], atol=1e-9)


def test_a_brief_pulse_arrives_on_every_turn():
    rotor = gd.model(lambda theta, q, *, omega=0.0: (omega, 0))
    pulse = gd.coupling(lambda source, target: {"q": np.where(np.cos(source.theta) > np.cos(0.01), 1, 0)})
    layer = gd.Fixed(tp.Topology(3, [0, 0], [1, 2], directed=True), pulse, delay={(0, 1): 2, (0, 2): 2.7})
    run = gd.simulate(gd.Network(rotor(omega=[1, 0, 0]), layer), 40 * np.pi, x0={"theta": -np.pi, "q": 0})
    np.testing.assert_allclose(run.final["q"], [0, 0.4, 0.4], rtol=2e-3)
