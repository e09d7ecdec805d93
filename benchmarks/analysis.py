"""Metrics, tables and figures, which must take no longer than the run that they describe."""

import io
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Job, Rows, case, compare, timed, versus
from ._systems import RECORD, circuits, phases, sweep, uniform

plt.switch_backend("Agg")
OTHER_FIGURES = "animate", "distance_vs_coupling", "stability_function"
FIGURES = [name for name in gd.plot.__all__ if name not in OTHER_FIGURES]


def _render(draw: Callable[..., Any], *arguments: Any) -> None:
    draw(*arguments).figure.savefig(io.BytesIO(), format="png")
    plt.close("all")


def _metrics(run: gd.Run) -> dict[str, Job]:
    jobs = {name: partial(getattr(gd.metrics, name), run) for name in gd.metrics.__all__}
    return jobs | {"deviation": partial(gd.metrics.deviation, run, run), "to_frame": run.to_frame}


def _figures(run: gd.Run, names: list[str]) -> dict[str, Job]:
    return {f"plot.{name}": partial(_render, getattr(gd.plot, name), run) for name in names}


def _rows(title: str, simulate: Job, jobs: Callable[[gd.Run], dict[str, Job]]) -> Rows:
    (running,) = timed(simulate, calls=2)
    yield versus(title, running, {})
    for name, job in jobs(running.result).items():
        yield versus(f"`{name}`", *timed(job, calls=2), {"the run": running}, faster=1)


@case
def chua_wave() -> Rows:
    simulate = partial(gd.simulate, circuits(tp.ring(32), 198), 0.07, transient=0.05, samples=1201, seed=1)
    title = "a study's run: 32 circuits, 1,201 samples"
    return _rows(title, simulate, lambda run: _metrics(run) | _figures(run, FIGURES))


@case
def explosive() -> Rows:
    graph = tp.barabasi_albert(500, 3, seed=1)
    network = gd.Network(gd.models.kuramoto(omega=graph.degree), gd.Fixed(graph, gd.couplings.sine()))
    simulate = partial(gd.simulate, network, 40, transient=20, samples=101, dt=0.005, seed=1)

    def jobs(run: gd.Run) -> dict[str, Job]:
        return {name: job for name, job in _metrics(run).items() if name != "winding_number"}

    return _rows("a study's run: 500 phases, 101 samples", simulate, jobs)


@case
def wta_deviation() -> Rows:
    network, options = gd.wta.network((4, 4), 1e-3), {"t_end": 10, "samples": 201, "x0": uniform(16)}
    simulate = partial(gd.simulate, network, method="heun", dt=1e-3, seed=1, **options)
    averaged = gd.simulate(network.averaged(), **options)

    def jobs(run: gd.Run) -> dict[str, Job]:
        return {"deviation": partial(gd.metrics.deviation, run, averaged), "to_frame": run.to_frame}

    return _rows("a study's run: 4×4 blinking cells, 201 samples", simulate, jobs)


@case
def large() -> Rows:
    def jobs(run: gd.Run) -> dict[str, Job]:
        metrics = {name: job for name, job in _metrics(run).items() if name != "rms_distance_matrix"}
        figures = _figures(run, ["time_series", "space_time", "distance_matrix", "network"])
        return metrics | {"to_xarray": run.to_xarray} | figures

    simulate = partial(gd.simulate, phases(tp.ring(100_000)), 50, samples=101, seed=1)
    return _rows("a ring of 100,000 phases, 101 samples", simulate, jobs)


@case
def many_samples() -> Rows:
    for title, network, t_end, samples in [
        ("32 phases", phases(tp.ring(32)), 500, 2500),
        ("32 circuits", circuits(tp.ring(32), 1000), 2 * RECORD, 100_000),
    ]:
        (running,) = timed(partial(gd.simulate, network, t_end, samples=samples, seed=1), calls=2)
        timings = {name: timed(job, calls=2)[0] for name, job in _metrics(running.result).items()}
        name = max(timings, key=lambda name: timings[name].seconds)
        work = f"{title}, {samples:,} samples: the slowest, `{name}`"
        yield versus(work, timings[name], {"the run": running}, faster=1)


@case
def other_figures() -> Rows:
    over, options = {"resistance": np.geomspace(100, 1e4, 64)}, {"transient": RECORD, "t_end": 2 * RECORD}
    measure = {"rms": gd.metrics.rms_distance}
    scan = partial(sweep, partial(circuits, tp.ring(8)), over, trials=4, measure=measure, seed=1, **options)
    theory = partial(gd.stability.msf, gd.models.rossler(), gd.couplings.diffusive("x"), seed=1)
    draw = partial(_render, gd.plot.distance_vs_coupling, scan(), "resistance")
    yield compare("`plot.distance_vs_coupling`", draw, {"its sweep": scan}, faster=1, calls=2)
    draw = partial(_render, gd.plot.stability_function, theory())
    yield compare("`plot.stability_function`", draw, {"its `msf`": lambda: theory().curve}, faster=1, calls=2)
    simulate = partial(gd.simulate, gd.wta.network((4, 4), 1e-3), 5, seed=1)
    run = simulate()
    with tempfile.TemporaryDirectory() as folder:
        yield compare(
            "`plot.animate`, 10 frames of 4×4 blinking cells",
            lambda: gd.plot.animate(run, frames=10).save(f"{folder}/run.gif", writer="pillow"),
            {"the run": simulate},
            calls=1,
        )
    yield compare("an empty matplotlib figure, as PNG", partial(_render, plt.axes), {})
