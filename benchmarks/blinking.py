"""Time blinking winner-take-all trials beside JAX and a plain Numba loop, all with Heun's method."""

import multiprocessing
import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import _peers
import llvmlite.binding
import numpy as np
from _timing import Report, best_times

import graphdyn as gd
import topologies as tp

TAU = 1e-4
HAS_AVX512 = llvmlite.binding.get_host_cpu_features().get("avx512f", False)
SIZES = {4: (5000, 256), 7: (2000, 96), 10: (1000, 64)}  # side: intervals, trials
DATA = Path(__file__).parents[1] / "studies" / "data"


def trials(values: np.ndarray, p: float, intervals: int, count: int, **stepping: Any) -> Callable[[], Any]:
    n, local = values.size, tp.lattice(*values.shape)
    network = gd.Network(
        gd.models.cnn_cell(feedback=(n + 4) / (n + 2), bias=-(n * n - 6) / (n + 2)),
        gd.Fixed(local, gd.couplings.saturated(strength=-1)),
        gd.Blinking(tp.complement(local), gd.couplings.saturated(strength=-1 / p), p=p, tau=TAU),
    )
    measure = {"winner": lambda run: run.states[-1].argmax()}
    options = dict(t_end=intervals * TAU, samples=1, x0=values.ravel(), seed=1, progress=False, **stepping)
    return lambda: gd.sweep(network, trials=count, measure=measure, **options)


def large_ring(p: float) -> tuple[float, float]:
    """Return the seconds for 100 intervals on 100,000 nodes, and this process's peak megabytes."""
    ring, coupling = tp.ring(100_000), gd.couplings.diffusive("x")
    shortcuts = gd.Blinking(tp.complement(ring), coupling, p=p, tau=0.01)
    network = gd.Network(gd.models.lorenz(), gd.Fixed(ring, coupling), shortcuts)
    (seconds,) = best_times(lambda: gd.simulate(network, t_end=1, dt=0.01, samples=1, seed=1), repeats=1)
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (
        2**20 if sys.platform == "darwin" else 2**10
    )


def main() -> int:
    report, rng, heun = Report(), np.random.default_rng(0), {"method": "heun", "dt": TAU}
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
        (seconds, megabytes), (denser, _) = fresh.map(large_ring, [2e-5, 2e-4])
    report.at_most(f"100,000 nodes at p = 2e-5 ({seconds:.2f} s): peak memory", megabytes, 500, "MB")
    report.at_most("  ten times the edges on: time", denser / seconds, 10, "x")
    for side, size in SIZES.items():
        values = rng.random((side, side))
        for p in (0.3, 0.1, 0.04, 0.01, 0.001):
            ours, loop = best_times(
                trials(values, p, *size, **heun), _peers.blinking_numba(values, p, TAU, *size)
            )
            report.at_least(
                f"{side}x{side}, p = {p}, beside Numba", ours, loop, 4 if HAS_AVX512 and p >= 0.1 else 1.5
            )
        ours, jax = best_times(
            trials(values, 0.1, *size, **heun), _peers.blinking_jax(values, 0.1, TAU, *size), repeats=2
        )
        report.at_least(f"{side}x{side}, p = 0.1, beside JAX", ours, jax, 20 if HAS_AVX512 else 1)
    for name, intervals, count in [("4x4", 100_000, 32), ("10x10", 50_000, 16)]:
        values = tp.read_numbers(DATA / f"devoe-{name}.csv")
        jobs = (trials(values, 0.1, intervals, count, **stepping) for stepping in ({}, heun))
        controlled, fixed = best_times(*jobs, repeats=1)
        report.at_most(f"Devoe's {name}: error control over fixed steps", controlled / fixed, 3, "x")
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
