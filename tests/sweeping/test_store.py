import errno
import functools
import json
import os
import shutil
import signal
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

import graphdyn as gd
import topologies as tp
from graphdyn._sweeping import writer

END = {"end": lambda run: run.states[-1, 0, 0]}
OPTIONS = {"t_end": 1, "samples": 2, "seed": 3, "measure": END}
same = functools.partial(assert_frame_equal, check_exact=True)


@pytest.fixture
def store(tmp_path):
    return tmp_path / "study"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("*.parquet")}


def test_pandas_opens_the_table_with_its_settings(ring, store):
    table = gd.sweep(ring, {"strength": {"weak": 1, "strong": 2}}, trials=3, store=store, **OPTIONS)
    stored = pd.read_parquet(store)
    same(stored.sort_values("seed", ignore_index=True), table.sort_values("seed", ignore_index=True))
    assert (stored.attrs["seed"], stored.attrs["format_version"]) == (3, 1)
    assert stored.attrs["package_version"] == gd.__version__
    assert stored.attrs["options"]["t_end"] == 1


@pytest.mark.parametrize(
    ("first", "second", "new"),
    [
        ({"over": {"strength": [1, 2]}}, {}, 0),
        ({"over": {"strength": [1, 2]}}, {"trials": 3, "workers": 1}, 4),
        ({"over": {"strength": [1, 2]}, "trials": 3}, {"trials": 1}, 0),
        ({"over": {"strength": [1, 2]}}, {"over": {"strength": np.array([2, 1.5, 1])}}, 1),
        ({"over": {"strength": [1, 2]}}, {"over": {"strength": [2, 3]}}, 1),
        ({"over": {"strength": [1, 1]}}, {"over": {"strength": [1, 2, 1, 1]}}, 2),
        ({"over": {"strength": [1], "size": [3]}}, {"over": {"size": [4, 3], "strength": [1]}}, 1),
        ({"over": {"strength": [1, 2]}}, {"over": pd.DataFrame({"strength": [3, 2, 1]})}, 1),
        ({"over": {"strength": [1]}, "paired": True}, {"over": {"strength": [1, 2]}, "trials": 2}, 3),
        ({"x0": lambda rng: rng.random(4), "trials": 2}, {"trials": 5}, 3),
        ({"over": {"x0": [np.zeros(4)]}}, {"over": {"x0": [np.ones(4), np.zeros(4)]}}, 1),
        ({"over": {"x0": [{"theta": 1}]}}, {"over": {"x0": [{"theta": 1}, {"theta": 2}]}}, 1),
        ({"over": {"dt": [None]}}, {"over": {"dt": [None, 0.1]}}, 1),
        (
            {"over": {"strength": [1, 2]}, "carry": "strength"},
            {"over": {"strength": [1, 2, 1]}, "trials": 2},
            4,
        ),
    ],
)
def test_a_second_sweep_runs_only_what_is_missing(ring, store, ran, first, second, new):
    rows = len(gd.sweep(ring, store=store, **OPTIONS, **first))
    parts = {name: data for name, data in contents(store).items() if name.startswith("part")}
    ran.clear()
    table = gd.sweep(ring, store=store, **OPTIONS | first | second | {"seed": None})
    assert len(ran) == new and len(pd.read_parquet(store)) == rows + new
    assert parts.items() <= contents(store).items()
    same(table, gd.sweep(ring, **OPTIONS | first | second))


def network(strength, graph=None, p=0.5, node=None):
    layer = gd.Blinking(graph or tp.ring(4), gd.couplings.sine(strength=strength), p=p, tau=0.25)
    return gd.Network(node or gd.models.kuramoto(omega=1), layer)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seed": 4}, "seed: was 3, now 4"),
        ({"paired": True}, "paired: was False"),
        ({"t_end": 2}, "t_end: was 1, now 2"),
        ({"rtol": 1e-3}, "rtol: was 1e-06"),
        ({"x0": np.zeros(4)}, "x0: was None"),
        ({"stop": lambda run: run.t > 5}, "stop: was None"),
        ({"carry": "strength"}, "carry: was None"),
        ({"measure": {"end": lambda run: run.states[-1, 1, 0]}}, "measure > end: its code differs"),
        ({"measure": END | {"more": len}}, "measure > more: was absent"),
        ({"over": {"strength": {"a": 1, "b": 2.5}}}, r"(?s)strength='b'.*the network differs.*its value"),
        ({"build": lambda strength: network(strength, p=0.6)}, "the network differs"),
        ({"build": lambda strength: network(strength, tp.path(4))}, "the network differs"),
        ({"build": lambda strength: network(strength, node=gd.model(lambda theta: 2))}, "network differs"),
        (
            {"build": lambda strength: network(strength, p=0.6), "over": {"strength": [7]}},
            "outside this grid",
        ),
    ],
)
def test_a_change_is_refused_and_named(store, ran, change, message):
    options = OPTIONS | {"build": network, "over": {"strength": {"a": 1, "b": 2}}, "store": store}
    gd.sweep(**options)
    before = contents(store)
    ran.clear()
    with pytest.raises(gd.InputError, match=message):
        gd.sweep(**options | change | {"trials": 2})
    assert not ran and contents(store) == before


def test_a_fixed_network_is_compared_value_by_value(store):
    gd.sweep(network(1), store=store, **OPTIONS)
    with pytest.raises(gd.InputError, match=r"layers > 0 > coupling > strength: was 1\.0, now 2\.0"):
        gd.sweep(network(2), store=store, **OPTIONS)


def test_tangent_systems_are_compared_too(store, ran):
    def exponents(node):
        def pair(strength):
            return gd.Network(node, gd.Fixed(tp.path(2), gd.couplings.diffusive("x", strength=strength)))

        return gd.stability.transverse_exponent(pair, {"strength": [1, 2]}, t_end=1, seed=1, store=store)

    same(exponents(gd.models.cnn_cell()), exponents(gd.models.cnn_cell()))
    assert len(ran) == 2
    with pytest.raises(gd.InputError, match="the network differs"):
        exponents(gd.models.cnn_cell(bias=0.1))


def test_a_chain_can_grow_only_at_its_end_and_mends_a_gap(ring, store):
    def chain(values, **more):
        return gd.sweep(ring, {"strength": values}, carry="strength", **OPTIONS, **more)

    for length in (1, 2, 3):
        chain([1, 2, 3][:length], store=store)
    with pytest.raises(gd.InputError, match="only at the end"):
        chain([1, 1.5, 2, 3], store=store)
    (store / "part-000002.parquet").unlink()
    same(chain([1, 2, 3, 4], store=store), chain([1, 2, 3, 4]))
    assert sorted(pd.read_parquet(store)["step"]) == [0, 1, 2, 3]


def test_rows_before_an_error_in_build_are_kept_for_the_mended_build(store, ran):
    over = {"strength": range(-20, 5)}
    with pytest.raises(ZeroDivisionError):
        gd.sweep(lambda strength: network(1 / strength), over, store=store, **OPTIONS)
    assert len(pd.read_parquet(store)) == 20
    gd.sweep(lambda strength: network(strength and 1 / strength), over, store=store, **OPTIONS)
    assert len(ran) == 25


SAMPLES = [
    *(None, True, np.False_, 1, 2**62 + 1, np.int8(3), np.uint64(7), 0.1, np.float32(0.1), np.nan, -np.inf),
    *("", "é", [], [1, 2], [0.5, None], (1, 2), [(1, 2), (3,)], [["a"], []], np.arange(3), np.ones((2, 2))),
    *(np.empty((0, 2)), np.array(["a", "bc"]), np.array([True]), np.float32([0.1, np.nan]), np.array(2.5)),
    *({"a": 1}, {"a": "x", "seed": 2}, {0: 1.5}, ZeroDivisionError),
]


def sample(run):
    if (value := SAMPLES[run.point["index"]]) is ZeroDivisionError:
        raise value
    return value


@settings(max_examples=40)
@given(st.lists(st.integers(0, len(SAMPLES) - 1), min_size=2, max_size=5, unique=True), st.integers(1, 3))
def test_any_mixture_of_results_comes_back_exactly(indices, stride):
    def table(indices, store=None):
        options = OPTIONS | {"measure": sample, "store": store}
        with warnings.catch_warnings(action="ignore", category=UserWarning):
            return gd.sweep(lambda index: network(1), {"index": indices}, **options)

    with tempfile.TemporaryDirectory() as store:
        for count in [*range(1, len(indices), stride), len(indices)]:
            table(indices[:count], store)
            assert len(pd.read_parquet(store)) == count
        resumed, whole = table(indices, store), table(indices)
    assert resumed.dtypes.equals(whole.dtypes)
    assert repr(resumed.to_dict("list")) == repr(whole.to_dict("list"))


@pytest.mark.filterwarnings("ignore:Of . runs")
def test_pandas_sees_the_columns_and_types_of_later_parts(store):
    indices = [-1, 3, 7, 12]
    for count in range(1, 5):
        over = {"index": indices[:count]}
        gd.sweep(lambda index: network(1), over, store=store, **OPTIONS | {"measure": sample})
    stored = pd.read_parquet(store)
    assert list(stored)[-3:] == ["value", "value (string)", "reason"]
    assert stored["value"].dropna().tolist() == [1, 0.1] and stored["value (string)"][3] == "é"


@pytest.mark.parametrize("bad", [1j, 2**70, {1}, [1, "a"], np.array([1j]), pd.DataFrame({"a": [1]})])
def test_a_result_that_parquet_cannot_hold_is_refused_at_once(ring, store, ran, bad):
    options = OPTIONS | {"measure": lambda run: bad if run.point["strength"] == 2 else 0, "workers": 1}
    with pytest.raises(gd.InputError, match=r"measure 'value' returned(.|\n)*store cannot hold"):
        gd.sweep(ring, {"strength": range(1000)}, dt=0.1, store=store, **options)
    assert {0, 1} <= {*pd.read_parquet(store)["strength"]} and len(ran) < 1000


def test_a_full_disk_leaves_what_was_there(ring, store, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    gd.sweep(ring, trials=2, store=store, **OPTIONS)
    before = sorted(store.iterdir())
    with monkeypatch.context() as patch, pytest.raises(gd.GraphdynError, match="No space left") as caught:
        patch.setattr(os, "fsync", full)
        gd.sweep(ring, trials=5, store=store, **OPTIONS)
    assert isinstance(caught.value, OSError) and sorted(store.iterdir()) == before
    same(gd.sweep(ring, trials=5, store=store, **OPTIONS), gd.sweep(ring, trials=5, **OPTIONS))


def test_folders_that_are_not_this_store(ring, store):
    def sweep(folder=store):
        return gd.sweep(ring, trials=2, store=folder, **OPTIONS)

    table, part = sweep(), store / "part-000001.parquet"
    with pytest.raises(gd.InputError, match="is a file"):
        sweep(part)
    with pytest.raises(gd.InputError, match="holds other files"):
        sweep(store.parent)
    (store / "columns.parquet").unlink()
    sweep()
    assert list(pd.read_parquet(store)) == list(table)
    rows = pq.read_table(part)
    header = json.loads(rows.schema.metadata[b"graphdyn"]) | {"format_version": 99}
    pq.write_table(rows.replace_schema_metadata({"graphdyn": json.dumps(header)}), part)
    with pytest.raises(gd.InputError, match=r"version 99.*upgrade"):
        sweep()
    part.write_bytes(part.read_bytes()[:-20])
    with pytest.raises(gd.InputError, match=r"part-000001\.parquet is damaged"):
        sweep()
    part.unlink()
    same(sweep(), table)


def test_rows_are_readable_while_the_sweep_goes_on_and_share_a_file(store, wait_for, monkeypatch):
    def build(strength):
        if strength and strength % 16 == 0:
            wait_for(lambda: len(pd.read_parquet(store)) >= strength - 8)
        return network(strength)

    monkeypatch.setattr(writer, "_SECONDS", 0.01)
    monkeypatch.setattr("graphdyn._sweeping.workers._MOST_ROWS", 1)
    gd.sweep(build, {"strength": range(64)}, store=store, **OPTIONS)
    assert sorted(contents(store)) == ["columns.parquet", "part-000001.parquet"]


SCRIPT = """
    import os, sys, time
    import graphdyn as gd, topologies as tp
    {comment}
    def end(run):
        time.sleep(float(os.getenv("PAUSE", 0)))
        return run.states[-1, 0, 0] if run.status in {{"ok", "stopped", "other"}} else None

    def build(strength):
        layer = gd.Blinking(tp.ring(4), gd.couplings.sine(strength=strength), p=0.5, tau=0.25)
        return gd.Network(gd.models.kuramoto(omega=1), layer)

    options = dict(trials=100, t_end=1, samples=2, workers=1, measure={{"end": end}}, store=sys.argv[1])
    gd.sweep(build, {{"strength": [1, 2]}}, **options).to_pickle(sys.argv[2])
"""


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_killed_then_interrupted_then_started_twice(ring, store, tmp_path, launch, wait_for):
    def count():
        return len(pd.read_parquet(store)) if store.exists() else 0

    for ending in (signal.SIGKILL, signal.SIGINT):
        before, process = count(), launch(SCRIPT.format(comment=""), store, os.devnull, PAUSE="0.1")
        wait_for(lambda: count() > before or process.poll())  # noqa: B023
        process.send_signal(ending)
        assert process.wait() == -ending and before < count() < 200
    (store / ".half.graphdyn-tmp").write_text("left by a kill")
    outputs = [tmp_path / "first", tmp_path / "second"]
    script = SCRIPT.format(comment="\n    # The lines have moved.\n")
    for process in [launch(script, store, output, PAUSE="0.003") for output in outputs]:
        assert process.wait() == 0, process.stderr.read()
    seed = pd.read_parquet(store).attrs["seed"]
    for output in outputs:
        same(
            pd.read_pickle(output),
            gd.sweep(ring, {"strength": [1, 2]}, trials=100, **OPTIONS | {"seed": seed}),
        )
    assert count() == 200 and not [*store.glob("*tmp")]


def test_the_sample_of_format_1_opens_and_resumes(ring, store, ran):
    shutil.copytree(Path(__file__).with_name("samples") / "sweep-1", store)
    stored = pd.read_parquet(store)
    measure = {"amplitude": functools.partial(gd.metrics.amplitude, variable="theta")}
    with pytest.warns(UserWarning, match="2 rows from graphdyn 0.1.0"):
        table = gd.sweep(
            ring, {"strength": [1, 2, 3]}, carry="strength", t_end=1, measure=measure, store=store
        )
    assert len(ran) == 1
    same(table[:2], stored)
