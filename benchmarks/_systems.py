"""The networks that several groups time, and how they run them."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Job

DATA = Path(__file__).parents[1] / "studies" / "data"
RECORD = 2500 / 60e3  # seconds: the 2,500 samples of Petrarca et al. (2015)
STRENGTHS = np.geomspace(0.5, 50, 255)

sweep = partial(gd.sweep, progress=False)


def uniform(shape: int | tuple[int, ...], bound: float = 1.0, seed: int = 0) -> np.ndarray:
    return np.random.default_rng(seed).uniform(-bound, bound, shape)


def small_world(n: int) -> tp.Topology:
    return tp.watts_strogatz(n, 10, 0.1, seed=1)


def scale_free(n: int) -> tp.Topology:
    return tp.barabasi_albert(n, 5, seed=1)


def frequencies(n: int) -> np.ndarray:
    return uniform(n, 0.5, seed=1)


def phases(graph: tp.Topology, strength: float = 1.0) -> gd.Network:
    node = gd.models.kuramoto(omega=frequencies(len(graph)))
    return gd.Network(node, gd.Fixed(graph, gd.couplings.sine(strength=strength)))


def chuas(graph: tp.Topology, strength: float = 1.0) -> gd.Network:
    return gd.Network(gd.models.chua(), gd.Fixed(graph, gd.couplings.diffusive("y", strength=strength)))


def circuits(graph: tp.Topology, resistance: float) -> gd.Network:
    links = gd.Fixed(graph, gd.couplings.resistor("v1", resistance=resistance))
    return gd.Network(gd.models.chua_circuit(), links)


def neuron(v: Any, w: Any, *, current: Any = 0.3) -> Any:
    """A user's own model, to trace: one each of tanh, exp and sin."""
    return np.tanh(2 * v) - v - w + current, 0.2 * (1 / (1 + np.exp(-4 * v)) - np.sin(w))


@gd.coupling
def saturating(source: Any, target: Any, *, strength: Any = 0.1) -> dict[str, Any]:
    """A coupling that does not split into functions of each end."""
    return {"v": strength * np.tanh(source.v - target.v)}


def neurons(graph: tp.Topology, strength: float = 0.1) -> gd.Network:
    return gd.Network(gd.model(neuron), gd.Fixed(graph, saturating(strength=strength)))


def end(network: Any, t_end: float, **options: Any) -> Job:
    """Return a job that simulates, and gives the last state as node x variable."""
    return lambda: gd.simulate(network, t_end, samples=1, **options).states[0]


def ends(build: gd.Network | Callable[..., gd.Network], over: Any, t_end: float, **options: Any) -> Job:
    """Return a job that sweeps, and gives the last states as run x node x variable."""
    options |= {"t_end": t_end, "samples": 1, "measure": {"end": lambda run: run.states[0]}}
    return lambda: np.stack(sweep(build, over, **options)["end"])


def scan(
    family: Callable[..., gd.Network], graph: tp.Topology, strengths: Any, t_end: float, **options: Any
) -> Job:
    return ends(lambda strength: family(graph, strength), {"strength": strengths}, t_end, **options)


def blinking_cells(side: int, p: float, tau: float) -> gd.Network:
    """Return Devoe's winner-take-all network, from its parts."""
    n, local = side * side, tp.lattice(side, side)
    return gd.Network(
        gd.models.cnn_cell(feedback=(n + 4) / (n + 2), bias=-(n * n - 6) / (n + 2)),
        gd.Fixed(local, gd.couplings.saturated(strength=-1)),
        gd.Blinking(tp.complement(local), gd.couplings.saturated(strength=-1 / p), p=p, tau=tau),
    )


def picture(side: int) -> np.ndarray:
    """Return black and white pixels, of which 30% are black."""
    return np.where(uniform((side, side)) > 0.4, 1.0, -1.0)
