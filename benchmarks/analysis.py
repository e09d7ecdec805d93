"""Time the metrics and figures beside the runs they describe: python benchmarks/analysis.py."""

import io
import timeit
from collections.abc import Callable
from functools import partial

import matplotlib.pyplot as plt
import numpy as np

import graphdyn as gd
import topologies as tp

METRIC_TARGET = 2e-3  # seconds, on 2,500 samples of 32 nodes
FIGURE_TARGET = 3.0  # seconds, at any size
FIGURES = [
    name for name in gd.plot.__all__ if name not in ("animate", "distance_vs_coupling", "stability_function")
]


def best(work: Callable[[], object], repeat: int) -> float:
    return min(timeit.repeat(work, number=1, repeat=repeat))


def report(name: str, taken: float, target: float) -> None:
    verdict = "met" if taken <= target else "MISSED"
    print(f"  {name:22} {1e3 * taken:9.2f} ms   target {1e3 * target:<7.0f} {verdict}", flush=True)


def render(name: str, run: gd.Run) -> None:
    getattr(gd.plot, name)(run).figure.savefig(io.BytesIO(), format="png")
    plt.close("all")


def measure(title: str, simulate: Callable[[], gd.Run], target: float = np.inf) -> None:
    """Time every metric and figure. No metric may take longer than the run, nor than `target`."""
    run, running = simulate(), best(simulate, 2)
    print(f"{title}: the run takes {1e3 * running:.1f} ms")
    for name in gd.metrics.__all__:
        if name != "rms_distance_matrix" or len(run.network.nodes) <= 1000:
            work = partial(getattr(gd.metrics, name), run, *[run] * (name == "deviation"))
            report(name, best(work, 50 if target < 1 else 1), min(target, running))
    for name in FIGURES:
        if len(run.network.variables) > 1 or not name.startswith("phase"):
            report(f"plot.{name}", best(partial(render, name, run), 1), FIGURE_TARGET)


def phases(count: int) -> gd.Network:
    frequencies = np.random.default_rng(1).normal(1, 0.5, count)
    return gd.Network(gd.models.kuramoto(omega=frequencies), gd.Fixed(tp.ring(count), gd.couplings.sine()))


def main() -> None:
    plt.switch_backend("Agg")
    ring = gd.Fixed(tp.ring(32), gd.couplings.resistor("v1", resistance=1000))
    circuits, record = gd.Network(gd.models.chua_circuit(), ring), 2500 / 60e3
    simulate = partial(gd.simulate, seed=1)
    chua = partial(simulate, circuits, transient=record, t_end=2 * record)
    measure("32 Chua circuits, 2,500 samples", partial(chua, samples=2500), METRIC_TARGET)
    measure("32 phases, 2,500 samples", partial(simulate, phases(32), t_end=500, samples=2500), METRIC_TARGET)
    measure("32 Chua circuits, 100,000 samples", partial(chua, samples=100_000))
    measure("100,000 phases, 101 samples", partial(simulate, phases(100_000), t_end=50, samples=101))


if __name__ == "__main__":
    main()
