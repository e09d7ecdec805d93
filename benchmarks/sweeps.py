"""Sweeps: a user's own equations, a graph for each run, threads, stores and clusters."""

import os
import tempfile
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import graphdyn as gd
import topologies as tp

from ._harness import Row, Rows, case, compare, figure, once, versus
from ._systems import STRENGTHS, chuas, end, ends, frequencies, neurons, phases, scan, sweep, uniform
from .peers import networks

DT, SECONDS, RING = 0.01, 8, tp.ring(16)


@case
def own_model() -> Rows:
    strengths = np.linspace(0.01, 1, 256)
    for n, steps in [(16, 2000), (200, 400)]:
        graph, start = tp.watts_strogatz(n, 4, 0.2, seed=1), uniform((n, 2))
        ours = scan(neurons, graph, strengths, steps * DT, dt=DT, x0=start)
        peers = networks.neuron_scan(graph, strengths, start, DT, steps)
        work = f"exp, tanh and sin, joined by tanh: 256 runs of {n} nodes, {steps:,} RK4 steps"
        yield compare(work, ours, peers, atol=1e-8, faster=4, calls=2)


@case
def own_graphs() -> Rows:
    """JAX is given the graphs ready made."""
    start, options = uniform(50, np.pi), {"trials": 256, "dt": DT, "seed": 1}

    def build(rng: np.random.Generator) -> gd.Network:
        return phases(tp.erdos_renyi(50, 0.1, seed=rng))

    graphs = [run.network.layers[0].graph for run in sweep(build, t_end=DT, samples=1, **options)["run"]]
    for steps in (200, 1000):
        peers = networks.kuramoto_on_each(graphs, frequencies(50), start, DT, steps)
        work = f"Kuramoto on 256 random graphs of 50 nodes, {steps:,} RK4 steps"
        ours = ends(build, None, steps * DT, x0=start, **options)
        yield compare(work, ours, peers, atol=1e-8, faster=3, calls=2)


@case
def threads() -> Rows:
    for title, t_end, options in [("2,000 RK4 steps", 20, {"dt": DT}), ("error control to t = 100", 100, {})]:
        two, one = (scan(chuas, tp.ring(32), STRENGTHS, t_end, seed=1, workers=k, **options) for k in (2, 1))
        work = f"two threads on 255 rings of 32 Chua nodes, {title}"
        yield compare(work, two, {"one thread": one}, atol=0, faster=1.8)


def _carried(n: int) -> Row:
    graph, strengths, start = tp.barabasi_albert(n, 3, seed=1), np.linspace(0.2, 2, 32), uniform(n)

    def by_hand() -> list[np.ndarray]:
        x = start
        return [x := end(phases(graph, strength), 1, dt=0.005, x0=x)() for strength in strengths]

    ours = scan(phases, graph, strengths, 1, dt=0.005, x0=start, carry="strength")
    return compare(f"32 couplings, {n:,} nodes", ours, {"`simulate` in a loop": by_hand}, atol=1e-9)


@case
def carry() -> Rows:
    return map(_carried, (30, 2000))


def _study(t_end: float, trials: int, **options: Any) -> pd.DataFrame:
    return sweep(
        lambda strength: chuas(RING, strength),
        {"strength": np.linspace(0.1, 5, 32)},
        trials=trials,
        x0={"y": 0, "z": 0},
        t_end=t_end,
        samples=101 if t_end > 1 else 1,
        seed=1,
        **{"measure": {"amplitude": lambda run: np.abs(run.states[:, :, 0]).max()}, **options},
    )


def _trials_that_last(seconds: float, t_end: float) -> int:
    _study(t_end, 1)  # compiles
    trials = 1
    while (took := once(partial(_study, t_end, trials)).seconds) < seconds / 20:
        trials *= 2
    return max(1, round(trials * seconds / took))


@case
def overheads() -> Rows:
    """The targets are for a sweep of a minute. A shorter one only makes the fixed costs weigh more."""
    from distributed import Client, LocalCluster

    for kind, t_end in [("long", 2000), ("short", 20)]:
        study = partial(_study, t_end, _trials_that_last(SECONDS, t_end))
        plain = once(study)
        with tempfile.TemporaryDirectory() as store:
            stored, resumed = (once(partial(study, store=store)) for _ in range(2))
        cluster = LocalCluster(
            n_workers=os.cpu_count(), threads_per_worker=1, dashboard_address="127.0.0.1:0"
        )
        with cluster, Client(cluster) as client:
            _study(t_end, 1, executor=client)  # the workers import and load the compiled code
            remote = once(partial(study, executor=client))
        assert all(timing.result.equals(plain.result) for timing in (stored, resumed, remote))
        peer = {"threads, no store": plain}
        yield versus(f"{len(plain.result):,} {kind} runs with a store", stored, peer, faster=1 / 1.1)
        yield versus("the same, read back from the store", resumed, peer)
        yield versus("the same on a Dask cluster that has started", remote, peer, faster=1 / 1.25)


@case
def many_rows() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        _study(0.01, 64, store=f"{folder}/first")  # loads all the code
        plain = once(partial(_study, 0.01, 1_000_000 // 32))
        stored = once(partial(_study, 0.01, 1_000_000 // 32, store=f"{folder}/second"))
    yield versus(f"{len(plain.result):,} runs of one step", plain, {})
    yield versus("the same with a store", stored, {"no store": plain})
    yield figure("their table", plain.result.memory_usage(deep=True).sum() / 1e6, " MB")


@case
def batched_rows() -> Rows:
    measure = {"amplitude": gd.batched(gd.metrics.amplitude)}
    assert _study(0.01, 64, measure=measure).equals(_study(0.01, 64))
    for steps, options in [("one RK4 step", {"dt": 0.01}), ("error control to t = 0.01", {})]:
        job = partial(_study, 0.01, 1_000_000 // 32, measure=measure, **options)
        yield compare(f"1,000,000 runs with a batched measure, {steps}", job, {}, calls=2, within=1.5)
