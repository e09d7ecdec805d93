"""A million nodes and five million edges. All sides take the same RK4 steps, on a graph built beforehand."""

from collections.abc import Callable
from functools import partial

import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Job, Rows, agree, case, compare, figure, once, peak_megabytes, timed, versus
from ._systems import chuas, end, frequencies, phases, scale_free, small_world, uniform
from .peers import networks

SIZES, DT, STEPS = (250_000, 1_000_000), 2e-4, 10  # a step that is stable at the scale-free hubs
Family = Callable[[tp.Topology], gd.Network]


def _start(family: Family, n: int) -> np.ndarray:
    return uniform((n, 1), np.pi) if family is phases else uniform((n, 3), 0.5)


def _ours(family: Family, graph: tp.Topology) -> Job:
    return end(family(graph), STEPS * DT, dt=DT, x0=_start(family, len(graph)))


def _peers(family: Family, graph: tp.Topology) -> dict[str, Job]:
    steps = _start(family, len(graph)), DT, STEPS
    if family is phases:
        return networks.kuramoto_rk4(graph, frequencies(len(graph)), *steps)
    return networks.chua_rk4(graph, *steps)


def _rows(title: str, family: Family, builder: Callable[[int], tp.Topology]) -> Rows:
    _ours(family, builder(50_000))()  # loads the compiled code
    small, large = (once(lambda n=n: _ours(family, builder(n))()) for n in SIZES)
    peak, seconds = peak_megabytes(), []  # before any peer has run in this process
    for n in SIZES:
        graph = builder(n)
        (ours,), jobs = timed(_ours(family, graph)), _peers(family, graph)
        peers = dict(zip(jobs, timed(*jobs.values(), calls=1), strict=True))
        agree(ours, peers, 1e-9)
        yield versus(f"{title}, {n:,} nodes, {STEPS} steps", ours, peers, faster=3 if n == SIZES[1] else None)
        seconds.append([ours.seconds, min(peer.seconds for peer in peers.values())])
    growth, theirs = np.divide(seconds[1], seconds[0])
    yield figure("the growth of its time", growth, "×", "the baseline's, as the target", at_most=theirs)
    yield versus("the same from nothing: graph, `Network` and first run", large, {})
    yield figure("the growth of that memory", large.megabytes / small.megabytes, "×", at_most=4.4)
    yield figure("the whole process's peak", peak, " MB", at_most=1500)


@case
def kuramoto_small_world() -> Rows:
    return _rows("Kuramoto, small world", phases, small_world)


@case
def kuramoto_scale_free() -> Rows:
    return _rows("Kuramoto, scale-free", phases, scale_free)


@case
def chua_small_world() -> Rows:
    return _rows("Chua, small world", chuas, small_world)


@case
def chua_scale_free() -> Rows:
    return _rows("Chua, scale-free", chuas, scale_free)


@case
def building() -> Rows:
    builders = {
        "ring": partial(tp.ring, 10**6),
        "lattice": partial(tp.lattice, 1000, 1000),
        "watts_strogatz": partial(small_world, 10**6),
        "barabasi_albert": partial(scale_free, 10**6),
    }
    for name, build in builders.items():
        work = f"a million-node `{name}` and its `Network`"
        yield compare(work, lambda build=build: chuas(build()), {"the graph alone": build}, within=5, calls=1)
