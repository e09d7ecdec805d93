import numpy as np
import pytest

import graphdyn as gd

TIGHT = {"rtol": 1e-10, "atol": 1e-12}
OMEGA = np.linspace(1, 3, 11)


@gd.model
def spring(x, v, *, omega=1.0):
    return v, -(omega**2) * x


springs = gd.Network(spring(omega=OMEGA), nodes=list("abcdefghijk"))


@pytest.mark.parametrize(("direction", "first", "gap"), [(-1, 0.5, 2), (1, 1.5, 2), (0, 0.5, 1)])
def test_the_poincare_section_of_harmonic_oscillators(direction, first, gap):
    section = gd.Event(lambda x: x, direction)
    events = gd.simulate(
        springs, 20, transient=1, x0={"x": 1, "v": 0}, samples=1, events=section, **TIGHT
    ).events
    assert events.t.is_monotonic_increasing
    for label, omega in zip(springs.nodes, OMEGA, strict=True):
        own, times = events[events.node == label], np.arange(first, 30, gap) * np.pi / omega
        np.testing.assert_allclose(own.t, times[(times > 1) & (times < 20)], atol=1e-8)
        np.testing.assert_allclose(own.v, -omega * np.sin(omega * own.t), atol=1e-8)


@pytest.mark.parametrize("samples", [1, 2, 1001])
def test_an_event_ends_the_run_at_the_crossing_and_is_not_met_again(samples):
    events = {
        "low": gd.Event(lambda x, omega: x + omega / 4, -1, stop=True, nodes=["a", "f"]),
        "time": gd.Event(lambda t: t - 0.3, nodes="c"),
    }
    options = dict(events=events, samples=samples, **TIGHT)
    run = gd.simulate(springs, 20, x0={"x": 1, "v": 0}, **options)
    assert run.status == "stopped"
    assert run.events[["event", "node"]].to_numpy().tolist() == [["time", "c"], ["low", "f"]]
    assert run.t[-1] == pytest.approx(np.pi / 3, abs=1e-9)
    np.testing.assert_allclose(run["x"], np.cos(np.outer(run.t, OMEGA)), atol=1e-8)
    assert gd.simulate(springs, 20, x0=run, **options).t[-1] == pytest.approx(np.arccos(-1 / 4), abs=1e-8)


def test_a_long_log_loses_nothing_whole_or_in_parts():
    options = dict(x0={"x": 1, "v": 0}, events=gd.Event(lambda x: x), samples=50)
    whole = gd.simulate(springs, 4000, **options).events
    assert len(whole) == np.floor(4000 * OMEGA / np.pi + 0.5).sum()
    parts = [part.events.t for part in gd.stream(springs, 4000, chunk=3, **options)]
    np.testing.assert_array_equal(np.concatenate(parts), whole.t)


@pytest.mark.parametrize("stop", [False, True])
def test_events_replay(stop, replays, tmp_path):
    events = [gd.Event(lambda x: x), gd.Event(lambda x, v: x + 0.3 * v, 1, stop, nodes=["a"])]
    replays(springs, tmp_path, t_end=9, samples=40, events=events)


def test_bad_events_are_refused():
    with pytest.raises(gd.InputError, match="'y' is not a variable"):
        gd.simulate(spring, 1, events=gd.Event(lambda y: y))
    with pytest.raises(gd.InputError, match=r"must be a gd\.Event"):
        gd.simulate(spring, 1, events=lambda x: x)
    with pytest.raises(gd.InputError, match="a comparison never crosses"):
        gd.simulate(spring, 1, events=gd.Event(lambda x: x > 0))
