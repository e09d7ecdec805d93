"""The rules for labels, weights, repeats and direction, which files and graphs in memory share.

Every source is reduced to edges by label (`from_edges`) or to a matrix (`from_matrix`).
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from types import EllipsisType
from typing import Any

import numpy as np
import pandas as pd

from ._checks import flag
from ._edges import EdgeArrays, key_ends, pair_keys, real_weights, sorted_keys
from ._errors import TopologyError
from ._labels import ascending_if_integers, label_index, node_index
from ._topology import Topology, all_pairs_except

Weight = Hashable | EllipsisType | None  # A name, ... for the usual names, or None for no weights.

_ROUNDING = 1e-10  # The relative difference up to which two weights count as equal.
_END_NAMES = [
    ("source", "target"),
    ("from", "to"),
    ("src", "dst"),
    ("src", "dest"),
    ("src", "tgt"),
    ("src", "trg"),
    ("source", "destination"),
    ("origin", "destination"),
    ("sender", "receiver"),
    ("sender", "recipient"),
    ("parent", "child"),
    ("pre", "post"),
    ("ego", "alter"),
    ("node1", "node2"),
    ("u", "v"),
    ("i", "j"),
]


def check_options(directed: bool | None, rows: str = "source", *, is_matrix: bool = True) -> None:
    """Check the `directed` and `rows` keywords."""
    if directed is not None:
        flag("directed", directed)
    if not isinstance(rows, str) or rows not in ("source", "target"):
        raise TopologyError(f'rows must be "source" or "target", not {rows!r}.')
    if rows == "target" and not is_matrix:
        raise TopologyError(
            'rows="target" applies only to a matrix, and this graph is not one. Leave it out.'
        )


def weight_name(names: Iterable[Hashable], weight: Weight = ...) -> Hashable | None:
    """Return which of the edge attributes `names` holds the weight, or None if none does."""
    names = list(names)
    if weight is None or weight in names:
        return weight
    for wanted in ("weight", "value") if weight is ... else (str(weight).lower(),):
        matches = [name for name in names if str(name).lower() == wanted]
        if matches:
            return wanted if wanted in matches else matches[0]
    if weight is ...:
        return None
    choices = f"Choose from {names}, or pass" if names else "The edges have none, so pass"
    raise TopologyError(f"weight={weight!r} is not an attribute of the edges. {choices} weight=None.")


def named_ends(names: Sequence[str]) -> tuple[int, int] | None:
    """Return the positions of the source and the target among a table's lower-case column names."""
    for source, target in _END_NAMES:
        if source in names and target in names:
            return names.index(source), names.index(target)
    return None


def weight_column(
    others: Mapping[Any, int], ends: tuple[int, int], weight: Weight, is_text: Callable[[Any], bool]
) -> Any:
    """Return the name of a table's column of weights, or None. `others` places all columns but the ends.

    If no name says which it is, it is the third column, provided that the ends come first and it is not text.
    """
    name = weight_name(others, weight)
    if name is not None or weight is None or not others:
        return name
    third = min(others, key=others.__getitem__)
    return third if others[third] == max(ends) + 1 and not is_text(third) else None


def from_edges(
    sources: Any,
    targets: Any,
    weights: Any = None,
    *,
    nodes: Iterable[Any] | None = None,
    stated_directed: bool | None = None,
    directed: bool | None = None,
    merge_mirrored: bool | None = None,
) -> Topology:
    """Build a graph from edges given by label.

    Parameters
    ----------
    sources, targets : sequence
        The labels at the ends of each edge.
    weights : sequence, optional
        Numbers, or text that spells them. 1 by default.
    nodes : iterable, optional
        The nodes that the source declares, which every edge must keep to. By default those of the edges, in
        order of appearance. Either way, integer labels are put in ascending order.
    stated_directed : bool, optional
        What the source says about its direction, if anything.
    directed : bool, optional
        What the user asked for.
    merge_mirrored : bool, optional
        Whether an undirected pair that is listed once each way is one edge rather than two parallel ones.
        By default it is, unless the source states its direction.
    """
    check_options(directed)
    labels, starts, ends = _positions(sources, targets, nodes)
    weights = None if weights is None else real_weights(weights)
    as_arcs = bool(directed if stated_directed is None else stated_directed)
    if not as_arcs and (stated_directed is None if merge_mirrored is None else merge_mirrored):
        weights = np.ones(len(starts)) if weights is None else weights
        starts, ends, weights = _merge_mirrored(labels, starts, ends, weights)
    return with_direction(Topology(labels, starts, ends, weights, directed=as_arcs), directed)


def from_matrix(
    matrix: Any,
    labels: Iterable[Any] | None = None,
    *,
    stated_directed: bool | None = None,
    directed: bool | None = None,
    weight: Weight = ...,
    rows: str = "source",
    sort_labels: bool = False,
) -> Topology:
    """Build a graph from a dense or sparse adjacency matrix. It is directed unless symmetric to rounding.

    `labels` name the rows and the columns alike. With `sort_labels`, as for a file, integer labels are put in
    ascending order. The other keywords are those of `from_edges` and `as_topology`.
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
        given, nodes = nodes, ascending_if_integers(nodes)
        moved_to = nodes.get_indexer(given)
        starts, ends = moved_to[starts], moved_to[ends]
    if rows == "target":
        starts, ends = ends, starts
    graph = Topology(nodes, starts, ends, weights, directed=True)
    if weight is None:
        graph = graph._reweighted(np.ones_like)
    if not stated_directed and not (directed and stated_directed is None):
        symmetric = _if_symmetric(graph, precision)
        graph = symmetric or with_direction(graph, stated_directed)
    return with_direction(graph, directed)


def with_direction(graph: Topology, directed: bool | None) -> Topology:
    """Apply the user's `directed` to a graph whose own direction is known."""
    if directed is None or directed == graph.directed:
        return graph
    if directed:
        return graph.to_directed()
    missing, weights = graph.missing, graph._stored_weights
    if missing is not None and (weights == weights[0]).all() and (pairs := _if_symmetric(missing)):
        return all_pairs_except(pairs, weights)
    return Topology(graph.nodes, *_merge_mirrored(graph.nodes, *graph.edge_arrays()))


def _positions(
    sources: Any, targets: Any, nodes: Iterable[Any] | None
) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Return the nodes, and the positions of the edges' ends among them."""
    columns = [_label_column(sources), _label_column(targets)]
    if columns[0].dtype != columns[1].dtype:
        columns = [column.astype(object) for column in columns]
    if nodes is None and (compact := _compact_positions(*columns)):
        return compact
    count = len(columns[0])
    try:
        codes, seen = pd.factorize(pd.concat(columns, ignore_index=True))
    except TypeError as error:
        raise TopologyError(f"Node labels must be numbers, strings or tuples ({error}).") from None
    codes = np.column_stack([codes[:count], codes[count:]]).ravel()  # in reading order
    if (codes < 0).any():
        raise TopologyError(
            f"Edge number {codes.argmin() // 2 + 1} lacks its source or target. Fill it in or drop it."
        )
    first_seen = np.full(len(seen), len(codes))
    np.minimum.at(first_seen, codes, np.arange(len(codes)))
    seen = label_index(seen)
    order = first_seen.argsort()
    labels = ascending_if_integers(node_index(seen[order] if nodes is None else nodes))
    is_reordered = nodes is not None or labels.inferred_type == "integer"
    positions = labels.get_indexer(seen) if is_reordered else order.argsort()
    if (positions < 0).any():
        stray = seen[positions < 0].tolist()[0]
        raise TopologyError(f"An edge names the node {stray!r}, which is not declared. Add it to the nodes.")
    return labels, positions[codes[0::2]], positions[codes[1::2]]


def _label_column(labels: Any) -> pd.Series:
    column = labels if isinstance(labels, pd.Series) else pd.Series(label_index(labels))
    # Integer ids become floats in an array that also holds the weights.
    is_float = column.dtype.kind == "f" and not column.hasnans
    if is_float and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.astype(np.int64)
    return column


def _compact_positions(
    sources: pd.Series, targets: pd.Series
) -> tuple[pd.Index, np.ndarray, np.ndarray] | None:
    """Do the work of `_positions` by table look-up, if the labels are small integers."""
    if sources.dtype != np.int64 or sources.empty:
        return None
    starts, ends = sources.to_numpy(), targets.to_numpy()
    highest = max(starts.max(), ends.max())
    if min(starts.min(), ends.min()) < 0 or highest > 8 * len(starts):
        return None
    is_used = np.zeros(highest + 1, dtype=bool)
    is_used[starts] = is_used[ends] = True
    position = is_used.cumsum(dtype=np.int32) - 1
    return node_index(np.flatnonzero(is_used)), position[starts], position[ends]


def _merge_mirrored(
    labels: pd.Index, starts: np.ndarray, ends: np.ndarray, weights: np.ndarray
) -> EdgeArrays:
    """Drop the second of each pair that is listed exactly once each way."""
    keys, order = sorted_keys(pair_keys(starts, ends, len(labels), directed=False))
    is_repeat = np.concatenate([[False], keys[1:] == keys[:-1], [False]])
    pairs = np.flatnonzero(is_repeat[1:-1] & ~is_repeat[:-2] & ~is_repeat[2:])
    first, second = (pairs, pairs + 1) if isinstance(order, slice) else (order[pairs], order[pairs + 1])
    mirrored = starts[first] != starts[second]
    first, second = first[mirrored], second[mirrored]
    unequal = ~np.isclose(weights[first], weights[second], rtol=_ROUNDING, atol=0)
    if unequal.any():
        there, back = first[unequal][0], second[unequal][0]
        a, b = labels[[starts[there], ends[there]]].tolist()
        raise TopologyError(
            f"The edge from {a!r} to {b!r} has weight {weights[there]}, but {weights[back]} the other way. "
            "Pass directed=True to keep both."
        )
    # In sorted order, so that the graph need not sort them again.
    keys, weights = (np.delete(x, pairs[mirrored] + 1) if len(first) else x for x in (keys, weights[order]))
    return *key_ends(keys, len(labels)), weights


def _entries(matrix: Any) -> tuple[EdgeArrays, int, float]:
    """Return a square matrix's nonzero entries, its size, and the precision of its numbers."""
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
        return (np.empty(0), np.empty(0), np.empty(0)), 0, precision
    if is_sparse:
        entries = matrix.tocoo()
        return (entries.row, entries.col, entries.data), matrix.shape[0], precision
    matrix = real_weights(matrix)
    starts, ends = np.nonzero(matrix)
    return (starts, ends, matrix[starts, ends]), len(matrix), precision


def _if_symmetric(arcs: Topology, precision: float = 0.0) -> Topology | None:
    """Return the undirected graph that `arcs` equals to rounding, if there is one."""
    starts, ends, weights = arcs.edge_arrays()
    keys, pair = np.unique(pair_keys(starts, ends, len(arcs), directed=False), return_inverse=True)
    forward = np.bincount(pair, weights * (starts <= ends), len(keys))
    backward = np.bincount(pair, weights * (starts >= ends), len(keys))
    # The absolute part covers entries that should be 0, and are the residue of sums of larger ones.
    residue = 4 * min(precision, np.finfo(float).eps) * abs(weights).max(initial=0)
    if not np.allclose(forward, backward, rtol=max(_ROUNDING, 8 * precision), atol=residue):
        return None
    return Topology(arcs.nodes, *key_ends(keys, len(arcs)), forward + (backward - forward) / 2)
