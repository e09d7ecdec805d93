"""Stores and run files that graphdyn 0.1.0 wrote, from samples/cases.py."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

import graphdyn as gd

SAMPLES = Path(__file__).with_name("samples")
STORES = ["events", "noise", "chain", "network", "networks", "exponents"]
same_python = pytest.mark.skipif(
    sys.version_info[:2] != (3, 11), reason="the samples hold 3.11's instructions"
)


def cases(old="", new=""):
    source, names = (SAMPLES / "cases.py").read_text(), {"__name__": "__main__"}
    assert old in source
    exec(compile(source.replace(old, new), "cases.py", "exec"), names)
    return names


@pytest.fixture
def copy(tmp_path):
    return lambda name: shutil.copytree(SAMPLES / f"0.1.0-{name}", tmp_path / name)


def going_on(sweep, store, **options):
    with pytest.warns(UserWarning, match="from graphdyn 0.1.0") as caught:
        table = sweep(store=store, **options)
    assert len(caught) == 1
    return table


def in_order(table):
    return table.sort_values([name for name in ("step", "seed") if name in table], ignore_index=True)


@same_python
@pytest.mark.parametrize("name", STORES)
def test_a_store_opens_whole_and_goes_on_with_one_warning(name, copy):
    store, sweep = copy(name), cases()[name]
    stored = pd.read_parquet(store)
    table = going_on(sweep, store, trials=3)
    assert_frame_equal(in_order(table[table["trial"] < 2]), in_order(stored), check_exact=True)
    assert len(pd.read_parquet(store)) == len(table) == len(stored) * 3 // 2
    assert_frame_equal(
        going_on(cases()[name], store, trials=4).query("trial < 3").reset_index(drop=True), table
    )


@pytest.mark.parametrize(
    ("name", "column"),
    [("events", "crossings"), ("network", "path"), ("networks", "path"), ("exponents", "exponent")],
)
def test_rows_without_noise_come_out_nearly_as_they_did(name, column):
    tolerance = 0.01 if column == "path" else 1e-4  # there, 0.1.0's fixed steps crossed the edges of a pulse
    stored, fresh = pd.read_parquet(SAMPLES / f"0.1.0-{name}"), cases()[name](trials=2, seed=7)
    np.testing.assert_allclose(*(np.hstack([*in_order(x)[column]]) for x in (fresh, stored)), rtol=tolerance)


@same_python
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("events", "LEAK = 0.8", "LEAK = 0.81"),
        ("events", "p=0.5, tau=0.25", "p=0.5, tau=0.26"),
        ("events", "(v - 0.5) / 3", "(v - 0.6) / 3"),
        ("events", "t_end=4,", "t_end=4, rtol=1e-8,"),
        ("noise", "(2 - target.v)", "(2 + target.v)"),
        ("noise", "0.125 * v", "0.25 * v"),
        ("chain", "lambda v: -v", "lambda v: -2 * v"),
        ("chain", "np.sin(3 * t)", "np.cos(3 * t)"),
        ("chain", '"v", strength=strength', '"v", strength=2 * strength'),
        ("chain", "[1, 2, 1]", "[1, 3, 1]"),
        ("chain", "0.375", "0.5"),
        ("network", "LEAK = 0.8", "LEAK = 0.800001"),
        ("network", "t < 0.75", "t < 0.7501"),
        ("network", "+ 0.25) * 10", "+ 0.25) * 11"),
        ("network", "blinking(0.625)", "blinking(0.75)"),
        ("network", "tp.ring(size)", "tp.path(size)"),
        ("networks", "blinking(1.5)", "blinking(2.5)"),
        ("networks", "LEAK = 0.8", "LEAK = 8"),
        ("exponents", "cnn_cell()", "cnn_cell(bias=0.1)"),
    ],
)
def test_a_change_is_refused_all_the_same(name, old, new, copy):
    store = copy(name)
    before = {path: path.read_bytes() for path in store.iterdir()}
    with pytest.raises(gd.InputError, match="from a different sweep"):
        cases(old, new)[name](trials=3, store=store)
    assert before == {path: path.read_bytes() for path in store.glob("*.parquet")}


@same_python
@pytest.mark.parametrize("name", ["network", "networks"])
def test_a_network_may_be_spelled_in_another_way(name, copy):
    going_on(cases("v * (1 - v**2 / 3)", "v - v * v * v / 3")[name], copy(name), trials=3)


@same_python
def test_an_edited_build_goes_on_if_its_rows_come_out_the_same(copy):
    going_on(cases("tp.ring(size)", "tp.ring(int(size))")["events"], copy("events"), trials=3)


@same_python
def test_a_user_can_vouch_for_an_edited_model_once(copy):
    store, sweep = copy("events"), cases("v**2", "v * v")["events"]
    with pytest.raises(gd.InputError, match=r"(?s)0\.1\.0.*neuron: its code differs.*verify=False"):
        sweep(store=store, trials=3)
    going_on(sweep, store, trials=3, verify=False)
    going_on(sweep, store, trials=4)


@same_python
def test_a_chain_goes_on_from_its_stored_end(copy):
    names = cases("[1, 2, 1]", "[1, 2, 1, 3]")
    store = copy("chain")
    end = pq.read_table(store / "part-000001.parquet").to_pandas().query("step == 2 and trial == 0")
    table = going_on(names["chain"], store)
    assert table["seed"].nunique() == 2 and table["path"][3][0] == end["graphdyn.final"].item()[-2]


@same_python
def test_rows_that_failed_for_a_full_disk_are_run_again(copy):
    store, sweep = copy("network"), cases()["network"]
    rows = pq.read_table(part := store / "part-000001.parquet")
    header = json.loads(rows.schema.metadata[b"graphdyn"])
    header["layouts"].append([[name, name, ["str", [], []]] for name in ("status", "reason")])
    reason = "measure 'end' raised WriteError: [Errno 28] Cannot write"
    rows = rows.drop_columns(["status", "graphdyn.layout"]).replace_schema_metadata(
        {"graphdyn": json.dumps(header)}
    )
    for name, cells in {
        "status": ["ok", "failed"],
        "reason": [None, reason],
        "graphdyn.layout": [0, 1],
    }.items():
        rows = rows.append_column(name, pa.array(cells))
    pq.write_table(rows, part)
    table = going_on(sweep, store, trials=2)
    assert table["status"].tolist() == pd.read_parquet(store)["status"].tolist() == ["ok", "ok"]


def test_a_run_file_has_the_formulas_that_were_written_and_goes_on():
    names, loaded = cases(), gd.load(SAMPLES / "0.1.0-formulas.npz")
    whole = names["formulas"](2)
    np.testing.assert_allclose(loaded.states, whole.states[:5], atol=1e-9)
    rest = gd.simulate(loaded.network, 2, dt=1 / 64, samples=5, x0=loaded)
    np.testing.assert_allclose(rest.states, whole.states[4:], atol=1e-9)
    lone, function = gd.Network(loaded.network.node(gain=2)), names["forced"].function
    for t, x, y in np.random.default_rng(1).uniform(-1, 4, (20, 3)):
        np.testing.assert_allclose(lone.rhs(t, [x, y]), function(x, y, t=t), rtol=1e-12)
