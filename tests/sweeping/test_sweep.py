import _thread
import itertools
import signal
import threading
import time
import warnings

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import graphdyn as gd
import topologies as tp

END = {"end": lambda run: run.states[-1, 0, 0]}


@gd.model
def growth(x, *, rate=-1.0, square=0.0):
    return rate * x + square * x**2


def test_rows_are_in_grid_order_and_solve_the_equation():
    over = {"rate": {"slow": -1, "fast": -2}, "t_end": [1, 2, 3]}
    table = gd.sweep(growth, over, trials=2, x0=lambda rng: [rng.random()], measure=END, rtol=1e-10, seed=1)
    assert list(table) == ["rate", "t_end", "trial", "seed", "status", "end"]
    assert table.iloc[:, :3].to_numpy().tolist() == [*map(list, itertools.product(*over.values(), [0, 1]))]
    starts = [np.random.default_rng(seed).random() for seed in table["seed"]]
    expected = starts * np.exp(table["rate"].map(over["rate"]) * table["t_end"])
    np.testing.assert_allclose(table["end"], expected, rtol=1e-5)
    assert table["seed"].is_unique and table["seed"].max() < 2**53


@given(st.integers(1, 4), st.integers(1, 11), st.sampled_from([None, 0.1]), st.integers(0, 2**64 - 1))
def test_simulate_replays_any_row_for_any_threads_and_batches(ring, workers, trials, dt, seed):
    options = {"t_end": 1, "samples": 3, "dt": dt}
    over = {"strength": [0.5, 2], "size": [3, 9]}
    table = gd.sweep(ring, over, trials=trials, workers=workers, seed=seed, **options)
    for row in table.iloc[::3].itertuples():
        replay = gd.simulate(ring(row.strength, row.size), seed=row.seed, **options)
        assert np.array_equal(row.run.states, replay.states)
        assert row.run.point == {"strength": row.strength, "size": row.size}


def test_a_seed_follows_from_labels_and_trial_alone(ring):
    def seeds(over, **options):
        table = gd.sweep(ring, over, t_end=0.1, seed=5, measure={}, **options)
        return table.set_index(["strength", "size", "trial"])["seed"].to_dict()

    few = seeds({"strength": [2], "size": [3]}, trials=2)
    assert few.items() <= seeds({"size": [4, 3], "strength": [1.5, 2.0]}, trials=3).items()
    assert few.items() <= seeds(pd.DataFrame({"strength": [1, 2], "size": [4, 3]}), trials=2).items()
    assert len({*seeds({"strength": [1, 2], "size": [3, 4]}, trials=3, paired=True).values()}) == 3


def test_the_drawn_seed_is_recorded_and_no_global_generator_is_touched(ring):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    table = gd.sweep(ring, trials=3, t_end=1, measure=END)
    assert_frame_equal(table, gd.sweep(ring, trials=3, t_end=1, measure=END, seed=table.attrs["seed"]))
    assert np.array_equal(before, np.random.get_state()[1])  # noqa: NPY002


def test_rng_builds_a_fresh_graph_for_each_trial():
    def build(rng):
        layer = gd.Fixed(tp.erdos_renyi(8, 0.5, seed=rng), gd.couplings.sine())
        return gd.Network(gd.models.kuramoto(), layer)

    table = gd.sweep(build, trials=4, t_end=1, seed=1)
    assert len({run.network.layers[0].graph for run in table["run"]}) == 4
    for seed, run in zip(table["seed"], table["run"], strict=True):
        assert gd.simulate(build(np.random.default_rng(seed)), t_end=1, seed=seed).final.equals(run.final)


@pytest.mark.parametrize("t_end", ["horizon", lambda horizon: horizon])
def test_an_option_can_follow_a_swept_name(t_end):
    table = gd.sweep(growth, {"horizon": [1, 2]}, t_end=t_end, measure=lambda run: run.t[-1])
    assert table["value"].tolist() == [1, 2]


def test_carry_shows_hysteresis():
    @gd.model
    def switch(x, *, push=0.0):
        return x - x**3 + push

    over = {"t_end": [30, 30], "push": [-1, 0, 1, 0, -1]}
    table = gd.sweep(switch, over, carry="push", x0=[0], measure=END)
    assert table["step"].tolist() == [0, 1, 2, 3, 4] * 2
    np.testing.assert_allclose(table["end"], [-1.3247, -1, 1.3247, 1, -1.3247] * 2, atol=1e-3)


def test_each_run_of_a_chain_has_its_own_noise():
    options = {"x0": [0], "t_end": 1, "dt": 0.25, "samples": 1, "noise": {"x": 1}, "measure": END, "seed": 1}
    table = gd.sweep(growth, {"rate": [0] * 16}, carry="rate", trials=200, **options)
    # Brownian motion has the variance t. With the same noise in each run, it would be t squared.
    assert table.query("step == 15")["end"].var() == pytest.approx(16, rel=0.3)


@pytest.mark.parametrize("paired", [False, True])
def test_a_chain_has_one_graph_and_fresh_switching_and_replays(paired):
    def build(strength, p, rng):
        graph = tp.erdos_renyi(8, 0.5, seed=rng)
        layer = gd.Blinking(graph, gd.couplings.sine(strength=strength), p=p, tau=0.25)
        return gd.Network(gd.models.kuramoto(), layer)

    over = {"strength": [1, 2, 1], "p": [0.4, 0.5]}
    table = gd.sweep(build, over, carry="strength", trials=2, paired=paired, t_end=1, seed=1)
    assert table["seed"].nunique() == (6 if paired else 12)
    for _, chain in table.groupby(["p", "trial"]):
        assert len({run.network.layers[0].graph for run in chain["run"]}) == 1
        assert len({run.active_edges(0).to_csv() for run in chain["run"]}) == 3
        state = None
        for row in chain.itertuples():
            network = build(row.strength, row.p, np.random.default_rng(chain["seed"].iloc[0]))
            state = gd.simulate(network, t_end=1, x0=state, seed=row.seed).final
            assert state.equals(row.run.final)


def test_a_measure_that_writes_to_its_run_does_not_change_the_chain():
    def vandal(run):
        end = run.states[-1, 0, 0]
        run.states[:] = 0
        return end

    table = gd.sweep(growth, {"rate": [-1, 2]}, carry="rate", x0=[1], t_end=1, measure=vandal)
    np.testing.assert_allclose(table["value"], np.exp([-1, 1]), rtol=1e-4)


def test_stop_ends_each_run_on_its_own():
    options = {"x0": [1], "t_end": 2, "samples": 201, "stop": lambda run: run["x"] < 0.5}
    table = gd.sweep(growth, {"rate": [-1, -2, 1]}, measure=lambda run: run.t[-1], **options)
    assert table["status"].tolist() == ["stopped", "stopped", "ok"]
    np.testing.assert_allclose(table["value"], [0.70, 0.35, 2])


def test_failures_mark_their_own_rows_with_one_warning():
    measure = END | {"inverse": lambda run: 1 / run.point["square"], "never": lambda run: run["y"]}
    with pytest.warns(UserWarning, match="Of 3 runs, 2 failed and 1 diverged") as caught:
        table = gd.sweep(growth, {"square": [0, 9, -2]}, x0=[1], t_end=1, measure=measure)
    assert len(caught) == 1 and caught[0].filename == __file__
    assert list(table)[3:] == ["status", "end", "inverse", "never", "reason"]
    assert table["status"].tolist() == ["failed", "diverged", "failed"]
    assert "'inverse' raised ZeroDivisionError" in table["reason"][0]
    assert table["end"].isna().tolist() == [False, True, False] and table["inverse"][2] == -0.5


def test_spread_columns_have_one_name_whichever_measures_fail():
    measure = {
        "a": lambda run: {"mean": 1},
        "b": lambda run: {"mean": 1 / run.point["rate"]},
        "c": lambda run: pd.Series([3, 4]),
        "d": lambda run: {"own": 5, "a_mean": 6} if run.point["rate"] else None,
    }
    with pytest.warns(UserWarning, match="1 failed"):
        table = gd.sweep(growth, {"rate": [0, 1]}, t_end=1, measure=measure)
    assert list(table)[4:-1] == ["a_mean", "b_mean", "c_0", "c_1", "own", "a_mean_"]
    assert table["a_mean"].tolist() == [1, 1] and table.iloc[1, 4:-1].tolist() == [1, 1, 3, 4, 5, 6]


def test_a_series_with_a_label_twice_is_not_cut_down_to_one_value():
    with pytest.warns(UserWarning, match="1 failed.*a label twice"):
        gd.sweep(growth, t_end=1, measure=lambda run: pd.Series([1, 2], ["a", "a"]))


def test_a_measured_array_does_not_keep_its_batch_alive():
    table = gd.sweep(growth, trials=2, t_end=1, measure=lambda run: run.states[-1, 0])
    assert table["value"][0].base is None


def test_trials_that_cannot_differ_draw_a_warning(ring):
    with pytest.warns(UserWarning, match="cannot differ"):
        gd.sweep(growth, trials=2, x0=[1], t_end=1)
    with warnings.catch_warnings(action="error"):
        gd.sweep(ring, trials=2, x0=np.zeros(4), t_end=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"over": {"rate": []}}, "is empty"),
        ({"over": {"rate": 1}}, "must be a sequence"),
        ({"over": {"rate": {1, 2}}}, "must be a sequence"),
        ({"over": [1, 2]}, "over must map"),
        ({"over": {"rat": [1]}}, "nothing uses it"),
        ({"over": {"seed": [1]}}, "cannot use the name"),
        ({"over": {"t_end": [1]}}, "both in over"),
        ({"over": {"rate": [1], "step": [1]}, "carry": "rate"}, "'step'"),
        ({"carry": "rate"}, "not a name in over"),
        ({"trials": 0}, "trials must be"),
        ({"trials": 10**13}, "Sweep fewer"),
        ({"workers": 0}, "workers must be"),
        ({"sample": 3}, "Did you mean 'samples'"),
        ({"x0": lambda size: size}, "asks for 'size'"),
        ({"measure": {"x": 1}}, "measure must map"),
        ({"measure": {"seed": len}}, "already a column"),
        ({"executor": 4}, "use workers="),
        ({"store": True, "measure": END}, "local path"),
        ({"store": "anywhere"}, "give measure="),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(gd.InputError, match=message):
        gd.sweep(growth, t_end=1, **options)


def test_an_error_in_build_names_its_point():
    with pytest.raises(ZeroDivisionError, match="tau=0, trial 0"):
        gd.sweep(lambda tau: growth(rate=1 / tau), {"tau": [1, 0]}, t_end=1)


@pytest.mark.parametrize(("progress", "shown"), [(True, True), (False, False), (None, False)])
def test_progress_goes_to_standard_error(progress, shown, capsys):
    gd.sweep(growth, trials=20, t_end=1, progress=progress)
    output = capsys.readouterr()
    assert output.out == "" and ("20/20" in output.err) == shown


def test_ctrl_c_ends_an_endless_sweep_and_its_threads(ring, wait_for, ran, request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))

    def interrupt():
        wait_for(lambda: ran)
        time.sleep(0.1)
        _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        threading.Thread(target=interrupt).start()
        gd.sweep(ring, trials=64, t_end=1e9, dt=0.1, samples=1)
    wait_for(lambda: not any(thread.name.startswith("graphdyn") for thread in threading.enumerate()))
