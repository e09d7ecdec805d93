"""One way in for every kind of graph."""

import os
import sys
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from ._direction import with_direction
from ._errors import TopologyError
from ._files import read
from ._frames import from_frame
from ._from_matrix import from_matrix
from ._keywords import Options, Weight, check_options, weight_name
from ._libraries import from_igraph, from_networkx
from ._topology import Topology


def as_topology(
    graph: Any,
    directed: bool | None = None,
    weight: Weight = ...,
    rows: str | None = None,
    *,
    source: Hashable = None,
    target: Hashable = None,
    time: Hashable = None,
    **file_options: Any,
) -> Topology:
    """Convert a graph in any common form.

    Parameters
    ----------
    graph : object
        A Topology, a networkx or igraph graph, an adjacency matrix (NumPy, nested lists, SciPy sparse or a
        DataFrame with the same labels on both axes), a DataFrame of edges, or the path of a file.
    directed : bool, optional
        By default a source that states its direction is believed, a table of edges is undirected, and a
        matrix is directed unless it is symmetric to rounding.
    weight : str or None, optional
        The attribute or column that holds the weights, or None to drop them. By default ``weight`` in any
        letter case, else ``value``, else a table's third column unless something speaks against it.
    rows : {"source", "target"}, optional
        Which end of an edge the rows of a matrix stand for; by default the source.
    source, target : str, optional
        The columns that hold the two ends. By default those whose headings say so, else the first two.
    time : str, optional
        The column that says when each edge occurs, and so is neither an end nor the weight.
    **file_options
        For a path, ``format`` and ``sheet`` as in `read`.

    Examples
    --------
    >>> import networkx as nx
    >>> import topologies as tp
    >>> tp.as_topology(nx.cycle_graph(5)) == tp.ring(5)
    True
    >>> tp.as_topology([[0, 2], [0, 0]]).to_frame()
       source  target  weight
    0       0       1     2.0
    """
    options = Options(directed, weight, rows, source, target, time)
    if isinstance(graph, str | os.PathLike):
        return read(graph, **options._asdict() | file_options)
    if file_options:
        raise TopologyError(f"{', '.join(file_options)} is no option for a graph in memory. Leave it out.")
    if isinstance(graph, pd.DataFrame):
        return from_frame(graph, options)
    options.refuse_columns()
    if isinstance(graph, np.ndarray | list | tuple) or _is_from(graph, "scipy.sparse", "sparray", "spmatrix"):
        _refuse_edge_tuples(graph)
        return from_matrix(graph, **options.of_matrix())

    if isinstance(graph, Topology):
        topology = graph if weight_name(["weight"], weight) else graph._reweighted(np.ones_like)
    elif _is_from(graph, "networkx", "Graph"):
        topology = from_networkx(graph, weight)
    elif _is_from(graph, "igraph", "Graph"):
        topology = from_igraph(graph, weight)
    else:
        raise TopologyError(
            "graph must be a Topology, a networkx or igraph graph, a matrix, a DataFrame of edges or a path, "
            f"not {type(graph).__name__}. Builders such as tp.ring(8) make one."
        )
    check_options(directed, rows, is_matrix=False)
    return with_direction(topology, directed)


def _is_from(graph: Any, module: str, *classes: str) -> bool:
    """Test the type without importing its library: if that is not loaded, `graph` cannot be from it."""
    return module in sys.modules and isinstance(
        graph, tuple(getattr(sys.modules[module], c) for c in classes)
    )


def _refuse_edge_tuples(graph: Any) -> None:
    """Keep a list of two pairs or three triples from passing for a square matrix."""
    if isinstance(graph, list) and graph and isinstance(graph[0], tuple) and len(graph[0]) in (2, 3):
        raise TopologyError(
            'graph is a list of tuples. For edges, pass pd.DataFrame(edges, columns=["source", "target"]), '
            'with "weight" as a third column if there is one. For a matrix, pass np.array(rows).'
        )
