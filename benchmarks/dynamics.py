"""Time noise, delays and links with state beside jitcsde, jitcdde and JAX, at equal error.

jitcsde and jitcdde use one core, so graphdyn is held to one beside them.
"""

import sys
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import _peers_dynamics as peers
import numpy as np
from _timing import Report, best_times

import graphdyn as gd
import topologies as tp

TARGET = 3
SIGMA, SDE_TOLERANCE = 0.5, 1e-2
DELAY, DDE_TOLERANCE = 1.0, 1e-6
WEIGHT, DT = 0.2, 0.05


def rms(differences: np.ndarray) -> float:
    return float(np.sqrt(np.mean(differences**2)))


def spread(n: int, low: float, high: float, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).uniform(low, high, n)


def finals(build: Callable[..., gd.Network], values: Sequence[float], **options: Any) -> np.ndarray:
    """Return the final state for each value: by `simulate` for one, and by `sweep` for more."""
    if len(values) == 1:
        options.pop("workers", None)
        return gd.simulate(build(values[0]), samples=1, **options).states[..., 0]
    measure = {"end": lambda run: run.states[-1, :, 0]}
    table = gd.sweep(build, {"value": values}, samples=1, measure=measure, progress=False, **options)
    return np.stack(table["end"])


def compare(report: Report, case: str, jobs: Sequence[Callable[[], Any]], ours: float, theirs: float) -> None:
    report.at_least(case, *best_times(*jobs, repeats=2), TARGET)
    report.at_most(f"  error ({ours:.1e}) over the peer's", round(ours / theirs, 3), 1, "x")


def strong_error(dt: float, t_end: float, n: int = 2000, finer: int = 16) -> float:
    """Record the Wiener path in a second variable, bridge it, and follow it with much shorter steps."""
    node = gd.model(lambda x, w: (x - x**3, 0.0))
    network = gd.Network(node, gd.Fixed(tp.ring(n), gd.couplings.diffusive("x")))
    x, h, rng = spread(n, -1, 1), dt / finer, np.random.default_rng(1)
    options = dict(dt=dt, samples=round(t_end / dt) + 1, x0={"x": x, "w": 0}, seed=1)
    run = gd.simulate(network, t_end, noise=gd.Noise({"x": SIGMA, "w": SIGMA}), **options)

    def drift(x: np.ndarray) -> np.ndarray:
        return np.roll(x, 1) + np.roll(x, -1) - x - x * x * x

    for whole in np.diff(run["w"], axis=0):
        kicks = rng.normal(0, SIGMA * h**0.5, (finer, n))
        for kick in kicks + (whole - kicks.sum(axis=0)) / finer:
            first = drift(x)
            x = x + h / 2 * (first + drift(x + h * first + kick)) + kick
    return rms(run.final["x"].to_numpy() - x)


def noise(report: Report, n: int, trials: int, t_end: float) -> None:
    """The error is that along a path, at t = 2. The step is the longest on a ladder that matches it."""
    peer, start, horizon = peers.bistable_jitcsde(n, SIGMA), spread(n, -1, 1), 2.0
    paths = partial(peer, range(1, 1 + 2000 // n), start, horizon, pinned=1000)
    theirs = rms(paths(SDE_TOLERANCE) - paths(SDE_TOLERANCE / 1000))
    steps = 10
    while (ours := strong_error(horizon / steps, horizon)) > theirs:
        steps = round(steps * max(1.05, ours / theirs))
    node = gd.model(lambda x: x - x**3)
    network = gd.Network(node, gd.Fixed(tp.ring(n), gd.couplings.diffusive("x")))
    options = dict(t_end=t_end, dt=horizon / steps, x0=start, noise={"x": SIGMA}, seed=1, workers=1)
    jobs = (
        lambda: finals(lambda value: network, range(trials), **options),
        lambda: peer(range(1, 1 + trials), start, t_end, SDE_TOLERANCE),
    )
    compare(report, f"noise: {trials} x {n} bistable nodes, beside jitcsde", jobs, ours, theirs)


def delays(report: Report, n: int, strengths: Sequence[float], t_end: float) -> None:
    """The error is that at t = 20. The tolerance is the loosest on a ladder that matches it."""
    omega, start, ring = spread(n, 0, 2), spread(n, -np.pi, np.pi, seed=1), tp.ring(n, k=2)
    peer, node = peers.delayed_jitcdde(omega, 2, DELAY), gd.models.kuramoto(omega=omega)

    def build(value: float) -> gd.Network:
        return gd.Network(node, gd.Fixed(ring, gd.couplings.sine(strength=value), delay=DELAY))

    scan = partial(finals, build, strengths, x0=start, rtol=0, workers=1)
    exact, atol = scan(t_end=20, atol=1e-12), 100 * DDE_TOLERANCE
    theirs = rms(peer(strengths, start, 20.0, DDE_TOLERANCE) - exact)
    while (ours := rms(scan(t_end=20, atol=atol) - exact)) > theirs:
        atol /= 2
    jobs = partial(scan, t_end=t_end, atol=atol), partial(peer, strengths, start, t_end, DDE_TOLERANCE)
    compare(report, f"delays: {len(strengths)} x {n} oscillators, beside jitcdde", jobs, ours, theirs)


@gd.coupling(start={"k": WEIGHT})
def hebbian(source: Any, target: Any, k: Any, *, rate: Any = 0.1) -> dict[str, Any]:
    lag = source.theta - target.theta
    return {"theta": k * np.sin(lag), "k": rate * (np.cos(lag) - k)}


def link_state(report: Report, n: int, rates: Sequence[float], steps: int) -> None:
    """Both take the same RK4 steps."""
    omega, start, ring = spread(n, 0, 2), spread(n, -np.pi, np.pi, seed=1), tp.ring(n, k=5)
    peer, node = peers.hebbian_jax(omega, 5, WEIGHT, DT, steps), gd.models.kuramoto(omega=omega)

    def build(value: float) -> gd.Network:
        return gd.Network(node, gd.Fixed(ring, hebbian(rate=value)))

    scan = partial(finals, build, rates, x0=start, t_end=steps * DT)
    jobs, exact = (partial(scan, dt=DT), partial(peer, rates, start)), scan(dt=DT / 3)
    errors = (rms(job() - exact) for job in jobs)
    compare(report, f"link state: {len(rates)} x {10 * n:,} adaptive links, beside JAX", jobs, *errors)


def main() -> int:
    report = Report()
    noise(report, 500, trials=1, t_end=1000.0)
    noise(report, 32, trials=256, t_end=100.0)
    delays(report, 300, [0.2], t_end=500.0)
    delays(report, 32, np.linspace(0.05, 0.5, 128), t_end=100.0)
    link_state(report, 10_000, [0.1], steps=200)
    link_state(report, 32, np.linspace(0.01, 0.5, 256), steps=200)
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
