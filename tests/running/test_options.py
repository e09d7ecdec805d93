"""Starts, seeds and sampling, and the refusal of bad options."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats

import graphdyn as gd
import topologies as tp

PAIR = gd.Network(gd.models.lorenz, nodes=["b", "a"])
START = pd.DataFrame(np.arange(1.0, 7).reshape(2, 3), ["b", "a"], ["x", "y", "z"])
STARTS = {
    "array": START.to_numpy(),
    "table in another order": START.iloc[::-1, ::-1],
    "mapping": {"z": [3, 6], "x": {"a": 4, "b": 1}, "y": pd.Series({"a": 5, "b": 2})},
}
BAD = {
    "t_end zero": ({"t_end": 0}, "t_end must be positive"),
    "t_end infinite": ({"t_end": np.inf}, "t_end must be a finite number"),
    "t_end a span": ({"t_end": (0, 10)}, "t_end must be a finite number"),
    "dt zero": ({"dt": 0}, "dt must be positive"),
    "dt negative": ({"dt": -0.1}, "dt must be positive"),
    "dt NaN": ({"dt": np.nan}, "dt must be a finite number"),
    "dt hopeless": ({"dt": 1e-20}, "larger dt"),
    "transient late": ({"transient": 2}, "transient must be"),
    "transient negative": ({"transient": -1}, "transient must be"),
    "samples zero": ({"samples": 0}, "samples must be a whole number"),
    "samples fractional": ({"samples": 2.5}, "samples must be a whole number"),
    "method unknown": ({"method": "RK45"}, "not a method.*'dopri5'"),
    "method without dt": ({"method": "rk4"}, "give dt="),
    "rtol negative": ({"rtol": -1}, "rtol must be"),
    "atol negative": ({"atol": -1}, "atol must be"),
    "no tolerance": ({"rtol": 0, "atol": 0}, "rtol must be"),
    "seed negative": ({"seed": -1}, "seed must be"),
    "seed fractional": ({"seed": 1.5}, "seed must be"),
    "x0 transposed": ({"x0": np.ones((3, 2))}, r"x0 has shape \(3, 2\).*\(2, 3\)"),
    "x0 NaN": ({"x0": np.full((2, 3), np.nan)}, "x0 is nan"),
    "x0 ragged": ({"x0": [[1, 2, 3], [4]]}, "x0 must be.*equal length"),
    "x0 of an unknown variable": ({"x0": {"v": 1}}, "'v' is not a variable"),
    "x0 of an unknown node": ({"x0": {"x": {"c": 1}}}, "names 'c'"),
    "stop a number": ({"stop": 3}, "stop must be a function"),
    "stop of one boolean": ({"stop": lambda run: True}, "one boolean for each sample"),
    "stop of numbers": ({"stop": lambda run: run.t}, "one boolean for each sample"),
}


@pytest.mark.parametrize("case", BAD)
@pytest.mark.parametrize("run", [gd.simulate, gd.stream])
def test_bad_option_is_refused_by_name(run, case):
    options, message = BAD[case]
    with pytest.raises(gd.InputError, match=message):
        next(run(PAIR, **{"t_end": 1} | options))


def test_stream_refuses_a_misspelt_option_before_the_first_part():
    with pytest.raises(gd.InputError, match="Did you mean 'samples'"):
        gd.stream(PAIR, 1, sample=3)


def test_a_hopeless_tau_is_refused():
    layer = gd.Blinking(tp.path(2), gd.couplings.sine(), p=0.5, tau=1e-20)
    with pytest.raises(gd.InputError, match="larger tau"):
        gd.simulate(gd.Network(gd.models.kuramoto, layer), 1)


def test_a_run_is_continued_only_forwards_and_on_its_own_nodes():
    run = gd.simulate(PAIR, 1)
    with pytest.raises(gd.InputError, match="t_end counts from time 0"):
        gd.simulate(PAIR, 1, x0=run)
    with pytest.raises(gd.InputError, match="other nodes"):
        gd.simulate(gd.models.lorenz, 2, x0=run)


def test_a_bare_start_is_refused_where_integer_labels_are_out_of_order():
    with pytest.raises(gd.InputError, match="x0 is a bare array"):
        gd.simulate(gd.Network(gd.models.kuramoto, nodes=nx.path_graph([0, 2, 1])), 1, x0=[0, 0, 1])


@pytest.mark.parametrize("form", STARTS)
def test_start_in_each_form(form):
    run = gd.simulate(PAIR, 0.1, x0=STARTS[form])
    pd.testing.assert_frame_equal(run.x0, START)
    np.testing.assert_array_equal(run.states[0], START)


def test_what_the_start_leaves_out_is_drawn_as_if_nothing_were_given():
    expected = gd.simulate(PAIR, 0.1, seed=1).x0
    expected["y"] = 7.0
    pd.testing.assert_frame_equal(gd.simulate(PAIR, 0.1, seed=1, x0={"y": 7}).x0, expected)


def test_random_starts_fill_the_box_and_the_circle_independently():
    model = gd.model(start={"y": (3, 5)}, angles="z")(lambda x, y, z: (0, 0, 0))
    start = gd.simulate(gd.Network(model, nodes=range(4000)), 1, samples=1, seed=1).x0
    for name, (low, width) in {"x": (-1, 2), "y": (3, 2), "z": (-np.pi, 2 * np.pi)}.items():
        assert stats.kstest(start[name], stats.uniform(low, width).cdf).pvalue > 1e-3
    assert np.abs(start.corr() - np.eye(3)).max(axis=None) < 0.06


def test_a_drawn_seed_is_recorded_and_replays_the_run():
    first, second = gd.simulate(PAIR, 1), gd.simulate(PAIR, 1)
    assert not first.x0.equals(second.x0)
    np.testing.assert_array_equal(gd.simulate(PAIR, 1, seed=float(first.seed)).states, first.states)


@pytest.mark.parametrize(
    ("options", "times"),
    [({"samples": 1}, [3]), ({"samples": 4}, [0, 1, 2, 3]), ({"samples": 3, "transient": 2}, [2, 2.5, 3])],
)
def test_samples_lie_evenly_with_both_ends_and_angles_stay_unwrapped(options, times):
    run = gd.simulate(gd.models.kuramoto(omega=10), 3, x0=[0], **options)
    assert run.t.tolist() == times
    np.testing.assert_allclose(run.states.ravel(), 10 * run.t)
