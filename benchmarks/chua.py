"""Time scans of Chua networks and stability calculations beside JAX and jitcode."""

import sys
from collections.abc import Callable
from typing import Any

import _peers
import numpy as np
from _timing import Report, best_times

import graphdyn as gd
import topologies as tp

RING, STRENGTHS = tp.ring(32), np.geomspace(0.5, 50, 255)
START = np.random.default_rng(0).uniform(-0.1, 0.1, (32, 3))
PEER_JOB = RING.to_networkx(), STRENGTHS, START
DT = 0.005


def ring(strength: float) -> gd.Network:
    return gd.Network(gd.models.chua(), gd.Fixed(RING, gd.couplings.diffusive("y", strength=strength)))


def scan(t_end: float, **stepping: Any) -> Callable[[], np.ndarray]:
    options = dict(
        t_end=t_end, samples=1, x0=START, measure={"end": lambda run: run.states[-1]}, progress=False
    )
    return lambda: np.stack(gd.sweep(ring, {"strength": STRENGTHS}, **options, **stepping)["end"])


def whole_experiment() -> None:
    """Do the scan of Petrarca et al. (2015): 2,500 samples at 60 kS/s, after as long a transient."""

    def circuits(resistance: float) -> gd.Network:
        return gd.Network(
            gd.models.chua_circuit(), gd.Fixed(RING, gd.couplings.resistor("v1", resistance=resistance))
        )

    span, measure = 2500 / 60e3, {"rms": lambda run: gd.metrics.rms_distance(run, "v1")}
    over = {"resistance": np.geomspace(100, 1e4, 255)}
    gd.sweep(
        circuits, over, transient=span, t_end=2 * span, samples=2500, measure=measure, seed=1, progress=False
    )


def main() -> int:
    report = Report()
    for steps in (1000, 20_000):
        ours, jax = best_times(scan(steps * DT, dt=DT), _peers.chua_scan_jax(*PEER_JOB, DT, steps))
        report.at_least(f"ring of 32, 255 couplings, {steps:,} RK4 steps, beside JAX", ours, jax, 6)
    for t_end in (50, 200):
        ours, jitcode = best_times(scan(t_end), _peers.chua_scan_jitcode(*PEER_JOB, t_end), repeats=2)
        report.at_least(f"the same under error control to t = {t_end}, beside jitcode", ours, jitcode, 10)
    # Chaos swamps the error of a long run, so it is compared at t = 10.
    exact, ends = scan(10, rtol=1e-12, atol=1e-14)(), (scan(10)(), _peers.chua_scan_jitcode(*PEER_JOB, 10)())
    ours, jitcode = (np.median(np.abs(end - exact).max(axis=(1, 2))) for end in ends)
    report.at_most(f"  median error ({ours:.1e}) over jitcode's", ours / jitcode, 1, "x")

    spectrum = lambda: gd.stability.lyapunov(gd.models.lorenz(), t_end=5000, seed=1)  # noqa: E731
    report.at_least(
        "Lorenz spectrum to t = 5,000, beside jitcode",
        *best_times(spectrum, _peers.lorenz_spectrum_jitcode(5000)),
        15,
    )
    report.at_most(
        "32 circuits, 255 resistances, RMS distance", *best_times(whole_experiment, repeats=1), 10, "s"
    )
    for model, variable in [
        (gd.models.rossler(c=9), "x"),
        (gd.models.lorenz(beta=2), "z"),
        (gd.models.chua(), "x"),
    ]:
        coupling = gd.couplings.diffusive(variable)
        (seconds,) = best_times(lambda m=model, c=coupling: gd.stability.msf(m, c, seed=1).stable, repeats=1)
        report.at_most(f"stability function of {model.name}, {variable} to {variable}", seconds, 5, "s")
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
