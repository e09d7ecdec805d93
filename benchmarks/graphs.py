"""Time the graph builders and spectra against their targets: python benchmarks/graphs.py [--networkx]."""

import argparse
import sys
from collections.abc import Callable
from functools import partial

import networkx as nx
from _timing import Report, best_times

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


def measure(report: Report, case: str, target: float, *jobs: Callable[[], object]) -> None:
    """Time the first job against its target in seconds. A second job is networkx's equivalent."""
    repeats, scale, unit = (1, 1, "s") if target >= 1 else (1000, 1e6, "µs")
    ours, *peers = best_times(*jobs, repeats=repeats)
    report.at_most(case, scale * ours, scale * target, unit)
    for theirs in peers:
        print(f"{'  networkx':58}{scale * theirs:8.3g} {unit}", flush=True)


def fingerprint(builder: Callable[..., tp.Topology], arguments: tuple) -> str:
    return builder(*arguments).fingerprint


def call_text(builder: Callable[..., tp.Topology], arguments: tuple) -> str:
    return f"{builder.__name__}({', '.join(map(str, arguments))})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--networkx", action="store_true", help="also time networkx's builders, which is slow"
    )
    with_peer, report = parser.parse_args().networkx, Report()
    for builder, arguments, equivalent, target in BUILDS:
        peers = [partial(equivalent, *arguments)] if with_peer else []
        build = partial(fingerprint, builder, arguments)
        measure(report, call_text(builder, arguments), target, build, *peers)
    for builder, arguments, *targets in ANALYSES:
        graph = builder(*arguments)
        for analyse, target in zip((tp.spectrum, tp.describe), targets, strict=True):
            case = f"{analyse.__name__} of {call_text(builder, arguments)}"
            measure(report, case, target, partial(analyse, graph))
    return int(report.missed)


if __name__ == "__main__":
    sys.exit(main())
