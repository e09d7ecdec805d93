"""Reading each format, beside a library that reads it into a graph or a matrix of its own."""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

import igraph
import networkx as nx
import numpy as np
import pandas as pd
from scipy import io, sparse

import topologies as tp

from ._harness import Rows, case, compare
from ._systems import small_world, uniform

EDGES, NODES = 1_000_000, 200_000


def _pandas_edges(path: Path, separator: str, has_header: bool) -> Any:
    """Do the least that gives a matrix: integer ids serve as positions, and only names are looked up."""
    table = pd.read_csv(path, sep=separator, header=0 if has_header else None)
    ends = pd.concat([table.iloc[:, 0], table.iloc[:, 1]])
    positions = ends.to_numpy() if ends.dtype.kind == "i" else pd.factorize(ends)[0]
    weights = table["weight"] if "weight" in table else np.ones(len(table))
    return sparse.csr_array((weights, tuple(positions.reshape(2, -1))))


def _edges(read: Any, path: Any) -> int:
    """Count what any of the readers found, so that all can be checked alike."""
    found = read(path)
    if isinstance(found, tp.Topology):
        return found.number_of_edges
    return (
        found.nnz if sparse.issparse(found) else found.ecount() if hasattr(found, "ecount") else found.size()
    )


@case
def edge_lists() -> Rows:
    rng = np.random.default_rng(0)
    pairs = pd.DataFrame(np.sort(rng.integers(NODES, size=(EDGES + 1000, 2))), columns=["source", "target"])
    ids = pairs.drop_duplicates()[:EDGES]
    tables = [  # with the file's name and the target
        ("ids", ids[:200], "edges.csv", None),
        ("ids, gzipped", ids[:100_000], "edges.csv.gz", None),
        ("ids, with tabs", ids, "edges.txt", 0.5),
        ("ids and weights", ids.assign(weight=rng.random(EDGES)), "edges.csv", 0.5),
        ("names", "node" + ids.astype(str), "edges.csv", 0.5),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for title, table, name, target in tables:
            path, (separator, has_header) = (
                Path(folder, name),
                (",", True) if "csv" in name else ("\t", False),
            )
            table.to_csv(path, sep=separator, header=has_header, index=False)
            peer = partial(_edges, partial(_pandas_edges, separator=separator, has_header=has_header), path)
            job, work = partial(_edges, tp.read, path), f"{len(table):,} edges: {title}"
            yield compare(work, job, {"`read_csv` and a matrix": peer}, atol=0, faster=target)


@case
def formats() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        for n in (40, 10_000):
            graph = small_world(n)
            other, lower = (
                igraph.Graph(edges=graph.to_frame()[["source", "target"]].to_numpy()),
                sparse.tril(graph.adjacency()),
            )
            for suffix, (write, library, read) in {
                "gml": (other.write_gml, "igraph", igraph.Graph.Read_GML),
                "graphml": (other.write_graphml, "igraph", igraph.Graph.Read_GraphML),
                "net": (other.write_pajek, "igraph", igraph.Graph.Read_Pajek),
                "gexf": (partial(nx.write_gexf, other.to_networkx()), "networkx", nx.read_gexf),
                "mtx": (partial(io.mmwrite, a=lower), "SciPy", io.mmread),
            }.items():
                write(path := f"{folder}/graph.{suffix}")
                job, peer = partial(_edges, tp.read, path), {library: partial(_edges, read, path)}
                yield compare(f"`.{suffix}`, {5 * n:,} edges", job, peer, atol=0, calls=2 if n < 100 else 1)


@case
def tables() -> Rows:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        peer = {"`read_csv`": partial(pd.read_csv, path, header=None)}
        for n in (20, 700):
            contacts = np.random.default_rng(0).integers(n, size=(n * n, 3))
            for name, numbers, read in [
                (f"an adjacency matrix, {n}×{n}", small_world(n).adjacency().toarray(), tp.read),
                (f"`read_numbers`, {n}×{n}", uniform((n, n)), tp.read_numbers),
                (f"`read_contacts`, {n * n:,} lines", contacts, partial(tp.read_contacts, duration=1)),
            ]:
                np.savetxt(path, numbers, "%g", delimiter=",")
                yield compare(name, partial(read, path), peer, calls=2)
