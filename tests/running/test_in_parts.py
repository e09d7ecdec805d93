"""Continuing, streaming and stopping all follow the run that `simulate` gives whole."""

import numpy as np
import pandas as pd
import pytest

import graphdyn as gd
import topologies as tp

NETWORK = gd.Network(
    gd.models.kuramoto(omega=np.linspace(1, 3, 11)),
    gd.Blinking(tp.complete(11), gd.couplings.sine(), p=0.2, tau=0.1),
)
stepping = pytest.mark.parametrize("options", [{}, {"dt": 0.03}], ids=["error control", "fixed step"])


@pytest.mark.parametrize("method", ["heun", "rk4", "dopri5"])
@pytest.mark.parametrize("middle", [0.3, 0.7, 0.75], ids=["3 tau", "7 tau", "between switches"])
def test_two_halves_equal_the_whole_at_a_fixed_step(method, middle):
    options = {"dt": 0.01, "method": method}
    first = gd.simulate(NETWORK, middle, seed=2, **options)
    second = gd.simulate(NETWORK, 2, x0=first, **options)
    assert (second.t[0], second.seed) == (middle, 2)
    assert second.final.equals(gd.simulate(NETWORK, 2, seed=2, **options).final)


def test_a_continued_run_keeps_its_switching_under_error_control():
    first = gd.simulate(NETWORK, 0.75, seed=2, rtol=1e-10)
    second, whole = gd.simulate(NETWORK, 2, x0=first, rtol=1e-10), gd.simulate(NETWORK, 2, seed=2, rtol=1e-10)
    np.testing.assert_allclose(second.final, whole.final, atol=1e-7)
    later = whole.active_edges(0).query("interval >= 7").reset_index(drop=True)
    pd.testing.assert_frame_equal(second.active_edges(0), later)


def test_a_continued_run_keeps_its_time():
    clock = gd.model(lambda x, *, t: 2 * t)
    assert gd.simulate(clock, 3, x0=gd.simulate(clock, 2, x0=[0])).final.iat[0, 0] == pytest.approx(9)


@stepping
@pytest.mark.parametrize("chunk", [1, 7, 50, 100, 500, None])
def test_the_parts_of_a_stream_join_into_the_whole(options, chunk):
    options = options | {"t_end": 2, "transient": 0.25, "samples": 100, "seed": 2}
    parts, whole = list(gd.stream(NETWORK, chunk=chunk, **options)), gd.simulate(NETWORK, **options)
    assert len(parts[0].t) == min(chunk or 100, 100)
    np.testing.assert_array_equal(np.concatenate([part.t for part in parts]), whole.t)
    np.testing.assert_array_equal(np.concatenate([part.states for part in parts]), whole.states)


def test_the_parts_of_a_stream_cover_every_active_edge():
    parts = gd.stream(NETWORK, 2, samples=30, chunk=7, seed=2)
    edges = pd.concat(part.active_edges(0) for part in parts).drop_duplicates(ignore_index=True)
    pd.testing.assert_frame_equal(edges, gd.simulate(NETWORK, 2, seed=2).active_edges(0))


def test_a_stream_yields_what_came_before_a_blow_up():
    times = []
    with pytest.raises(gd.IntegrationError):
        for part in gd.stream(gd.model(lambda x: x**2), 3, x0=[1], samples=11, chunk=3):
            times += part.t.tolist()
    assert times == pytest.approx([0, 0.3, 0.6, 0.9])


@stepping
@pytest.mark.parametrize("sample", [0, 7, 8, 333, 1000])
def test_stop_ends_at_the_first_true_sample(options, sample):
    whole = gd.simulate(NETWORK, 2, seed=2, **options)
    options = options | {"seed": 2, "stop": lambda run: run.t >= whole.t[sample]}
    run, parts = gd.simulate(NETWORK, 2, **options), list(gd.stream(NETWORK, 2, **options))
    assert run.status == parts[-1].status == "stopped"
    np.testing.assert_array_equal(run.states, whole.states[: sample + 1])
    np.testing.assert_array_equal(np.concatenate([part.states for part in parts]), run.states)


def test_a_stop_that_is_never_true_changes_nothing():
    run = gd.simulate(NETWORK, 2, seed=2, stop=lambda run: (run["theta"] > 99).any(axis=1))
    assert run.status == "ok"
    np.testing.assert_array_equal(run.states, gd.simulate(NETWORK, 2, seed=2).states)


def test_stop_forestalls_a_blow_up():
    run = gd.simulate(gd.model(lambda x: x**2), 2, x0=[1], stop=lambda run: run["x"] > 9.9)
    assert (run.status, run.t[-1]) == ("stopped", pytest.approx(0.9))
