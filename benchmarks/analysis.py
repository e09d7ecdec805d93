"""Time the metrics and figures beside the runs they describe: python benchmarks/analysis.py.

It exits with status 1 if a metric takes longer than the run. Figures have no target.
"""

import io
import sys
from collections.abc import Callable
from functools import partial

import matplotlib.pyplot as plt
import numpy as np
from _timing import Report, best_times

import graphdyn as gd
import topologies as tp

FIGURES = [
    name for name in gd.plot.__all__ if name not in ("animate", "distance_vs_coupling", "stability_function")
]


def render(name: str, run: gd.Run) -> None:
    getattr(gd.plot, name)(run).figure.savefig(io.BytesIO(), format="png")
    plt.close("all")


def measure(report: Report, title: str, simulate: Callable[[], gd.Run], repeats: int) -> None:
    run, (running,) = simulate(), best_times(simulate, repeats=repeats)
    print(f"{title}: the run takes {1e3 * running:.1f} ms")
    for name in gd.metrics.__all__:
        if name != "rms_distance_matrix" or len(run.network.nodes) <= 1000:
            work = partial(getattr(gd.metrics, name), run, *[run] * (name == "deviation"))
            (taken,) = best_times(work, repeats=repeats)
            report.at_most(f"  {name}", 1e3 * taken, round(1e3 * running, 2), "ms")
    for name in FIGURES:
        if len(run.network.variables) > 1 or not name.startswith("phase"):
            (taken,) = best_times(partial(render, name, run), repeats=1)
            print(f"  {'plot.' + name:56}{taken:8.3g} s", flush=True)


def phases(count: int) -> gd.Network:
    frequencies = np.random.default_rng(1).normal(1, 0.5, count)
    return gd.Network(gd.models.kuramoto(omega=frequencies), gd.Fixed(tp.ring(count), gd.couplings.sine()))


def main() -> int:
    plt.switch_backend("Agg")
    ring = gd.Fixed(tp.ring(32), gd.couplings.resistor("v1", resistance=1000))
    circuits, record = gd.Network(gd.models.chua_circuit(), ring), 2500 / 60e3
    simulate = partial(gd.simulate, seed=1)
    chua = partial(simulate, circuits, transient=record, t_end=2 * record)
    report = Report()
    for title, job, repeats in [
        ("32 Chua circuits, 2,500 samples", partial(chua, samples=2500), 20),
        ("32 phases, 2,500 samples", partial(simulate, phases(32), t_end=500, samples=2500), 20),
        ("32 Chua circuits, 100,000 samples", partial(chua, samples=100_000), 1),
        ("100,000 phases, 101 samples", partial(simulate, phases(100_000), t_end=50, samples=101), 1),
    ]:
        measure(report, title, job, repeats)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
