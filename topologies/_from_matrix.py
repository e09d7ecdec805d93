"""The rules for every source that gives an adjacency matrix."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from ._direction import if_symmetric, with_direction
from ._edges import real_weights
from ._errors import TopologyError
from ._keywords import Weight, check_options
from ._labels import ascending_if_integers, node_index
from ._topology import Topology, from_positions


def from_matrix(
    matrix: Any,
    labels: Iterable[Any] | None = None,
    *,
    directed: bool | None = None,
    weight: Weight = ...,
    rows: str | None = None,
    sort_labels: bool = False,
) -> Topology:
    """Build a graph from a dense or sparse adjacency matrix. It is directed unless symmetric to rounding.

    `labels` name the rows and the columns alike. With `sort_labels`, as for a file, integer labels are put in
    ascending order. The other keywords are those of `as_topology`.
    """
    check_options(directed, rows)
    if weight is not ... and weight is not None:
        raise TopologyError(
            f"A matrix has no attribute weight={weight!r}: its entries are the weights. Leave it out."
        )
    (starts, ends, weights), size, precision = _entries(matrix)
    nodes = node_index(size if labels is None else labels)
    if len(nodes) != size:
        raise TopologyError(f"The matrix has {size} rows but {len(nodes)} labels. Give one for each row.")
    if sort_labels:
        given, nodes = nodes, node_index(ascending_if_integers(nodes))
        moved_to = nodes.get_indexer(given)
        starts, ends = moved_to[starts], moved_to[ends]
    if rows == "target":
        starts, ends = ends, starts
    graph = from_positions(nodes, starts, ends, weights, directed=True)
    if weight is None:
        graph = graph._reweighted(np.ones_like)
    return graph if directed else if_symmetric(graph, precision) or with_direction(graph, directed)


def _entries(matrix: Any) -> tuple[tuple[np.ndarray, np.ndarray, Any], int, float]:
    """Return a square matrix's entries (no weights if all 1), its size, and its numbers' precision."""
    is_sparse = hasattr(matrix, "tocoo")
    try:
        matrix = matrix if is_sparse else np.asarray(np.ma.filled(matrix, 0))
    except ValueError:
        raise TopologyError(
            "The rows of the matrix differ in length. An adjacency matrix is square."
        ) from None
    if 0 not in matrix.shape and (matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]):
        raise TopologyError(
            f"An adjacency matrix must be square, but this has shape {matrix.shape}. "
            'For a list of edges, pass pd.DataFrame(edges, columns=["source", "target"]).'
        )
    precision = float(np.finfo(matrix.dtype if matrix.dtype.kind == "f" else float).eps)
    if 0 in matrix.shape:
        return (np.empty(0), np.empty(0), None), 0, precision
    if is_sparse:
        entries = matrix.tocoo(copy=False)
        starts, ends, weights = entries.row, entries.col, entries.data
    else:
        matrix = matrix if matrix.dtype.kind in "biuf" else real_weights(matrix)
        places = (matrix != 0).ravel().nonzero()[0]
        starts, ends = np.divmod(places, len(matrix))
        weights = matrix[starts, ends]
    weights = real_weights(weights)
    return (starts, ends, weights if np.count_nonzero(weights != 1) else None), matrix.shape[0], precision
