"""Lyapunov exponents, stability functions, basins and symmetry."""

from functools import partial

import graphdyn as gd
import topologies as tp

from ._harness import Rows, case, compare
from ._systems import end, ends
from .peers import networks

LORENZ, LINK = gd.models.lorenz(), gd.couplings.diffusive("x")


def _ring(n: int) -> gd.Network:
    return gd.Network(LORENZ, gd.Fixed(tp.ring(n), LINK(strength=10)))


@case
def exponents() -> Rows:
    peer = {"jitcode": networks.lorenz_spectrum_jitcode(5000)}
    spectrum = partial(gd.stability.lyapunov, LORENZ, t_end=5000, seed=1)
    yield compare(
        "the Lorenz spectrum to t = 5,000", lambda: spectrum().exponents, peer, atol=0.03, faster=15
    )
    job = partial(gd.stability.lyapunov, _ring(1000), 3, t_end=50, seed=1)
    yield compare("the largest 3 of a ring of 1,000", job, {"one run": end(_ring(1000), 50, seed=1)}, calls=2)
    for n, t_end in [(30, 200), (1000, 20)]:
        shortcuts = gd.Blinking(tp.complement(tp.ring(n)), LINK(strength=10), p=0.3 / n, tau=0.1)
        network = gd.Network(LORENZ, *_ring(n).layers, shortcuts)
        job = partial(gd.stability.transverse_exponent, network, t_end=t_end, seed=1)
        work = f"`transverse_exponent`, a blinking ring of {n:,}"
        yield compare(work, job, {"one run": end(network, t_end, seed=1)}, calls=2)


@case
def functions() -> Rows:
    for model, variable in [
        (gd.models.lorenz(beta=2), "z"),
        (gd.models.chua(), "x"),
        (gd.models.rossler(c=9), "x"),
    ]:
        theory = partial(gd.stability.msf, model, gd.couplings.diffusive(variable), seed=1)
        work = f"`msf` of `{model.name}` at {variable}, with its zeros"
        yield compare(work, lambda theory=theory: theory().stable, {}, within=5, calls=2)
    sync_range = theory().sync_range
    for n in (20, 5000):
        graph = tp.watts_strogatz(n, 4, 0.2, seed=1)
        peer = {"`spectrum`": partial(tp.spectrum, graph)}
        yield compare(f"`sync_range`, a small world of {n:,}", partial(sync_range, graph), peer, calls=2)


@case
def basins_and_symmetry() -> Rows:
    for n, trials in [(8, 256), (500, 16)]:
        network, options = _ring(n), {"t_end": 5, "trials": trials, "seed": 1}
        kicks = {"around": {"x": 1, "y": 1, "z": 20}, "box": (-5, 5), "progress": False}
        job = partial(gd.stability.basin_stability, network, returned=_is_together, **kicks, **options)
        peer = {"a bare `sweep`": ends(network, None, **options)}
        yield compare(f"`basin_stability`, {trials} trials on a ring of {n}", job, peer, calls=2)
    for n in (15, 20_000):
        tree = tp.tree(n)
        job, peer = partial(gd.stability.symmetry_clusters, tree), tree.to_igraph().count_automorphisms
        yield compare(f"`symmetry_clusters`, a tree of {n:,}", job, {"igraph's count alone": peer}, calls=2)


def _is_together(run: gd.Run) -> bool:
    return gd.metrics.rms_distance(run) < 0.01
