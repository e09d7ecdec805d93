import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import graphdyn as gd
from graphdyn.learning import memristor_pulse

UNEVEN = gd.models.memristor(a=0.1, b=2, v_set=1, v_reset=2, v_leave_off=3, v_leave_on=4)
VOLTS = np.array([-4.5, -4, -2.5, -2, -1.5, 0, 1, 1.5, 3, 3.5])


def test_window_has_four_thresholds():
    windows = {
        0.0: [0, 0, 0, 0, 0, 0, 0, 0, 0, 2],
        0.5: [2, 2, 2, 0.1, 0.1, 0.1, 0.1, 2, 2, 2],
        1.0: [2, 0, 0, 0, 0, 0, 0, 0, 0, 0],
    }
    devices = gd.Network(UNEVEN(v=VOLTS), nodes=range(len(VOLTS)))
    for x, window in windows.items():
        slopes = devices.rhs(0, np.full(len(VOLTS), x)).ravel()
        np.testing.assert_allclose(slopes, 1e4 * VOLTS * window / (16e3 - 15900 * x))


@pytest.mark.parametrize("device", [gd.models.memristor, UNEVEN, UNEVEN(v_leave_off=0.5, v_leave_on=0.5)])
@pytest.mark.parametrize("seconds", [0.00625, 0.3])
def test_closed_form_is_what_the_simulator_gives(device, seconds):
    x, volts = (grid.ravel() for grid in np.meshgrid([0, 0.2, 0.9, 1], VOLTS))
    devices = gd.Network(device(v=volts), nodes=range(len(x)))
    run = gd.simulate(devices, t_end=seconds, x0=x, samples=1, rtol=1e-9, atol=1e-11)
    np.testing.assert_allclose(memristor_pulse(x, volts, seconds, device), run.final["x"], atol=1e-5)


@given(x=st.floats(0, 1), volts=st.floats(-1, 1), seconds=st.floats(0, 1e6))
def test_a_read_below_the_threshold_changes_nothing(x, volts, seconds):
    assert memristor_pulse(x, volts, seconds) == x


@given(x=st.floats(0, 1), volts=st.floats(-5, 5), first=st.floats(0, 0.2), second=st.floats(0, 0.2))
def test_two_pulses_equal_one_as_long_as_both(x, volts, first, second):
    twice = memristor_pulse(memristor_pulse(x, volts, first), volts, second)
    assert twice == pytest.approx(memristor_pulse(x, volts, first + second), abs=1e-9)


def test_hysteresis_loop_is_pinched_and_closes_at_high_frequency():
    @gd.model
    def driven(x, *, t, frequency=1.0):
        return gd.models.memristor.function(x, v=3.3 * np.sin(2 * np.pi * frequency * t))

    gaps = []
    for frequency in (2, 200):
        run = gd.simulate(driven(frequency=frequency), t_end=1 / frequency, x0=[0.1], dt=1e-3 / frequency)
        current = 3.3 * np.sin(2 * np.pi * frequency * run.t) / (16e3 - 15900 * run.states.ravel())
        gaps.append(current[375] / current[125] - 1)  # the same voltage, falling and rising
        np.testing.assert_allclose(current[[0, 500, 1000]], 0, atol=1e-15)
        assert run.states[-1].item() == pytest.approx(0.1, abs=1e-3)
    assert gaps[0] > 0.3 and 0 < gaps[1] < 0.01


@pytest.mark.parametrize("arguments", [(1.5, 1, 1), (0.5, np.nan, 1), (0.5, 1, -1), (0.5, 1, 1, "memristor")])
def test_bad_pulse_is_refused(arguments):
    with pytest.raises(gd.InputError):
        memristor_pulse(*arguments)


def test_pulses_that_do_not_broadcast_are_refused():
    with pytest.raises(gd.InputError, match="broadcast"):
        memristor_pulse([0.1, 0.2], [1, 2, 3], 1)
