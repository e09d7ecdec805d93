"""Sweeps whose rows are columns of one problem, a network's parameters, and batched measures."""

import pickle
from concurrent.futures import Executor, Future

import numpy as np
import pandas as pd
import pytest

import graphdyn as gd
import topologies as tp
from graphdyn._engine.problem import Problem

LAST = gd.batched(lambda runs: runs.states[:, -1, 0, 0])
RING, STAR = tp.ring(5), tp.star(5)


@gd.model
def decay(x, *, rate=1.0, level=0.0):
    return level - rate * x


def two_layers(omega=1.0, first=0.3, second=0.2, **options):
    return gd.Network(
        gd.models.kuramoto(omega=omega),
        gd.Fixed(RING, gd.couplings.sine(strength=first), **options),
        gd.Fixed(STAR, gd.couplings.sine(strength=second)),
    )


def test_a_grid_is_one_problem_and_matches_the_closed_form(monkeypatch):
    made, init = [], Problem.__init__
    monkeypatch.setattr(Problem, "__init__", lambda *args: made.append(init(*args)))
    over = {"rate": np.linspace(0.5, 2, 40), "level": range(30), "x0": {k: [k] for k in (-1, 2)}}
    table = gd.sweep(decay, over, t_end=1, dt=0.01, samples=1, measure=LAST)
    rest = table["level"] / table["rate"]
    np.testing.assert_allclose(
        table["value"], rest + (table["x0"] - rest) * np.exp(-table["rate"]), atol=1e-7
    )
    assert len(made) == 1


@pytest.mark.parametrize(
    ("layer", "options"),
    [
        ({}, {}),
        ({}, {"dt": 0.1, "noise": {"theta": 0.1}}),
        ({}, {"events": {"top": gd.Event(lambda theta, omega: theta - omega)}}),
        ({}, {"stop": lambda run: run.t > run.network.node.parameters["omega"]}),
        ({}, {"method": "bdf"}),
        ({"delay": 0.3}, {"dt": 0.1}),
    ],
)
def test_a_network_gives_the_rows_of_a_function_that_builds_it(layer, options):
    over, options = {"omega": [0.5, 1, 3], (1, "strength"): [0.1, 0.7]}, options | {"t_end": 2, "samples": 20}
    table = gd.sweep(two_layers(**layer), over, trials=2, seed=1, **options)
    assert list(table)[:3] == ["omega", (1, "strength"), "trial"]
    for omega, strength, seed, run in zip(*(table[x] for x in [*over, "seed", "run"]), strict=True):
        again = gd.simulate(two_layers(omega, second=strength, **layer), seed=seed, **options)
        np.testing.assert_array_equal(run.states, again.states)
        pd.testing.assert_frame_equal(run.events, again.events)
        assert (run.status, run.point) == (again.status, {"omega": omega, (1, "strength"): strength})
        own = pickle.loads(pickle.dumps(run.network))
        assert [x.coupling.parameters["strength"] for x in own.layers] == [0.3, strength]


def test_constants_in_columns_keep_every_bit():
    @gd.model
    def odd(x, *, a=1.0, b=2.0, own=(1.0, 2.0, 3.0)):
        return (
            a**b
            + own**b
            - np.exp(a * own) * np.exp(x)
            + np.log(a) * np.tanh(b)
            + np.arctan2(a, own)
            - a**3 * x
        )

    def build(a, b):
        return gd.Network(odd(a=a, b=b), nodes=range(3))

    over, options = (
        {"a": np.linspace(0.1, 0.9, 30), "b": [2, 0.5, -1, 1.3]},
        {"t_end": 0.1, "dt": 0.1, "samples": 1},
    )
    for given in (build(1, 1), build):
        for row in gd.sweep(given, over, **options).itertuples():
            again = gd.simulate(build(row.a, row.b), seed=row.seed, **options)
            np.testing.assert_array_equal(row.run.states, again.states)


def test_the_method_under_switching_follows_each_rows_values():
    def build(rate=1.0):
        return gd.Network(decay(rate=rate), gd.Blinking(RING, gd.couplings.diffusive("x"), p=0.5, tau=0.001))

    table = gd.sweep(build(), {"rate": [1, 1000]}, t_end=0.01, measure=lambda run: run.options["method"])
    assert table["value"].tolist() == ["ssprk3", "dopri5"]


def test_the_method_under_noise_follows_each_rows_values():
    noise = gd.Noise({"x": lambda x, level: np.tanh(level * x)}, calculus="ito")
    options = {"t_end": 0.1, "dt": 0.01, "noise": noise, "measure": lambda run: run.options["method"]}
    assert gd.sweep(decay, {"level": [0.1, 100]}, **options)["value"].tolist() == ["heun", "euler"]


def test_a_network_takes_per_node_values_and_starts_from_a_function():
    network, over = (
        gd.Network(decay(rate=0), nodes=["a", "b"]),
        {"level": [{"a": 1, ...: 2}, 3], "x": [0, 10]},
    )
    table = gd.sweep(network, over, x0=lambda x: [x, -x], t_end=1, measure=lambda run: run.final["x"])
    np.testing.assert_allclose(table[["a", "b"]], [[1, 2], [11, -8], [3, 3], [13, -7]])
    table = gd.sweep(network, over | {"level": [1, 2]}, x0=lambda x: [x, -x], t_end=1, measure=LAST)
    np.testing.assert_allclose(table["value"], [1, 11, 2, 12])


@pytest.mark.parametrize(
    ("over", "message"),
    [
        ({"strength": [1]}, r"\(0, 'strength'\) or \(1, 'strength'\)"),
        ({(2, "strength"): [1]}, "not a parameter of this network"),
        ({"omega": [1], ("node", "omega"): [1]}, "the same parameter"),
        ({"omega": [1, np.nan]}, "(?s)finite number.*row 1"),
        ({"omega": [1], "x0": [[0] * 5, [0]]}, "(?s)shape.*row 1"),
        ({"omeg": [1]}, "nothing uses it"),
    ],
)
def test_bad_names_and_values_are_refused(over, message):
    with pytest.raises(gd.InputError, match=message):
        gd.sweep(two_layers(), over, t_end=1)


class Inline(Executor):
    def submit(self, function, *args):
        (future := Future()).set_result(function(*args))
        return future


@pytest.mark.parametrize("carry", [None, (0, "strength")])
def test_a_batched_table_is_the_same_by_any_route(tmp_path, carry):
    def at_once(runs):
        return {
            "end": runs.states[:, -1, :, 0],
            "twice": 2 * runs.points[0, "strength"],
            "t": [runs.t[-1]] * len(runs),
        }

    def alone(run):
        return {"end": run.states[-1, :, 0], "twice": 2 * run.point[0, "strength"], "t": run.t[-1]}

    def table(measure, **more):
        over = {"omega": [1, 2], (0, "strength"): [0.1, 0.2, 0.4]}
        return gd.sweep(two_layers(), over, trials=3, t_end=1, seed=1, carry=carry, measure=measure, **more)

    expected, measure = table({"m": alone, "last": LAST.__call__}), {"m": gd.batched(at_once), "last": LAST}
    for more in [{}, {"executor": Inline()}, {"store": tmp_path}, {"store": tmp_path}]:
        pd.testing.assert_frame_equal(table(measure, **more), expected, check_exact=True)
    ends = gd.batched(lambda runs: {"end": runs.states[:, -1, :, 0]})
    pd.testing.assert_frame_equal(table({"m": ends, "last": LAST}), expected.drop(columns=["twice", "t"]))
    assert len(pd.read_parquet(tmp_path)) == 18


def test_only_the_rows_at_fault_diverge_stop_or_fail():
    @gd.model
    def square(x, *, a=1.0):
        return a * x**2

    def picky(runs):
        assert (runs.points["a"] != -2).all()
        return runs.states[:, -1, 0, 0]

    options = {"x0": [1], "t_end": 1, "samples": 11, "measure": gd.batched(picky)}
    with pytest.warns(UserWarning, match="1 diverged"):
        table = gd.sweep(square, {"a": [-1, 4, -2, 0.5]}, **options)
    assert table["status"].tolist() == ["ok", "diverged", "failed", "ok"]
    np.testing.assert_allclose(table["value"], [0.5, np.nan, np.nan, 2], rtol=1e-5)
    table = gd.sweep(square, {"a": [0.5, -1, 0]}, stop=lambda run: run.states[:, 0, 0] < 0.7, **options)
    assert table["status"].tolist() == ["ok", "stopped", "ok"]
    np.testing.assert_allclose(table["value"], [2, 1 / 1.5, 1], rtol=1e-5)


def test_runs_with_other_times_are_in_other_batches():
    measure = gd.batched(lambda runs: np.full(len(runs), runs.t[-1]))
    table = gd.sweep(decay, {"rate": [1, 2], "t_end": [1, 2, 3]}, trials=2, measure=measure)
    assert (table["value"] == table["t_end"]).all()


def test_a_batched_measure_must_give_a_value_for_each_run():
    with pytest.raises(gd.InputError, match="a value for each run"):
        gd.sweep(decay, {"rate": [1, 2]}, t_end=1, measure=gd.batched(lambda runs: runs.states.max()))


@pytest.mark.parametrize("name", ["amplitude", "rms_distance", "time_to_sync", "winding_number"])
def test_scalar_metrics_take_a_batch(name):
    metric = getattr(gd.metrics, name)
    measure = {"all": metric, "some": lambda run: metric(run, "theta", nodes=iter([3, 1, 0]))}
    over, options = {(0, "strength"): [0, 0.5, 3]}, {"trials": 4, "t_end": 5, "samples": 50, "seed": 1}
    at_once = gd.sweep(two_layers(), over, measure={k: gd.batched(x) for k, x in measure.items()}, **options)
    assert at_once.equals(gd.sweep(two_layers(), over, measure=measure, **options))


@pytest.mark.parametrize("samples", [1, 37])
def test_a_batch_tells_rest_from_motion_in_each_run(samples):
    network = gd.Network(decay(level=[1, 1, 1, 1, 1.5]), gd.Fixed(RING, gd.couplings.diffusive("x")))
    over = {"rate": [1e-3, 2, 1e3], "strength": [0, 1, 1e3], "x0": {"even": [1] * 5, "odd": [1, 5, 3, 0, 9]}}
    measure = {
        "all": gd.metrics.rms_distance,
        "some": lambda run: gd.metrics.rms_distance(run, nodes=[0, 3]),
        "time": gd.metrics.time_to_sync,
    }
    options = {"t_end": 20, "transient": 15, "samples": samples, "seed": 1}
    at_once = gd.sweep(network, over, measure={k: gd.batched(x) for k, x in measure.items()}, **options)
    assert at_once.equals(gd.sweep(network, over, measure=measure, **options))
    assert 0 < (at_once["some"] == 0).sum() < len(at_once)


def test_a_batch_of_mixed_models_has_gaps_where_a_node_lacks_a_variable():
    network = gd.Network({"a": decay, "b": gd.models.kuramoto()})
    measure = {
        "x": gd.batched(lambda runs: runs.states[:, -1, :, 0]),
        "size": gd.batched(gd.metrics.amplitude),
    }
    table = gd.sweep(network, {"rate": [1, 2]}, x0={"x": 1}, t_end=1, measure=measure)
    np.testing.assert_allclose(np.stack(table["x"]), [[np.exp(-1), np.nan], [np.exp(-2), np.nan]], rtol=1e-5)
    assert table["size"].tolist() == [1, 1]
