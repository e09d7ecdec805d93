"""Single runs: their speed, their fixed cost, and the wait for the first."""

import tempfile
from functools import partial

import numpy as np

import graphdyn as gd
import topologies as tp

from ._harness import Rows, Timing, case, compare, duration, figure, fresh, once, versus
from ._systems import chuas, end, frequencies, neuron, phases, saturating, small_world, uniform
from .peers import networks, numpy_loop


@case
def kuramoto() -> Rows:
    """Each peer has the tolerance 1e-6, and graphdyn the loosest on a ladder that is as accurate."""
    graph, start = tp.watts_strogatz(1000, 4, 0.2, seed=1), uniform(1000, np.pi)
    task = graph, frequencies(1000), 5.0, start, 20.0
    exact = networks.kuramoto_scipy(*task, "DOP853", 1e-13)()
    peers = {
        "SciPy": networks.kuramoto_scipy(*task, "RK45", 1e-6),
        "jitcode": networks.kuramoto_jitcode(*task, 1e-6),
    }
    job = partial(end, phases(graph, 5.0), 20.0, x0=start)
    for name, peer in peers.items():
        theirs = np.abs(peer() - exact).max()
        for tolerance in 1e-5 / 2 ** np.arange(0, 12, 0.5):
            ours = job(rtol=tolerance, atol=tolerance)
            if (error := np.abs(ours() - exact).max()) <= theirs:
                break
        yield compare(
            "Kuramoto, a small world of 1,000, error control", ours, {name: peer}, faster=4, calls=10
        )
        yield figure("its largest error, over the peer's", error / theirs, "×", f"{theirs:.1e}", at_most=1)


@case
def tiny() -> Rows:
    ring, start = tp.ring(10), uniform(10, np.pi)
    network, slope = phases(ring), networks.kuramoto(ring.adjacency().toarray(), frequencies(10))
    loop = {"NumPy": numpy_loop(slope, start, 0.01, 10)}
    run = partial(gd.simulate, network, 0.1, dt=0.01, samples=11)
    work = "`simulate`, 10 nodes, 10 steps"
    yield compare(work, lambda: run(x0=start).states[-1, :, 0], loop, atol=1e-12, within=3e-4)
    yield compare("the same from a random start", partial(run, seed=1), loop, within=3e-4)
    yield compare("the same with the default 1,001 samples", partial(run, x0=start, samples=1001), loop)
    yield compare("building its `Network` too", lambda: end(phases(ring), 0.1, dt=0.01, x0=start)(), loop)


@case
def all_to_all() -> Rows:
    seconds = []
    for n in (100_000, 1_000_000):
        start = uniform(n, np.pi)
        ours = end(phases(tp.complete(n), 1 / n), 0.2, dt=0.02, x0=start)
        peer = {"NumPy, mean field": networks.kuramoto_mean_field(frequencies(n), 1 / n, start, 0.02, 10)}
        yield compare(f"all-to-all Kuramoto, {n:,} nodes, 10 RK4 steps", ours, peer, atol=1e-9, calls=2)
        seconds.append(min(once(ours).seconds for _ in range(3)))
    yield figure("the power of N at which its time grows", np.log10(seconds[1] / seconds[0]), at_most=1.3)


def _first_and_second(n: int, gain: float) -> tuple[Timing, Timing]:
    """The gain is a constant in the equations, so each value makes a new model."""
    graph = small_world(n)

    def job() -> None:
        node = gd.model(lambda v, w: neuron(gain * v, w))
        gd.simulate(gd.Network(node, gd.Fixed(graph, saturating)), 0.01, samples=2, seed=1)

    return once(job), once(job)


@case
def first() -> Rows:
    for n in (20, 100_000):
        with tempfile.TemporaryDirectory() as folder:
            for state, gain in [("is empty", 2), ("holds the shared kernels", 3), ("holds the model", 3)]:
                ours, again = fresh(_first_and_second, n, gain, GRAPHDYN_CACHE=folder)
                work = f"a process's first run, {n:,} nodes; the cache {state}"
                yield versus(work, ours, {}, within=5)._replace(beside=f"then {duration(again.seconds)}")


def _parts(n: int, t_end: float) -> Rows:
    graph, options = tp.ring(n), {"t_end": t_end, "dt": 0.01, "seed": 1}
    network, start = phases(graph), uniform(n)
    whole, size = partial(gd.simulate, network, **options), f"{n:,} nodes"
    run, peer = whole(), {"`simulate`": whole}
    yield compare(f"`stream`, {size}", lambda: sum(1 for _ in gd.stream(network, **options)), peer)
    yield compare(f"a `stop` that never holds, {size}", partial(whole, stop=lambda run: run.t < 0), peer)
    yield compare(f"continuing a run as far again, {size}", partial(whole, t_end=2 * t_end, x0=run), peer)
    slope = partial(networks.kuramoto(graph.adjacency().tocsr(), frequencies(n)), start)
    yield compare(f"`rhs`, {size}", partial(network.rhs, 0, start), {"SciPy": slope}, atol=1e-12)
    with tempfile.TemporaryDirectory() as folder:
        ours, theirs = f"{folder}/run.npz", f"{folder}/states.npy"
        peer = {"`np.save`": partial(np.save, theirs, run.states)}
        yield compare(f"`save`, {size}, 1,001 samples", partial(run.save, ours), peer)
        peer = {"`np.load`": partial(np.load, theirs)}
        yield compare("`load` of that", lambda: gd.load(ours).states, peer, atol=0)


@case
def parts() -> Rows:
    yield from _parts(10, 100)
    yield from _parts(10_000, 10)


@case
def built_in() -> Rows:
    """The models, couplings and methods that no other case has."""
    ring, run, links = tp.ring(1000), partial(end, t_end=5e-4, dt=1e-6, seed=1), gd.couplings
    jobs = {f"`{method}`": run(chuas(ring), method=method) for method in ("euler", "heun", "ssprk3")}
    for model in (gd.models.hindmarsh_rose(), gd.models.fitzhugh_nagumo(), gd.models.stuart_landau()):
        jobs[f"`{model.name}`"] = run(gd.Network(model, gd.Fixed(ring, links.linear(model.variables[0]))))
    for name, link in {
        "inductor": links.inductor("v1", inductance=0.1),
        "capacitor": links.capacitor("v1", capacitance=1e-8, resistance=1e3),
        "memristive": links.memristive("v1"),
    }.items():
        jobs[f"`{name}`"] = run(gd.Network(gd.models.chua_circuit(), gd.Fixed(ring, link)))
    for name, job in jobs.items():
        yield compare(f"{name}, a ring of 1,000, 500 steps", job, {"Chua, RK4": run(chuas(ring))})
