"""Graphs whose structure NumPy can use: wide rings, circulant matrices and dense ones; and one with none."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Job, Row, Rows, case, compare
from ._systems import end, frequencies, phases, scan, uniform
from .peers import networks, numpy_loop

DT, LAG = 0.02, 1.46


@gd.coupling
def _lagging(source: Any, target: Any) -> dict[str, Any]:
    return {"theta": np.sin(source.theta - target.theta - LAG)}


@gd.coupling
def _firing(source: Any, target: Any, *, gain: Any = 1.0) -> dict[str, Any]:
    return {"x": gain * np.tanh(source.x)}


_LEAKY = gd.model(lambda x: -x)


def _rates(graph: tp.Topology, gain: float = 1.0) -> gd.Network:
    return gd.Network(_LEAKY, gd.Fixed(graph, _firing(gain=gain)))


def _last(network: gd.Network, start: np.ndarray, steps: int) -> Job:
    job = end(network, steps * DT, dt=DT, x0=start[:, None])
    return lambda: job()[:, 0]


def _chimera(work: str, graph: tp.Topology, peer: str, product: Callable[..., Any], faster: float) -> Row:
    def slope(theta: np.ndarray) -> np.ndarray:
        waves = np.exp(1j * theta)
        return (product(waves) * waves.conj() * np.exp(-1j * LAG)).imag

    start, steps = uniform(len(graph), np.pi), max(20, 500_000 // len(graph))
    ours = _last(gd.Network(gd.model(lambda theta: 0), gd.Fixed(graph, _lagging)), start, steps)
    theirs = {peer: numpy_loop(slope, start, DT, steps)}
    return compare(f"{work}, {steps:,} RK4 steps", ours, theirs, atol=1e-9, faster=faster)


def _running_mean(k: int, x: np.ndarray) -> np.ndarray:
    running = np.cumsum(np.concatenate([[0], x[-k:], x, x[:k]]))
    return (running[2 * k + 1 :] - running[: len(x)] - x) / (2 * k)


def _by_fft(spectrum: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.fft.ifft(spectrum * np.fft.fft(x))


@case
def rings() -> Rows:
    for n in (1000, 10_000, 100_000):
        k, work = 35 * n // 100, f"phases on a ring of {n:,}, k = 0.35 n"
        yield _chimera(work, tp.ring(n, k).normalised(), "NumPy, running sum", partial(_running_mean, k), 3)


@case
def circulant() -> Rows:
    """The kernel of Abrams and Strogatz (2004), given as a matrix."""
    for n in (1000, 4000):
        x = np.linspace(-np.pi, np.pi, n, endpoint=False)
        matrix = (1 + 0.995 * np.cos(x[:, None] - x)) / n
        product = partial(_by_fft, np.fft.fft(matrix[0]))
        yield _chimera(f"phases, circulant matrix of {n:,}", tp.as_topology(matrix), "NumPy, FFT", product, 2)


def _rate_slope(matrix: np.ndarray, gain: Any, x: np.ndarray) -> np.ndarray:
    return gain * (matrix @ np.tanh(x)) - x


@case
def dense() -> Rows:
    """Random recurrent networks."""
    gains = np.linspace(0.5, 2, 64)
    for n, steps in [(200, 2000), (600, 400), (2000, 40)]:
        matrix, start = np.random.default_rng(0).normal(0, n**-0.5, (n, n)), uniform(n)
        graph, work = tp.as_topology(matrix, rows="target"), f"rates, dense matrix of {n:,}"
        peer = {"NumPy, BLAS": numpy_loop(partial(_rate_slope, matrix, 1.0), start, DT, steps)}
        ours = _last(_rates(graph), start, steps)
        yield compare(f"{work}, {steps:,} RK4 steps", ours, peer, atol=1e-9, faster=1)
        starts, steps = start[:, None].repeat(len(gains), axis=1), steps // 4
        each = numpy_loop(partial(_rate_slope, matrix, gains), starts, DT, steps)
        peer = {"NumPy, BLAS": lambda each=each: each().T[..., None]}
        ours = scan(_rates, graph, gains, steps * DT, dt=DT, x0=start[:, None])
        yield compare(f"{work}, 64 runs of {steps:,} steps", ours, peer, atol=1e-9, faster=1.3)


@case
def random() -> Rows:
    n, steps = 400_000, 5
    graph, start = tp.erdos_renyi(n, 10 / n, seed=1), uniform(n, np.pi)
    peer = {"SciPy": numpy_loop(networks.kuramoto(graph.adjacency(), frequencies(n)), start, DT, steps)}
    work = f"Kuramoto, a random graph of {n:,}, {steps} RK4 steps"
    yield compare(work, _last(phases(graph), start, steps), peer, atol=1e-9, faster=3)
