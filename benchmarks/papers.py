"""Standard jobs of the literature, each beside the short program that a researcher would write."""

import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Rows, case, compare
from ._systems import end, ends, sweep
from .peers import papers as peers


@case
def networks() -> Rows:
    rng = np.random.default_rng(1)
    cell = gd.model(lambda u, v: (0.035 * (1 - u) - u * v * v, u * v * v - 0.1 * v))
    spread = gd.coupling(
        lambda source, target: {"u": 0.16 * (source.u - target.u), "v": 0.08 * (source.v - target.v)}
    )
    v = np.zeros((256, 256))
    v[118:138, 118:138] = 0.25
    torus = gd.Network(cell, gd.Fixed(tp.lattice(256, 256, periodic=True), spread))
    yield compare(
        "Gray-Scott spots, 256×256, 1,000 Euler steps",
        end(torus, t_end=1000, dt=1, method="euler", x0={"u": 1 - 2 * v.ravel(), "v": v.ravel()}),
        {"NumPy": lambda: peers.gray_scott(1 - 2 * v, v, 1000)},
        atol=1e-8,
    )

    contacts, start = tp.barabasi_albert(20_000, 3, seed=1), rng.uniform(0, 0.01, 20_000)
    infection = gd.coupling(lambda source, target: {"x": 0.2 * (1 - target.x) * source.x})
    matrix = contacts.adjacency()
    yield compare(
        "an SIS epidemic, 20,000 nodes, error control",
        end(gd.Network(gd.model(lambda x: -x), gd.Fixed(contacts, infection)), t_end=30, x0=start),
        {"SciPy": lambda: peers.epidemic(matrix, start, 30)},
        atol=1e-4,
    )

    lines, power = tp.watts_strogatz(120, 4, 0.1, seed=1), rng.permutation([1.0, -1.0] * 60)
    machine = gd.model(lambda theta, w, *, power: (w, power - 0.1 * w), angles=["theta"])
    grid = gd.Network(machine(power=power), gd.Fixed(lines, gd.couplings.sine(strength=8, to="w")))
    first, second, _ = lines.edge_arrays()
    peers.swing(power, first, second, 0.01, 1)  # compiles it
    yield compare(
        "a power grid, 120 nodes, 10,000 RK4 steps",
        end(grid, t_end=100, dt=0.01, x0={"theta": 0, "w": 0}),
        {"Numba": lambda: peers.swing(power, first, second, 0.01, 10_000)},
        atol=1e-8,
    )


@case
def scans() -> Rows:
    forces = np.linspace(0.1, 1, 2048)
    peers.duffing(forces, 0.01, 1), peers.mackey_glass(forces, 1, 0.05, 1)  # compiles them
    duffing = gd.model(lambda x, v, *, t, force=1.0: (v, force * np.cos(t) - 0.3 * v - x**3))
    scan = ends(duffing, {"force": forces}, t_end=100, dt=0.01, x0=[1, 0], workers=1)
    yield compare(
        "a forced Duffing oscillator, 2,048 forces, 10,000 RK4 steps, one core",
        lambda: scan()[:, 0, 0],
        {"Numba": lambda: peers.duffing(forces, 0.01, 10_000)},
        atol=1e-6,
    )

    gains, loop = np.linspace(0.11, 0.2, 256), tp.Topology(1, [0], [0])
    blood = gd.coupling(lambda source, target, *, gain=0.2: {"x": gain * source.x / (1 + source.x**10)})
    decay = gd.model(lambda x: -0.1 * x)
    cells = ends(
        lambda gain: gd.Network(decay, gd.Fixed(loop, blood(gain=gain), delay=17)),
        {"gain": gains},
        t_end=1000,
        dt=0.05,
        method="euler",
        x0=[0.5],
        workers=1,
    )
    yield compare(
        "the Mackey-Glass equation, 256 gains, 20,000 Euler steps, one core",
        lambda: cells()[:, 0, 0],
        {"Numba": lambda: peers.mackey_glass(gains, 340, 0.05, 20_000)},
        atol=1e-6,
    )


@case
def lone_grid() -> Rows:
    a, c = np.linspace(0.05, 0.25, 100), np.linspace(2, 8, 100)
    peers.rossler(a, c, 0.01, 1)  # compiles it
    options = {"t_end": 50, "dt": 0.01, "samples": 1, "x0": [1, 1, 0]}
    measure = {"x": gd.batched(lambda runs: runs.states[:, 0, 0, 0])}
    yield compare(
        "a lone Rössler system on a 100 × 100 grid, 5,000 RK4 steps",
        lambda: sweep(gd.models.rossler(), {"a": a, "c": c}, measure=measure, **options)["x"].to_numpy(),
        {"Numba, vectorised by hand": lambda: peers.rossler(a, c, 0.01, 5000).ravel()},
        atol=1e-8,
        faster=0.6,
    )
