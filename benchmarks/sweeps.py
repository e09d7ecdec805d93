"""What a store and a Dask cluster add to a sweep, and what a long sweep keeps in memory.

Run ``python benchmarks/sweeps.py``; ``--seconds 3 --rows 50000`` makes it a quick check.
The targets, for a one-minute sweep: a store costs under 10%, and Dask under 25%.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from _timing import Report

import graphdyn as gd
import topologies as tp

RING = tp.ring(16)
POINTS = {"strength": np.linspace(0.1, 5, 32)}
LENGTHS = {"long runs": 2000, "short runs": 20}


def circuits(strength: float) -> gd.Network:
    return gd.Network(gd.models.chua(), gd.Fixed(RING, gd.couplings.diffusive("x", strength=strength)))


def timed(t_end: float, trials: int, **options: Any) -> tuple[float, pd.DataFrame]:
    """Time one call and keep its table. `best_times` repeats a call, and so would find the store full."""
    began = time.perf_counter()
    table = gd.sweep(
        circuits,
        POINTS,
        trials=trials,
        x0={"y": 0, "z": 0},
        t_end=t_end,
        samples=101 if t_end > 1 else 1,
        seed=1,
        measure={"amplitude": lambda run: np.abs(run.states[:, :, 0]).max()},
        progress=False,
        **options,
    )
    return time.perf_counter() - began, table


def trials_for(seconds: float, t_end: float, workers: int) -> int:
    timed(t_end, 1)  # compiles
    trials = 1
    while (took := timed(t_end, trials, workers=workers)[0]) < seconds / 20:
        trials *= 2
    return max(1, round(trials * seconds / took))


def overheads(report: Report, seconds: float, workers: int) -> None:
    from distributed import Client, LocalCluster

    for name, t_end in LENGTHS.items():
        trials = trials_for(seconds, t_end, workers)
        local, table = timed(t_end, trials, workers=workers)
        print(f"{name}: {len(table):,} rows on {workers} threads in {local:.1f} s")
        with tempfile.TemporaryDirectory() as store:
            took, stored = timed(t_end, trials, workers=workers, store=store)
            again, resumed = timed(t_end, trials, workers=workers, store=store)
            assert stored.equals(table) and resumed.equals(table)
            parts = len(list(Path(store).glob("part-*")))
            case = f"  a store of {parts} parts, read back in {again:.2f} s, adds"
            report.at_most(case, 100 * (took / local - 1), 10, "%")
        with (
            LocalCluster(n_workers=workers, threads_per_worker=1, dashboard_address="127.0.0.1:0") as cluster,
            Client(cluster) as client,
        ):
            timed(t_end, 1, executor=client)  # the workers import and load the compiled code
            took, remote = timed(t_end, trials, executor=client)
        assert remote.equals(table)
        report.at_most("  Dask, on a cluster that has started, adds", 100 * (took / local - 1), 25, "%")


def memory(rows: int, store: str | None) -> str:
    """Watch the resident size, from after a small sweep that has loaded all code."""
    with tempfile.TemporaryDirectory() as folder:
        timed(0.01, 64, store=store and folder)
    process, done = psutil.Process(), threading.Event()
    sizes = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.01):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch).start()
    took, table = timed(0.01, rows // len(POINTS["strength"]), store=store)
    done.set()
    grown, size = (max(sizes) - sizes[0]) / 1e6, table.memory_usage(deep=True).sum() / 1e6
    return f"{len(table):,} rows in {took:.1f} s; the table is {size:.0f} MB, and the peak {grown:.0f} MB"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60, help="length of each timed sweep; 0 skips them")
    parser.add_argument("--rows", type=int, default=10**6, help="rows of the sweep whose memory is measured")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    arguments, report = parser.parse_args(), Report()
    if arguments.seconds:
        overheads(report, arguments.seconds, arguments.workers)
    with tempfile.TemporaryDirectory() as folder:
        for name, store in [("in memory", None), ("with a store", folder), ("read back", folder)]:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
                print(f"{name}: {fresh.submit(memory, arguments.rows, store).result()}")
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
