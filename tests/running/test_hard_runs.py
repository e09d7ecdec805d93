"""A run ends with right numbers or with an error: never with NaN, and never in a hang."""

import re
import signal
import threading

import numpy as np
import pytest

import graphdyn as gd
import topologies as tp

SQUARE = gd.model(lambda x: x**2)
ROOT = gd.model(lambda x: -np.sqrt(x) - 1)
FRICTION = gd.model(lambda x: -np.sign(x))
STIFF = gd.model(lambda x, *, rate=1e5, t: -rate * (x - np.cos(t)))


def time_of_failure(system, t_end, **options):
    with pytest.raises(gd.IntegrationError) as caught:
        gd.simulate(system, t_end, **options)
    return float(re.search(r"t = ([\d.e+-]*\d)", str(caught.value))[1])


@pytest.mark.parametrize("t_end", [1, 2, 1000])
@pytest.mark.parametrize("method", ["dopri5", "ssprk3"])
@pytest.mark.parametrize("rtol", [1e-3, 1e-6, 1e-9])
def test_a_blow_up_is_an_error_even_when_it_falls_on_the_end(t_end, method, rtol):
    assert time_of_failure(SQUARE, t_end, x0=[1], method=method, rtol=rtol) == pytest.approx(1, abs=0.01)


def test_a_run_that_ends_short_of_a_blow_up_is_a_result():
    assert gd.simulate(SQUARE, 0.999, x0=[1]).final.iat[0, 0] == pytest.approx(1000, rel=0.01)


def test_one_node_among_many_may_blow_up():
    start = [0] * 1000 + [1]
    assert time_of_failure(gd.Network(SQUARE, nodes=range(1001)), 1, x0=start) == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(("model", "when"), [(SQUARE, 1), (ROOT, 0.6137)], ids=["square", "root"])
def test_a_fixed_step_reports_what_is_not_finite(model, when):
    assert time_of_failure(model, 2, x0=[1], dt=1e-3) == pytest.approx(when, abs=0.005)


def test_the_root_of_a_negative_number_is_an_error():
    assert time_of_failure(ROOT, 2, x0=[1]) == pytest.approx(0.6137, abs=1e-3)


def test_overflow_is_an_error():
    assert time_of_failure(gd.model(lambda x: x), 1000, x0=[1]) == pytest.approx(709, abs=4)


def test_a_first_step_that_overflows_is_tried_again_shorter():
    run = gd.simulate(gd.model(lambda x: -(x**3)), 1e6, x0=[1e3], samples=1)
    assert run.final.iat[0, 0] == pytest.approx(2e6**-0.5, rel=1e-4)


def test_a_division_by_a_zero_parameter_is_named():
    with pytest.raises(gd.IntegrationError, match="C1"):
        gd.simulate(gd.models.chua_circuit(C1=0), 1e-3, seed=1)


def test_chattering_without_end_is_an_error():
    with pytest.raises(gd.IntegrationError, match="chatter"):
        gd.simulate(FRICTION, 1000, x0=[1])


@pytest.mark.parametrize("advice", [{"atol": 1e-4}, {"dt": 1e-3}], ids=str)
def test_chattering_is_cured_as_the_error_advises(advice):
    run = gd.simulate(FRICTION, 5, x0=[1], **advice)
    np.testing.assert_allclose(run.states.ravel(), np.maximum(1 - run.t, 0), atol=5e-3)


def test_a_stiff_problem_is_solved_while_that_is_affordable():
    assert gd.simulate(STIFF, 1, x0=[0]).final.iat[0, 0] == pytest.approx(np.cos(1), abs=2e-5)
    with pytest.raises(gd.IntegrationError, match="stiff"):
        gd.simulate(STIFF(rate=1e12), 1, x0=[0])


def test_a_recording_too_large_for_memory_points_to_stream():
    network = gd.Network(gd.models.lorenz, nodes=range(10**4))
    with pytest.raises(gd.InputError, match=r"GB.*gd\.stream"):
        gd.simulate(network, 1, samples=10**10)
    assert len(next(gd.stream(network, 1, samples=10**10, chunk=3)).t) == 3


def test_too_many_active_edges_are_refused():
    layer = gd.Blinking(tp.complete(10**6), gd.couplings.diffusive("x"), p=0.5, tau=1)
    with pytest.raises(gd.InputError, match="Lower p"):
        gd.simulate(gd.Network(gd.model(lambda x: 0), layer), 1, samples=1, dt=1)


def test_ctrl_c_ends_a_long_run_and_spoils_no_later_one():
    before = gd.simulate(gd.models.lorenz, 1, dt=0.01, seed=1)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer = threading.Timer(0.2, signal.raise_signal, [signal.SIGINT])
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            gd.simulate(gd.models.lorenz, 1e9, dt=0.01, seed=1)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert gd.simulate(gd.models.lorenz, 1, dt=0.01, seed=1).final.equals(before.final)


def test_a_blow_up_on_the_end_is_an_error_under_an_absolute_tolerance_alone():
    assert time_of_failure(SQUARE, 1, x0=[1], rtol=0, atol=1e-6) == pytest.approx(1)


def test_a_resting_node_does_not_sleep_through_a_late_pulse():
    pulsed = gd.model(lambda x, *, t: np.exp(-((t - 50) ** 2)))
    assert gd.simulate(pulsed, 100, x0=[0], samples=1).final.iat[0, 0] == pytest.approx(np.pi**0.5, rel=1e-4)
