"""A default run covers what decides the answer: a schedule, a slow forcing, a slow variable, a late jump."""

import numpy as np
import pandas as pd
import pytest

import graphdyn as gd
from graphdyn.couplings import diffusive
from graphdyn.stability import basin_stability, lyapunov, msf, transverse_exponent

still = gd.model(lambda x: 0.0)


def scheduled(node, starts, length, strength=1.0):
    contacts = pd.DataFrame({"source": 0, "target": 1, "start": starts, "end": np.add(starts, length)})
    return gd.Network(node, gd.Scheduled(contacts, diffusive("x", strength=strength)))


def test_a_run_ends_with_the_schedule():
    found = transverse_exponent(scheduled(gd.models.lorenz(), np.arange(200), 0.9, 20), seed=1)
    assert (found.exponent, found.t_end) == (pytest.approx(-1.1, abs=0.08), 199.9)


def test_the_time_before_a_schedule_does_not_count():
    pair = scheduled(still, 5000 + np.arange(200), 0.25)  # the difference decays at 2 while the link is on
    assert transverse_exponent(pair, seed=1).exponent == pytest.approx(-0.5, abs=0.005)
    assert lyapunov(pair, seed=1).exponents == pytest.approx([0, -0.5], abs=0.005)


def test_an_uneven_schedule_gives_its_mean():
    found = transverse_exponent(scheduled(still, [0, 199.9], [110, 0.1]), seed=1)
    assert found.exponent == pytest.approx(-1, abs=0.005)  # on for half of the time from 20 to 200
    assert found.error > 0.1


def test_a_basin_is_judged_where_the_schedule_ends():
    pair = scheduled(gd.models.lorenz(), [0], 100, 20)
    found = basin_stability(
        pair,
        around={"x": 1, "y": 1, "z": 20},
        box=(-1, 1),
        trials=8,
        seed=1,
        returned=lambda run: gd.metrics.rms_distance(run) < 1e-3,
    )
    assert (found.fraction, found.t_end) == (1, 100)


@pytest.mark.parametrize(
    ("starts", "message"), [([0], "too short.*give t_end"), (1.7e9 + np.arange(99), "Shift them")]
)
def test_a_schedule_that_cannot_be_measured_over(starts, message):
    with pytest.raises(gd.InputError, match=message):
        transverse_exponent(scheduled(still, starts, 0.5))


@gd.model
def seasonal(x, y, *, speed=1.0, t):
    return (2 * np.sin(speed * t) - 1) * x, -10 * y


def test_a_slow_forcing_is_averaged_over_or_refused():
    found = lyapunov(seasonal(speed=2e-4), k=1, seed=1)
    assert abs(found.exponents[0] + 1) < 2 * found.errors[0] < 1
    assert found.t_end > 3 * 2 * np.pi / 2e-4
    for measure in (lyapunov, lambda node: msf(node, diffusive("x")).stable):
        with pytest.raises(gd.InputError, match=r"depends on t.*Give t_end"):
            measure(seasonal(speed=1e-8))


@pytest.mark.filterwarnings("error")
def test_a_slow_variable_is_waited_for_or_refused():
    @gd.model
    def adapting(x, s, *, rate=1.0):
        return -(1 + s) * x, rate * s * (1 - s)

    late = msf(adapting(rate=1e-3), diffusive("x"), x0=[1, 1e-15], seed=1)  # s reaches 1 at about t = 35,000
    assert late.at([0, 1])["exponent"].tolist() == pytest.approx([-1e-3, -1e-3], rel=1e-4)
    with pytest.raises(gd.InputError, match=r"s of adapting is still creeping.*Give t_end"):
        lyapunov(adapting(rate=1e-6), x0=[1, 1e-6])


def test_a_jump_that_is_met_late_is_refused():
    late = gd.model(lambda x, s: (-x, np.where(s > 0.9, 2, 1) * (1 - s) / 1000))
    with pytest.raises(gd.InputError, match="has a jump"):
        lyapunov(late, x0=[1, 0], t_end=5000)


def test_the_errors_of_a_pendulum_cover_its_zero_exponents():
    found = lyapunov(gd.model(lambda x, v: (v, -np.sin(x))), x0=[2, 0], t_end=2e5, seed=1)
    assert (np.abs(found.exponents) < 2 * found.errors).all() and found.errors.max() < 3e-4


def test_a_basin_waits_for_a_slow_return():
    slow = gd.model(lambda x, y: (-x, 1e-4 * (y - y**3)))  # it returns to y = 1 from any y > 0
    found = basin_stability(
        slow,
        around=[0, 1],
        box={"y": (-2, 2)},
        returned=lambda run: abs(run.states[-1, 0, 1] - 1) < 0.01,
        trials=100,
        seed=1,
    )
    assert found.low < 0.75 < found.high
