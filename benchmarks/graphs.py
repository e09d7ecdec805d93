"""Building, converting and analysing graphs."""

from collections.abc import Callable
from functools import partial

import igraph
import networkx as nx
import numpy as np
from scipy import sparse

import topologies as tp

from ._harness import Job, Rows, case, compare, timed, versus

MILLION, LARGE = 1_000_000, 100_000
Graph = igraph.Graph

# The builder, its arguments, the peer's equivalent, and the target in seconds.
BUILDS = [
    (tp.ring, (32,), partial(Graph.Ring, 32), 200e-6),
    (tp.erdos_renyi, (50, 0.1, 1), partial(Graph.Erdos_Renyi, 50, 0.1), 200e-6),
    (tp.ring, (MILLION,), partial(Graph.Ring, MILLION), 2),
    (tp.tree, (MILLION,), partial(Graph.Tree, MILLION, 2), None),
    (tp.lattice, (1000, 1000), partial(Graph.Lattice, [1000, 1000], circular=False), 2),
    (tp.erdos_renyi, (MILLION, 1e-5, 1), partial(Graph.Erdos_Renyi, MILLION, 1e-5), 2),
    (tp.watts_strogatz, (MILLION, 10, 0.1, 1), partial(Graph.Watts_Strogatz, 1, MILLION, 5, 0.1), 2),
    (tp.barabasi_albert, (MILLION, 5, 1), partial(Graph.Barabasi, MILLION, 5), 2),
]
# The builder, its arguments, and the targets in seconds for spectrum and describe.
ANALYSES = [
    (tp.watts_strogatz, (5000, 4, 0.05, 1), 1, 3),
    (tp.ring, (LARGE,), 10, 15),
    (tp.lattice, (316, 316), 10, 15),
    (tp.watts_strogatz, (LARGE, 10, 0.1, 1), 10, 15),
    (tp.barabasi_albert, (LARGE, 3, 1), 10, 15),
]


def _call(builder: Callable[..., tp.Topology], arguments: tuple) -> str:
    return f"`{builder.__name__}({', '.join(map(str, arguments))})`"


def _built(builder: Callable[..., tp.Topology], *arguments: object) -> str:
    return builder(*arguments).fingerprint  # leaves nothing to be done later


@case
def builders() -> Rows:
    for builder, arguments, peer, target in BUILDS:
        job = partial(_built, builder, *arguments)
        yield compare(_call(builder, arguments), job, {"igraph": peer}, within=target, calls=1)


@case
def spectra() -> Rows:
    graph = tp.watts_strogatz(200, 4, 0.2, seed=1)
    peer = {"`eigvalsh`": partial(np.linalg.eigvalsh, graph.laplacian().toarray())}
    for analyse in (tp.eigenvalues, tp.spectrum, tp.describe):
        yield compare(f"`{analyse.__name__}`, a small world of 200", partial(analyse, graph), peer)
    for builder, arguments, *targets in ANALYSES:
        spectrum, describe = (
            timed(partial(f, builder(*arguments)), calls=1)[0] for f in (tp.spectrum, tp.describe)
        )
        yield versus(f"`spectrum` of {_call(builder, arguments)}", spectrum, {}, within=targets[0])
        yield versus("`describe` of it", describe, {"`spectrum`": spectrum}, within=targets[1])


def _conversions(graph: tp.Topology) -> dict[str, tuple[Job, str, Job]]:
    """Return, for each conversion, our job, and what does it in another library."""
    network, other, table, matrix = (
        graph.to_networkx(),
        graph.to_igraph(),
        graph.to_frame(),
        graph.adjacency(),
    )
    convert, ends = partial(partial, tp.as_topology), table[["source", "target"]].to_numpy()
    return {
        "`as_topology` from networkx": (
            convert(network),
            "its matrix",
            partial(nx.to_scipy_sparse_array, network),
        ),
        "`as_topology` from igraph": (convert(other), "its matrix", other.get_adjacency_sparse),
        "`as_topology` from SciPy": (convert(matrix), "a test of symmetry", lambda: (matrix != matrix.T).nnz),
        "`as_topology` from pandas": (
            convert(table),
            "SciPy",
            lambda: sparse.csr_array((table["weight"], ends.T)),
        ),
        "`to_networkx`": (graph.to_networkx, "networkx", partial(nx.from_scipy_sparse_array, matrix)),
        "`to_igraph`": (graph.to_igraph, "igraph", partial(Graph, edges=ends)),
        "`laplacian`": (graph.laplacian, "SciPy", partial(sparse.csgraph.laplacian, matrix)),
    }


@case
def conversion() -> Rows:
    for n in (50, 20_000):
        for name, (job, library, peer) in _conversions(tp.watts_strogatz(n, 10, 0.1, seed=1)).items():
            yield compare(f"{name}, {5 * n:,} edges", job, {library: peer}, calls=2)
