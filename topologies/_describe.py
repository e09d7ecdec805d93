"""A table that compares graphs."""

import math
import warnings
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ._convert import as_topology
from ._errors import TopologyError
from ._ring import Ring
from ._spectrum import Spectrum, spectrum
from ._topology import Topology

_MAX_EXACT_PATH_WORK = 5e8  # Nodes × (nodes + edges), the cost of a search from every node.
_SAMPLED_SOURCES = 100
_MAX_EDGES_TO_LIST = 2_000_000


def describe(graphs: Mapping[Hashable, Any] | Any) -> pd.DataFrame:
    """Return a table of sizes, degrees, path length, clustering and spectrum, with a row for each graph.

    Parameters
    ----------
    graphs : mapping
        Name to graph, in any form that `as_topology` takes. A lone graph gets the name "graph".

    Returns
    -------
    pandas.DataFrame
        ``nodes, edges, directed, total_weight``; ``components``, ignoring direction; ``min_degree``,
        ``mean_degree, max_degree``, of inputs; ``path_length``, the mean edges on a shortest path, over
        the pairs that have one; ``path_length_error``, its standard error where a large graph is sampled, and
        otherwise 0; ``clustering``, the mean local coefficient, ignoring direction; and ``lambda2,
        lambda_max, eigenratio``. Only the total weight and the spectrum use the weights. A figure that is
        beyond a size limit is NaN, with a warning.

    Examples
    --------
    >>> import topologies as tp
    >>> table = tp.describe({"ring": tp.ring(8), "star": tp.star(8)})
    >>> table[["edges", "max_degree", "path_length", "lambda2"]].round(3)
              edges  max_degree  path_length  lambda2
    topology
    ring          8           2        2.286    0.586
    star          7           7        1.750    1.000
    """
    named = graphs if isinstance(graphs, Mapping) else {"graph": graphs}
    if not named or (isinstance(graphs, list | tuple) and any(isinstance(item, Topology) for item in graphs)):
        raise TopologyError('graphs must map names to graphs, as in {"ring": tp.ring(8)}.')
    rows = []
    for name, graph in named.items():
        try:
            rows.append(_row(name, as_topology(graph)))
        except TopologyError as error:
            raise TopologyError(f"graphs[{name!r}]: {error}") from None
    return pd.DataFrame(rows, index=pd.Index(list(named), name="topology", tupleize_cols=False))


def _row(name: Hashable, graph: Topology) -> dict[str, Any]:
    try:
        ends = spectrum(graph)
    except TopologyError as error:
        warnings.warn(f"The spectrum of {name!r} is left as NaN. {error}", stacklevel=3)
        ends = Spectrum(math.nan, math.nan)
    components, path_length, path_length_error = _paths(name, graph)
    degree = graph.degree
    return {
        "nodes": len(graph),
        "edges": graph.number_of_edges,
        "directed": graph.directed,
        "total_weight": graph.total_weight,
        "components": components,
        "min_degree": degree.min(),
        "mean_degree": degree.mean(),
        "max_degree": degree.max(),
        "path_length": path_length,
        "path_length_error": path_length_error,
        "clustering": _clustering(graph),
        "lambda2": ends.lambda2,
        "lambda_max": ends.lambda_max,
        "eigenratio": ends.eigenratio,
    }


def _paths(name: Hashable, graph: Topology) -> tuple[float, float, float]:
    """Return the number of components, the mean path length and its standard error."""
    size, missing = len(graph), graph.missing
    if isinstance(graph, Ring):
        offsets = np.arange(1, size)
        return 1, float(np.ceil(np.minimum(offsets, size - offsets) / graph.k).mean()), 0.0
    if missing is not None and size > 1:
        arcs = missing.adjacency()
        # A missing pair is two steps apart, unless its own missing pairs rule out all n - 2 go-betweens.
        if arcs.sum(axis=0).max() + arcs.sum(axis=1).max() < size:
            return 1, 1 + arcs.nnz / (size * (size - 1)), 0.0
        if graph.number_of_edges > max(_MAX_EDGES_TO_LIST, missing.number_of_edges):
            warnings.warn(
                f"The paths of {name!r} are left as NaN: they need over {_MAX_EDGES_TO_LIST:,} edges listed.",
                stacklevel=4,
            )
            return math.nan, math.nan, math.nan

    from scipy.sparse.csgraph import connected_components

    from ._hops import hops_from

    links = graph.simple().adjacency()
    components, senders = connected_components(links, directed=False)[0], np.diff(links.indptr).nonzero()[0]
    if size * (size + graph.number_of_edges) <= _MAX_EXACT_PATH_WORK or len(senders) <= _SAMPLED_SOURCES:
        return components, graph.to_igraph().average_path_length(), 0.0

    sums, counts = np.zeros((2, _SAMPLED_SOURCES))
    for i, source in enumerate(np.random.default_rng(0).choice(senders, _SAMPLED_SOURCES, replace=False)):
        hops = hops_from(links, source)
        reached = hops[np.isfinite(hops)]
        sums[i], counts[i] = reached.sum(), len(reached) - 1
    mean = sums.sum() / counts.sum()
    return components, mean, (sums - mean * counts).std(ddof=1) / counts.mean() / math.sqrt(_SAMPLED_SOURCES)


def _clustering(graph: Topology) -> float:
    """Return the mean local clustering coefficient. A node with fewer than two neighbours counts as 0."""
    if isinstance(graph, Ring):
        joined = graph.kernel != 0
        shared = np.fft.ifft(np.fft.fft(joined) ** 2).real.round()  # neighbours, by node 0 and each node
        return float(shared[joined].sum() / max(joined.sum() * (joined.sum() - 1), 1))
    if graph.missing is None:
        return float(_local_clustering(graph).mean())

    from scipy import sparse

    # Count the missing pairs among a node's neighbours: all of them, less those that touch a non-neighbour.
    arcs = graph.missing.adjacency()
    gaps = arcs.multiply(arcs.T)
    pairs = sparse.triu(gaps).nonzero()
    lacks = gaps.sum(axis=0)
    triangles = _local_clustering(Topology(len(graph), *pairs)) * lacks * (lacks - 1) / 2
    unjoined = len(pairs[0]) - (gaps @ lacks - triangles)
    neighbours = len(graph) - 1 - lacks
    possible = neighbours * (neighbours - 1) / 2
    return float(np.where(possible > 0, 1 - unjoined / np.maximum(possible, 1), 0).mean())


def _local_clustering(graph: Topology) -> np.ndarray:
    network = Topology(len(graph), *graph.edge_arrays()[:2]).simple().to_igraph()
    return np.array(network.transitivity_local_undirected(mode="zero"))
