"""A store, while files change, the disk fills and other programs read it."""

import errno
import os
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import graphdyn as gd
from graphdyn._storing import files
from graphdyn._sweeping import writer


@gd.model
def decay(x, *, rate=1.0):
    return -rate * x


@pytest.fixture
def store(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def study(store):
    def sweep(rates, measure, **options):
        return gd.sweep(decay, {"rate": rates}, x0=[1], t_end=1, measure=measure, store=store, **options)

    return sweep


@pytest.fixture
def level(tmp_path):
    (path := tmp_path / "level.txt").write_text("0.5")
    return path


@pytest.mark.parametrize(
    ("more", "options"),
    [([1, 2, 3], {}), ([3], {}), ([1, 2, 3], {"carry": "rate"}), ([1, 2, 3], {"dt": 0.1})],
)
def test_a_changed_file_that_a_measure_reads_is_refused(study, store, level, more, options):
    def above(run):
        return {"share": (run.states > np.loadtxt(level)).mean(), "ends": [run.t[0], None]}

    study([1, 2], above, **options)
    level.write_text("0.2")
    with pytest.raises(gd.InputError, match=r"(?s)run again, the row at rate=.*value: was.*share.*a file"):
        study(more, above, **options)
    assert len(pd.read_parquet(store)) == 2
    level.write_text("0.5")
    study(more, above, **options)
    assert len(pd.read_parquet(store)) == 3


def test_a_changed_file_that_stop_reads_is_refused_unless_vouched_for(study, level):
    options = {"measure": lambda run: 1, "stop": lambda run: run["x"] < float(level.read_text())}
    study([1], **options)
    level.write_text("0.1")
    with pytest.raises(gd.InputError, match="status: was 'stopped', now 'ok'"):
        study([1, 2], **options)
    assert len(study([1, 2], verify=False, **options)) == 2


def test_a_changed_file_that_build_reads_is_refused_from_outside_the_grid_too(store, level):
    def sweep(factors):
        def build(factor):
            return decay(rate=factor * float(level.read_text()))

        return gd.sweep(build, {"factor": factors}, t_end=1, measure=lambda run: 1, store=store)

    sweep([1, 2])
    level.write_text("0.25")
    for factors in ([1, 2, 3], [3]):
        with pytest.raises(gd.InputError, match="the network differs"):
            sweep(factors)


def test_rows_are_run_again_where_the_sweep_runs(study, level):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        options = {"measure": lambda run: [os.getpid(), float(level.read_text())], "executor": pool}
        study([1], **options)
        study([1, 2], **options)
        level.write_text("0.25")
        with pytest.raises(gd.InputError, match="another result"):
            study([1, 2, 3], **options)


def test_measures_that_never_repeat_themselves_are_no_change(study, tmp_path):
    measure = {
        "clock": lambda run: time.perf_counter(),
        "dice": lambda run: np.random.default_rng().random(3),
    }
    study([1, 2], measure)
    assert len(study([1, 2, 3], measure)) == 3


def test_a_measure_that_will_not_overwrite_its_file_is_no_change(study, tmp_path):
    def note(run):
        (tmp_path / str(run.seed)).mkdir()

    study([1, 2], note)
    assert study([1, 2, 3], note)["status"].tolist() == ["ok"] * 3


def test_few_rows_are_run_again_and_none_if_nothing_is_added(study):
    calls = []
    for count, expected in [(100, 100), (100, 0), (101, 7 + 1)]:
        calls.clear()
        study(range(count), lambda run: calls.append(1))
        assert len(calls) == expected


def test_a_disk_that_fills_under_a_measure_ends_the_sweep_and_loses_no_row(
    study, store, tmp_path, monkeypatch
):
    def keep(run):
        run.save(tmp_path / f"{run.point['rate']}.npz")
        return run.states[-1, 0, 0]

    def full(file, **arrays):
        if len([*tmp_path.glob("*.npz")]) >= 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        savez(file, **arrays)

    savez, rates = np.savez, np.linspace(0, 1, 8)
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space left"):
        patch.setattr(np, "savez", full)
        study(rates, keep, workers=1)
    assert pd.read_parquet(store)["status"].tolist() == ["ok"] * 3
    np.testing.assert_allclose(study(rates, keep)["value"], np.exp(-rates), rtol=1e-5)
    assert len([*tmp_path.glob("*.npz")]) == len(pd.read_parquet(store)) == 8


@pytest.mark.parametrize(
    ("options", "error"),
    [
        ({"measure": lambda run: np.empty(2**58)}, MemoryError),
        ({"measure": lambda run: __import__("a_package_that_is_missing")}, ImportError),
        ({"measure": lambda run: gd.load("a file that is missing")}, gd.InputError),
        ({"measure": lambda run: 1, "stop": lambda run: np.loadtxt("a file that is missing")}, OSError),
    ],
)
def test_no_other_fault_of_the_machine_is_stored_as_a_result(study, store, options, error):
    with pytest.raises(error):
        study([1], **options)
    assert pd.read_parquet(store).empty


@pytest.mark.parametrize("held", ["part-*", "*.parquet"])
def test_files_that_a_reader_holds_open_as_on_windows(study, store, held, monkeypatch, wait_for, caplog):
    def replace(draft, path):
        if path.exists() and path.match(held):
            raise PermissionError(errno.EACCES, "Access is denied")
        return rename(draft, path)

    def measure(run):
        wait_for(lambda: len([*store.glob("part-*")]) >= run.point["rate"])
        return {"x": run.states[-1, 0, 0]} | ({"late": 1} if run.point["rate"] == 3 else {})

    rename = Path.replace
    with monkeypatch.context() as patch:
        patch.setattr(writer, "_SECONDS", 0.01)
        patch.setattr(files, "_TRIES", 2)
        patch.setattr(Path, "replace", replace)
        table = study(range(4), measure, workers=1)
    assert pd.read_parquet(store)["x"].tolist() == table["x"].tolist()
    assert ("late" in pd.read_parquet(store)) == (held == "part-*") == (not caplog.text)
    study(range(4), measure)
    assert pd.read_parquet(store)["late"].count() == 1
