"""Scans of 255 couplings on a ring of 32 Chua nodes."""

from functools import partial

import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Rows, case, compare, figure
from ._systems import RECORD, STRENGTHS, chuas, circuits, scan, sweep, uniform
from .peers import networks

RING, START, DT = tp.ring(32), uniform((32, 3), 0.1), 0.005
_scan = partial(scan, chuas, RING, STRENGTHS, x0=START)


@case
def rk4() -> Rows:
    """The target is beside code that takes any graph. Chaos swamps a check of the long scan's results."""
    for steps, atol in [(1000, 1e-9), (20_000, None)]:
        for form, graph, target in [("dense", RING, 6), ("written for a ring", None, None)]:
            peer = {f"JAX, {form}": networks.chua_scan_jax(graph, STRENGTHS, START, DT, steps)}
            work = f"255 rings of 32, {steps:,} RK4 steps"
            yield compare(work, _scan(steps * DT, dt=DT), peer, atol=atol, faster=target)


@case
def controlled() -> Rows:
    jitcode = networks.chua_scan_jitcode(RING, STRENGTHS, START)
    for t_end in (50, 200):
        work = f"255 rings of 32, error control to t = {t_end}"
        yield compare(work, _scan(t_end), {"jitcode": partial(jitcode, t_end)}, faster=10)
    exact = _scan(10, rtol=1e-12, atol=1e-14)()
    ours, theirs = (np.median(np.abs(end - exact).max(axis=(1, 2))) for end in (_scan(10)(), jitcode(10)))
    yield figure(
        "its median error at t = 10, over the peer's", ours / theirs, "×", f"{theirs:.1e}", at_most=1
    )


@case
def experiment() -> Rows:
    """The scan of Petrarca et al. (2015): 2,500 samples at 60 kS/s, after as long a transient."""

    def job(points: int) -> None:
        over, measure = {"resistance": np.geomspace(1e4, 100, points)}, {"rms": gd.metrics.rms_distance}
        options = {"transient": RECORD, "t_end": 2 * RECORD, "samples": 2500, "seed": 1}
        sweep(partial(circuits, RING), over, measure=measure, **options)

    job(8)  # compiles
    row = compare("32 circuits, 255 resistances, RMS distance", partial(job, 255), {}, within=10, calls=1)
    yield row._replace(beside="45 minutes in hardware")
