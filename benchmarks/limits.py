"""How far the inner loops are from what the machine can do, and what AVX-512 changes."""

import os
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

import numpy as np
from numba import njit

import topologies as tp

from ._harness import Job, Row, Rows, Timing, case, figure, fresh, number, timed, versus
from ._systems import STRENGTHS, blinking_cells, chuas, end, ends, neurons, phases, scan, small_world
from ._table import has_avx512

CORES, DEPTH = os.cpu_count() or 1, 16
# For one Chua node and RK4 step. A slope has 7 operations in x' (clip is 2), 2 in y', 5 in the coupling on
# a ring and 1 in z'. Each of the 3 variables needs 6 more for the stages, and 7 for the step.
OPERATIONS = 4 * 15 + 3 * 13
HASWELL = {
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+64bit,+avx,+avx2,+bmi,+bmi2,+cmov,+cx16,+f16c,+fma,+lzcnt,+movbe,+popcnt,+sse4.2",
}


@njit(nogil=True, fastmath=True)
def _multiply_add(x: np.ndarray, scale: float, rounds: int) -> None:
    """Keep three chains going for each number, so that no multiply-add waits for the one before."""
    for _ in range(rounds):
        for i in range(x.shape[1]):
            a, b, c = x[0, i], x[1, i], x[2, i]
            for _ in range(DEPTH):
                a, b, c = a * a + scale, b * b + scale, c * c + scale
            x[0, i], x[1, i], x[2, i] = a, b, c


@njit(nogil=True, fastmath=True)
def _stream(x: np.ndarray, y: np.ndarray) -> None:
    """Read two numbers and write one: 24 bytes."""
    for i in range(len(x)):
        x[i] += 0.5 * y[i]


def _on_all_cores(kernel: Any, *arguments: Any) -> float:
    """Time a kernel on each core at once, with its own copy of the arrays."""
    copies = [[np.copy(a) if np.ndim(a) else a for a in arguments] for _ in range(CORES)]
    with ThreadPoolExecutor(CORES) as pool:
        return timed(lambda: list(pool.map(lambda own: kernel(*own), copies)), calls=6)[0].seconds


def _share(work: str, achieved: float, peak: float, unit: str) -> Row:
    row = figure(work, achieved / 1e9, f" {unit}", f"the machine: {number(peak / 1e9)} {unit}")
    return row._replace(ratio=f"{achieved / peak:.0%}")


def _seconds_a_step(job_of: Any, few: int, many: int) -> float:
    """Leave out the set-up, by taking the difference between two lengths of run."""
    short, long = timed(job_of(few), job_of(many))
    return (long.seconds - short.seconds) / (many - few)


@case
def arithmetic() -> Rows:
    x, rounds = np.zeros((3, 512)), 50_000
    peak = CORES * 2 * DEPTH * x.size * rounds / _on_all_cores(_multiply_add, x, 0.1, rounds)
    job = partial(scan, chuas, tp.ring(32), STRENGTHS, dt=0.005, seed=1)
    achieved = OPERATIONS * 32 * len(STRENGTHS) / _seconds_a_step(lambda k: job(0.005 * k), 100, 10_000)
    yield _share("255 rings of 32 Chua nodes, RK4", achieved, peak, "GFLOP/s")


@case
def bandwidth() -> Rows:
    """A stage must at least read a 4-byte index for each arc and node, and read and write the state once."""
    x, graph = np.ones(20_000_000), small_world(10**6)
    peak = CORES * 24 * len(x) / _on_all_cores(_stream, x, x)
    for name, network in {"Kuramoto": phases(graph), "Chua": chuas(graph)}.items():
        least = 4 * (2 * graph.number_of_edges + len(graph)) + 16 * len(network.variables) * len(graph)
        step = _seconds_a_step(lambda k, network=network: end(network, 0.005 * k, dt=0.005, seed=1), 1, 11)
        yield _share(f"{name}, a small world of a million, RK4", 4 * least / step, peak, "GB/s")


def _samples() -> dict[str, Timing]:
    jobs: dict[str, Job] = {
        "a Chua scan": scan(chuas, tp.ring(32), STRENGTHS, 20, seed=1),
        "blinking trials": ends(
            blinking_cells(7, 0.1, 1e-4), None, 0.2, trials=96, dt=1e-4, method="heun", seed=1
        ),
        "exp, tanh and sin": scan(neurons, tp.ring(32), STRENGTHS / 50, 5, dt=0.01, seed=1),
        "Kuramoto, 10,000 nodes": end(phases(small_world(10_000)), 5, seed=1),
    }
    return {name: timed(job)[0] for name, job in jobs.items()}


@case
def without_avx512() -> Rows:
    native = "AVX-512" if has_avx512() else "native code, also without AVX-512"
    narrow, wide = fresh(_samples, **HASWELL), fresh(_samples)
    for name, timing in narrow.items():
        row = versus(f"compiled for Haswell: {name}", timing, {native: wide[name]})
        yield row._replace(
            target="the same bits", is_met=timing.result.tobytes() == wide[name].result.tobytes()
        )
