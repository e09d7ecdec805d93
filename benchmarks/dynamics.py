"""Noise, delays, links with state, and the other features of a run.

jitcsde and jitcdde use one core, so graphdyn is held to one beside them.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

import graphdyn as gd
import topologies as tp

from ._harness import Job, Row, Rows, case, compare, figure
from ._systems import end, ends, uniform
from .peers import dynamics as peers

SIGMA, SDE_TOLERANCE = 0.5, 1e-2
DELAY, DDE_TOLERANCE = 1.0, 1e-6
WEIGHT, DT = 0.2, 0.05
DIFFUSION = gd.couplings.diffusive("x")


def _rms(differences: np.ndarray) -> float:
    return float(np.sqrt(np.mean(differences**2)))


def _finals(build: Callable[..., gd.Network], values: Sequence[float], **options: Any) -> np.ndarray:
    """Return the final state for each value: by `simulate` for one, and by `sweep` for more."""
    if len(values) == 1:
        options.pop("workers", None)
        return end(build(values[0]), **options)().T
    return ends(build, {"value": values}, **options)()[..., 0]


def _at_equal_error(work: str, job: Job, peer: dict[str, Job], ours: float, theirs: float) -> Rows:
    yield compare(work, job, peer, faster=3, calls=2)
    yield figure("its error, over the peer's", round(ours / theirs, 3), "×", f"{theirs:.1e}", at_most=1)


def _strong_error(dt: float, t_end: float, n: int = 2000, finer: int = 16) -> float:
    """Record the Wiener path in a second variable, bridge it, and follow it with much shorter steps."""
    node = gd.model(lambda x, w: (x - x**3, 0.0))
    network = gd.Network(node, gd.Fixed(tp.ring(n), DIFFUSION))
    x, h, rng = uniform(n), dt / finer, np.random.default_rng(1)
    options = dict(dt=dt, samples=round(t_end / dt) + 1, x0={"x": x, "w": 0}, seed=1)
    run = gd.simulate(network, t_end, noise=gd.Noise({"x": SIGMA, "w": SIGMA}), **options)

    def drift(x: np.ndarray) -> np.ndarray:
        return np.roll(x, 1) + np.roll(x, -1) - x - x * x * x

    for whole in np.diff(run["w"], axis=0):
        kicks = rng.normal(0, SIGMA * h**0.5, (finer, n))
        for kick in kicks + (whole - kicks.sum(axis=0)) / finer:
            first = drift(x)
            x = x + h / 2 * (first + drift(x + h * first + kick)) + kick
    return _rms(run.final["x"].to_numpy() - x)


def _noise(n: int, trials: int, t_end: float) -> Rows:
    """The error is that along a path, at t = 2. The step is the longest on a ladder that matches it."""
    peer, start, horizon = peers.bistable_jitcsde(n, SIGMA), uniform(n), 2.0
    paths = partial(peer, range(1, 1 + 2000 // n), start, horizon, pinned=1000)
    theirs, steps = _rms(paths(SDE_TOLERANCE) - paths(SDE_TOLERANCE / 1000)), 10
    while (ours := _strong_error(horizon / steps, horizon)) > theirs:
        steps = round(steps * max(1.05, ours / theirs))
    network = gd.Network(gd.model(lambda x: x - x**3), gd.Fixed(tp.ring(n), DIFFUSION))
    options = dict(t_end=t_end, dt=horizon / steps, x0=start, noise={"x": SIGMA}, seed=1, workers=1)
    job = partial(_finals, lambda value: network, range(trials), **options)
    jitcsde = {"jitcsde": partial(peer, range(1, 1 + trials), start, t_end, SDE_TOLERANCE)}
    return _at_equal_error(f"{trials} × {n} bistable nodes", job, jitcsde, ours, theirs)


@case
def noise() -> Rows:
    yield from _noise(500, trials=1, t_end=1000.0)
    yield from _noise(32, trials=256, t_end=50.0)


def _delays(n: int, strengths: Sequence[float], t_end: float) -> Rows:
    """The error is that at t = 20. The tolerance is the loosest on a ladder that matches it."""
    omega, start, ring = 1 + uniform(n), uniform(n, np.pi, seed=1), tp.ring(n, k=2)
    peer, node = peers.delayed_jitcdde(omega, 2, DELAY), gd.models.kuramoto(omega=omega)

    def build(value: float) -> gd.Network:
        return gd.Network(node, gd.Fixed(ring, gd.couplings.sine(strength=value), delay=DELAY))

    scan = partial(_finals, build, strengths, x0=start, rtol=0, workers=1)
    exact, atol = scan(t_end=20, atol=1e-12), 100 * DDE_TOLERANCE
    theirs = _rms(peer(strengths, start, 20.0, DDE_TOLERANCE) - exact)
    while (ours := _rms(scan(t_end=20, atol=atol) - exact)) > theirs:
        atol /= 2
    job, jitcdde = (
        partial(scan, t_end=t_end, atol=atol),
        partial(peer, strengths, start, t_end, DDE_TOLERANCE),
    )
    return _at_equal_error(f"{len(strengths)} × {n} oscillators", job, {"jitcdde": jitcdde}, ours, theirs)


@case
def delays() -> Rows:
    yield from _delays(300, [0.2], t_end=200.0)
    yield from _delays(32, np.linspace(0.05, 0.5, 128), t_end=100.0)


@gd.model
def _hopf(x: Any, y: Any, *, mu: Any = 0.1, omega: Any = 1.0) -> Any:
    growth = mu - x * x - y * y
    return growth * x - omega * y, growth * y + omega * x


@gd.coupling
def _both(source: Any, target: Any) -> dict[str, Any]:
    return {"x": source.x - target.x, "y": source.y - target.y}


def _edge_delays(n: int, runs: int, steps: int, dt: float = 0.01) -> Row:
    rng, start, mus = np.random.default_rng(0), uniform((n, 2)), np.linspace(0.1, 0.5, runs)
    weights, lags = rng.random((n, n)) / n * (1 - np.eye(n)), rng.integers(1, 200, (n, n))
    layer = gd.Fixed(weights.T, _both, delay=lags.T * dt)

    def build(value: float) -> gd.Network:
        return gd.Network(_hopf(mu=value), layer)

    def loop() -> np.ndarray:
        return np.array(
            [peers.delayed_hopf_numba(weights, lags, start, mu, 1.0, dt, steps)[:, 0] for mu in mus]
        )

    peers.delayed_hopf_numba(weights, lags, start, 0.1, 1.0, dt, 1)  # compiles
    job = partial(_finals, build, mus, x0=start, t_end=steps * dt, dt=dt, method="euler")
    work = f"{runs} × {n} Hopf nodes, all pairs, {steps:,} Euler steps"
    return compare(
        work, lambda: job()[:runs], {"Numba": loop}, atol=1e-9, faster=1 if runs == 1 else 4, calls=2
    )


@case
def edge_delays() -> Rows:
    yield _edge_delays(60, 1, 10_000)
    yield _edge_delays(400, 1, 1000)
    yield _edge_delays(60, 32, 5000)
    yield _edge_delays(400, 8, 1000)


@gd.coupling(start={"k": WEIGHT})
def _hebbian(source: Any, target: Any, k: Any, *, rate: Any = 0.1) -> dict[str, Any]:
    lag = source.theta - target.theta
    return {"theta": k * np.sin(lag), "k": rate * (np.cos(lag) - k)}


def _link_state(n: int, rates: Sequence[float], steps: int = 100) -> Row:
    omega, start, ring = 1 + uniform(n), uniform(n, np.pi, seed=1), tp.ring(n, k=5)
    peer, node = peers.hebbian_jax(omega, 5, WEIGHT, rates, start, DT, steps), gd.models.kuramoto(omega=omega)

    def build(value: float) -> gd.Network:
        return gd.Network(node, gd.Fixed(ring, _hebbian(rate=value)))

    job = partial(_finals, build, rates, x0=start, t_end=steps * DT, dt=DT)
    work = f"{len(rates)} × {10 * n:,} adaptive links, {steps} RK4 steps"
    return compare(work, job, {"JAX": peer}, atol=1e-9, faster=3)


@case
def link_state() -> Rows:
    yield _link_state(10_000, [0.1])
    yield _link_state(32, np.linspace(0.01, 0.5, 256))


def _layers(n: int) -> Rows:
    """Over 1,000 steps there are about 500 switches, whatever the size."""
    ring, lorenz, rng = tp.ring(n), gd.models.lorenz(), np.random.default_rng(0)
    run, fixed = partial(end, t_end=1, dt=0.001, seed=1), gd.Fixed(ring, DIFFUSION)
    starts = rng.integers(500, size=n) / 500
    contacts = pd.DataFrame({"source": range(n), "target": rng.permutation(n), "start": starts})
    layers = {
        "`Periodic`": [gd.Periodic([ring, tp.star(n)], DIFFUSION(strength=0.1), tau=0.002)],
        "`Markov`": [gd.Markov(ring, DIFFUSION, rate_on=500 / n, rate_off=500 / n)],
        "`Scheduled`": [fixed, gd.Scheduled(contacts.assign(end=starts + 0.1), DIFFUSION)],
        "`drive`": [fixed, gd.drive([0], {"x": lambda t: np.cos(t)})],
        "`pinned`": [gd.Fixed(tp.pinned(ring, [0]), DIFFUSION)],
    }
    networks = {name: gd.Network(lorenz, *layer) for name, layer in layers.items()}
    networks["two models"] = gd.Network(dict(enumerate([lorenz, gd.models.rossler()] * (n // 2))), fixed)
    for name, network in networks.items():
        work = f"{name}, {n:,} Lorenz nodes, 1,000 RK4 steps"
        yield compare(work, run(network), {"a fixed ring": run(gd.Network(lorenz, fixed))}, calls=2)


@case
def layers() -> Rows:
    yield from _layers(20)
    yield from _layers(5000)


@case
def stiff() -> Rows:
    node = gd.model(lambda x, y: (y, 1000 * (1 - x**2) * y - x))
    for n, method in [(10, "BDF"), (10, "Radau"), (5000, "BDF"), (5000, "Radau")]:
        ring, start = tp.ring(n), np.add([2, 0], uniform((n, 2), 0.1))
        ours = end(gd.Network(node, gd.Fixed(ring, DIFFUSION)), 500, x0=start, method=method.lower())
        peer = {"SciPy": peers.van_der_pol_scipy(ring, 1000, start, 500, method)}
        yield compare(f"{method}, a ring of {n:,} van der Pol nodes", ours, peer, atol=1e-4, calls=2)


@case
def events() -> Rows:
    spring, zero = gd.model(lambda x, v: (v, -x)), {"zero": gd.Event(lambda x: x)}

    def crossings(system: Any, t_end: float, **options: Any) -> Job:
        return lambda: gd.simulate(system, t_end, samples=1, events=zero, **options).events["t"].to_numpy()

    peer = {"SciPy": peers.spring_crossings_scipy(300)}
    yield compare("the zeros of one spring, to t = 300", crossings(spring, 300, x0=[1, 0]), peer, atol=1e-3)
    springs, options = gd.Network(spring, gd.Fixed(tp.ring(10_000), DIFFUSION)), {"dt": 0.05, "seed": 1}
    peer = {"no events": end(springs, 50, **options)}
    yield compare("those of a ring of 10,000, 1,000 RK4 steps", crossings(springs, 50, **options), peer)
