"""Blinking networks, and the winner-take-all functions."""

from functools import partial
from typing import Any

import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Job, Rows, case, compare, figure, peak_megabytes, timed, versus
from ._systems import DATA, blinking_cells, end, ends, uniform
from ._table import has_avx512
from .peers import blinking as peers

TAU = 1e-4
HEUN = {"method": "heun", "dt": TAU}
SIZES = {4: (5000, 256), 7: (2000, 96), 10: (1000, 64)}  # side: intervals, trials


def _trials(values: np.ndarray, p: float, intervals: int, count: int, **stepping: Any) -> Job:
    network = blinking_cells(len(values), p, TAU)
    return ends(network, None, intervals * TAU, trials=count, x0=values.ravel(), seed=1, **stepping)


def _assert_same_mean(ours: np.ndarray, theirs: np.ndarray) -> None:
    """The sides draw different switches, so each cell's mean must agree to within six standard errors."""
    error = np.sqrt((ours.var(axis=0) + theirs.var(axis=0)) / len(ours))
    np.testing.assert_array_less(np.abs(ours.mean(axis=0) - theirs.mean(axis=0)), 6 * error)


@case
def trials() -> Rows:
    is_wide = has_avx512()
    for side, size in SIZES.items():
        values = np.random.default_rng(side).random((side, side))
        for p in (0.3, 0.1, 0.04, 0.01, 0.001):
            rivals = [("Numba", peers.in_numba, 4 if is_wide and p >= 0.1 else 1.5)]
            for name, peer, target in rivals + [("JAX", peers.in_jax, 20 if is_wide else 1)] * (p == 0.1):
                ours, theirs = timed(_trials(values, p, *size, **HEUN), peer(values, p, TAU, *size), calls=2)
                _assert_same_mean(ours.result[..., 0], theirs.result)
                work = f"{side}×{side} cells, p = {p}: {size[1]} trials of {size[0]:,} Heun steps"
                yield versus(work, ours, {name: theirs}, faster=target)


@case
def controlled() -> Rows:
    for side, *size in [(4, 100_000, 32), (10, 20_000, 16)]:
        job = partial(_trials, tp.read_numbers(DATA / f"devoe-{side}x{side}.csv"), 0.1, *size)
        work = f"Devoe's {side}×{side} under error control"
        yield compare(work, job(), {"Heun steps": job(**HEUN)}, faster=1 / 3, calls=2)


@case
def large_ring() -> Rows:
    ring, link = tp.ring(100_000), gd.couplings.diffusive("x")

    def job(p: float) -> Job:
        shortcuts = gd.Blinking(tp.complement(ring), link, p=p, tau=0.01)
        return end(gd.Network(gd.models.lorenz(), gd.Fixed(ring, link), shortcuts), 1, dt=0.01, seed=1)

    (sparse,) = timed(job(2e-5), calls=2)
    yield versus("100 intervals on 100,000 nodes, all other pairs at p = 2e-5", sparse, {})
    yield figure("the whole process's peak", peak_megabytes(), " MB", at_most=500)
    yield versus("ten times the edges on", *timed(job(2e-4), calls=1), {"that": sparse}, faster=0.1)


@case
def wta() -> Rows:
    for side, within in [(4, None), (512, 20)]:
        values = uniform((side, side))
        find = partial(gd.wta.find, values)
        run = find().run  # compiles
        peer = {"a bare `simulate`": end(run.network, run.t[-1], x0=values.ravel())}
        yield compare(f"`find`, {side}×{side}", find, peer, within=within, calls=1)
    for side, count in [(4, 256), (10, 16)]:
        values = np.random.default_rng(side).random((side, side))
        network = gd.wta.network(values.shape, 1e-3)
        rate = partial(gd.wta.misclassification, values, 1e-3, count, seed=1, progress=False)
        peer = {"a bare `sweep`": ends(network, None, 10, trials=count, x0=values.ravel(), seed=1)}
        yield compare(f"`misclassification`, {side}×{side}, {count} trials, tau = 0.001", rate, peer, calls=2)
        simulate = partial(gd.simulate, network, 1, seed=1)
        yield compare(
            "`active_edges` over 1,000 intervals", partial(simulate().active_edges, -1), {"the run": simulate}
        )
    search = partial(gd.wta.slowest_switching, [[0.1, 0.9], [0.4, 0.2]], 0.1, 200, seed=1, progress=False)
    yield compare("`slowest_switching`, 2×2", search, {}, calls=2)
