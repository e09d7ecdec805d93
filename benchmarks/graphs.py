"""Time the graph builders and spectra against their targets: python benchmarks/graphs.py [--networkx]."""

import argparse
import timeit
from collections.abc import Callable
from functools import partial

import networkx as nx

import topologies as tp

MILLION, LARGE = 1_000_000, 100_000

# The builder, its arguments, networkx's equivalent, and the target in seconds.
BUILDS = [
    (tp.ring, (32,), nx.cycle_graph, 200e-6),
    (tp.erdos_renyi, (50, 0.1, 1), nx.fast_gnp_random_graph, 200e-6),
    (tp.ring, (MILLION,), nx.cycle_graph, 2),
    (tp.lattice, (1000, 1000), nx.grid_2d_graph, 2),
    (tp.erdos_renyi, (MILLION, 1e-5, 1), nx.fast_gnp_random_graph, 2),
    (tp.watts_strogatz, (MILLION, 10, 0.1, 1), nx.watts_strogatz_graph, 2),
    (tp.barabasi_albert, (MILLION, 5, 1), nx.barabasi_albert_graph, 2),
]
# The builder, its arguments, and the targets in seconds for spectrum and describe.
ANALYSES = [
    (tp.watts_strogatz, (5000, 4, 0.05, 1), 1, 3),
    (tp.ring, (LARGE,), 10, 15),
    (tp.lattice, (316, 316), 10, 15),
    (tp.watts_strogatz, (LARGE, 10, 0.1, 1), 10, 15),
    (tp.barabasi_albert, (LARGE, 3, 1), 10, 15),
]


def seconds(work: Callable[[], object], target: float) -> float:
    """Time slow work once, and quick work as the best of five rounds."""
    if target >= 1:
        return timeit.timeit(work, number=1)
    return min(timeit.repeat(work, number=200, repeat=5)) / 200


def report(
    name: str, work: Callable[[], object], target: float, peer: Callable[[], object] | None = None
) -> None:
    taken = seconds(work, target)
    line = f"{name:55} {taken:9.3g} s   target {target:<6g} {'met' if taken <= target else 'MISSED'}"
    print(line if peer is None else f"{line}   networkx {seconds(peer, target):.3g} s", flush=True)


def fingerprint(builder: Callable[..., tp.Topology], arguments: tuple) -> str:
    return builder(*arguments).fingerprint


def call_text(builder: Callable[..., tp.Topology], arguments: tuple) -> str:
    return f"{builder.__name__}({', '.join(map(str, arguments))})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--networkx", action="store_true", help="also time networkx's builders, which is slow"
    )
    with_peer = parser.parse_args().networkx
    for builder, arguments, equivalent, target in BUILDS:
        peer = partial(equivalent, *arguments) if with_peer else None
        report(call_text(builder, arguments), partial(fingerprint, builder, arguments), target, peer)
    tp.describe(tp.ring(1000))  # Loads the solvers and igraph.
    for builder, arguments, *targets in ANALYSES:
        graph = builder(*arguments)
        for analyse, target in zip((tp.spectrum, tp.describe), targets, strict=True):
            report(f"{analyse.__name__} of {call_text(builder, arguments)}", partial(analyse, graph), target)


if __name__ == "__main__":
    main()
