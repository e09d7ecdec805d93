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


def test_no_turn_of_an_even_rotation_is_missed(replays, tmp_path):
    rotors, turn = gd.Network(gd.models.kuramoto(omega=OMEGA), nodes=range(11)), 2 * np.pi
    events = {
        "sine": gd.Event(lambda theta: np.sin(theta), 1),
        "strobe": gd.Event(lambda t: t % 3 - 1, 1, nodes=[0]),
    }
    found = gd.simulate(rotors, 9000, x0={"theta": 0.1}, events=events).events
    counts = found[found.event == "sine"].groupby("node").size()
    assert counts.tolist() == ((0.1 + 9000 * OMEGA) // turn).tolist()
    np.testing.assert_allclose(found.t[found.event == "strobe"], np.arange(1, 9000, 3))
    replays(rotors, tmp_path, t_end=3000, samples=20, events=events)


def test_a_parabola_is_not_taken_in_one_stride():
    ball = gd.model(lambda x, v: (v, -2.0))
    run = gd.simulate(ball, 10, x0=[0, 10], events=gd.Event(lambda x: x - 24))
    np.testing.assert_allclose(run.events.t, [4, 6])


def test_a_store_notices_other_events(tmp_path):
    def count(level):
        options = dict(t_end=9, x0=[1, 0], measure=lambda run: len(run.events), store=tmp_path / "rows")
        return gd.sweep(spring, events=gd.Event(lambda x: x - level), **options)["value"][0]

    assert count(0) == count(0) == 3
    with pytest.raises(gd.InputError, match="different sweep"):
        count(2)


def test_an_event_cannot_read_an_input():
    driven = gd.Network(spring, gd.drive([0], {"omega": 1}))
    with pytest.raises(gd.InputError, match="a parameter that a coupling feeds"):
        gd.simulate(driven, 1, events=gd.Event(lambda x, omega: x - omega))


def test_a_variable_cannot_hide_the_column_of_labels():
    run = gd.simulate(gd.model(lambda node, v: (v, -node)), 1, events=gd.Event(lambda v: v))
    with pytest.raises(gd.InputError, match="'node' clashes"):
        _ = run.events
