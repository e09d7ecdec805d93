import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import graphdyn as gd

OPTIONS = {"over": {"strength": [0.5, 2], "size": [3, 9]}, "trials": 20, "t_end": 2, "samples": 9, "seed": 1}
END = {"end": lambda run: run.states[-1, 0, 0]}
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


def forked():
    return ProcessPoolExecutor(2, multiprocessing.get_context("fork"))


@pytest.mark.parametrize("make", [lambda: ThreadPoolExecutor(3), pytest.param(forked, marks=needs_fork)])
def test_an_executor_gives_the_local_table_and_is_left_open(ring, make, tmp_path):
    more = {
        "carry": "strength",
        "stop": lambda run: run["theta"][0] > 3,
        "x0": lambda rng: {"theta": rng.random()},
    }
    with make() as executor:
        for k, options in enumerate([OPTIONS, OPTIONS | more]):
            local = gd.sweep(ring, measure=END, **options)
            for _ in range(2):
                table = gd.sweep(ring, measure=END, executor=executor, store=tmp_path / str(k), **options)
                assert_frame_equal(table, local, check_exact=True)
            assert len(pd.read_parquet(tmp_path / str(k))) == len(local)
        run = gd.sweep(ring, t_end=1, executor=executor)["run"][0]
        assert run.final.equals(gd.simulate(run.network, t_end=1, seed=run.seed).final)


@needs_fork
def test_what_cannot_be_sent_is_named(ring):
    lock = threading.Lock()
    with forked() as executor:
        with pytest.raises(gd.InputError, match="A measure cannot be sent"):
            gd.sweep(ring, t_end=1, measure=lambda run: lock.locked(), executor=executor)
        with pytest.raises(gd.InputError, match="What a measure returned cannot be sent"):
            gd.sweep(ring, t_end=1, measure=lambda run: threading.Lock(), executor=executor)


def test_a_script_s_own_models_reach_spawned_workers(launch):
    script = """
        import multiprocessing
        from concurrent.futures import ProcessPoolExecutor
        import numpy as np, graphdyn as gd

        if __name__ == "__main__":
            third = 1 / 3
            @gd.model
            def own(x, *, a=1.0):
                return a * np.sin(x) - third * x / 7

            options = dict(over={"a": [1, 2]}, trials=9, t_end=1, seed=1, measure=lambda run: run.final["x"])
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                assert gd.sweep(own, **options).equals(gd.sweep(own, executor=pool, **options))
    """
    process = launch(script)
    assert process.wait() == 0, process.stderr.read()


@needs_fork
def test_workers_that_outlive_a_killed_sweep_do_not_hold_its_lock(ring, launch, tmp_path):
    script = """
        import multiprocessing, os, sys, time
        from concurrent.futures import ProcessPoolExecutor
        import graphdyn as gd

        pool = ProcessPoolExecutor(1, multiprocessing.get_context("fork"))
        hang = lambda run: print(os.getpid(), flush=True) or time.sleep(60)
        gd.sweep(gd.models.kuramoto(), t_end=1, measure=hang, executor=pool, store=sys.argv[1])
    """
    process = launch(script, tmp_path / "study")
    worker = int(process.stdout.readline())
    process.kill()
    with ThreadPoolExecutor(1) as background:
        try:
            background.submit(gd.sweep, ring, t_end=1, measure=END, store=tmp_path / "study").result(30)
        finally:
            os.kill(worker, signal.SIGKILL)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_dask_cluster_that_loses_a_worker_gives_the_local_table(ring, tmp_path):
    distributed = pytest.importorskip("distributed")
    local = gd.sweep(ring, measure=END, **OPTIONS)
    fatal, died, parent = local["seed"][50], tmp_path / "died", os.getpid()

    def end(run):
        assert os.getpid() != parent
        time.sleep(0.002)
        if run.seed == fatal and not died.exists():
            died.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return run.states[-1, 0, 0]

    private = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    private["scheduler_kwargs"] = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **private) as cluster,
        distributed.Client(cluster) as client,
    ):
        table = gd.sweep(ring, measure={"end": end}, executor=client, store=tmp_path / "study", **OPTIONS)
        assert died.exists() and client.submit(abs, -1).result() == 1
    assert_frame_equal(table, local, check_exact=True)
    assert len(pd.read_parquet(tmp_path / "study")) == len(local)
