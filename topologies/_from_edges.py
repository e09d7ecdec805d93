"""The rules for labels and repeats, for every source that lists its edges by label."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from ._direction import merged_mirrors, with_direction
from ._edges import real_weights
from ._errors import TopologyError
from ._keywords import check_options
from ._labels import ascending_if_integers, label_index, node_index
from ._topology import Topology, from_positions

_Codes = tuple[np.ndarray, np.ndarray, pd.Index]  # of sources and of targets, and the label of each code


def from_edges(
    sources: Any,
    targets: Any,
    weights: Any = None,
    *,
    nodes: Iterable[Any] | None = None,
    stated_directed: bool | None = None,
    directed: bool | None = None,
    merge_mirrored: bool | None = None,
    times: Any = None,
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
    times : sequence, optional
        When each edge occurs. Edges at different times are never one.
    """
    check_options(directed)
    labels, starts, ends = _positions(sources, targets, nodes)
    weights = None if weights is None else real_weights(weights)
    as_arcs = bool(directed if stated_directed is None else stated_directed)
    if not as_arcs and (stated_directed is None if merge_mirrored is None else merge_mirrored):
        return with_direction(merged_mirrors(labels, starts, ends, weights, times), directed)
    return with_direction(from_positions(labels, starts, ends, weights, as_arcs), directed)


def _positions(
    sources: Any, targets: Any, nodes: Iterable[Any] | None
) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Return the nodes, and the positions of the edges' ends among them."""
    columns = [_label_column(sources), _label_column(targets)]
    if columns[0].dtype != columns[1].dtype:
        columns = [column.astype(object) for column in columns]
    starts, ends, seen = _compact_codes(*columns) or _hashed_codes(*columns)
    if nodes is None and (seen.inferred_type != "integer" or seen.is_monotonic_increasing):
        return node_index(seen, are_distinct=True), starts, ends
    labels = node_index(ascending_if_integers(seen if nodes is None else node_index(nodes)))
    positions = labels.get_indexer(seen).astype(np.int32)
    if (positions < 0).any():
        stray = seen[positions < 0].tolist()[0]
        raise TopologyError(f"An edge names the node {stray!r}, which is not declared. Add it to the nodes.")
    return labels, positions.take(starts), positions.take(ends)


def _label_column(labels: Any) -> pd.Series:
    is_ready = isinstance(labels, pd.Series) or (isinstance(labels, np.ndarray) and labels.dtype == np.int64)
    column = pd.Series(labels if is_ready else label_index(labels), copy=False)
    # Integer ids become floats in an array that also holds the weights.
    is_float = column.dtype.kind == "f" and not column.hasnans
    if is_float and ((column == column.round()) & (column.abs() < 2**53)).all():
        return column.astype(np.int64)
    return column


def _compact_codes(sources: pd.Series, targets: pd.Series) -> _Codes | None:
    """Number the labels in ascending order by table look-up, if they are small integers."""
    if sources.dtype != np.int64 or sources.empty:
        return None
    starts, ends = sources.to_numpy(), targets.to_numpy()
    highest = int(max(starts.view(np.uint64).max(), ends.view(np.uint64).max()))  # huge if any is negative
    if highest > 8 * len(starts):
        return None
    is_used = np.zeros(highest + 1, dtype=bool)
    is_used[starts] = is_used[ends] = True
    code = is_used.cumsum(dtype=np.int32) - 1
    return code.take(starts), code.take(ends), pd.Index(is_used.nonzero()[0])


def _hashed_codes(sources: pd.Series, targets: pd.Series) -> _Codes:
    """Number any labels, in the order of reading unless they are integers."""
    try:
        codes, seen = pd.factorize(pd.concat([sources, targets], ignore_index=True))
    except TypeError as error:
        raise TopologyError(f"Node labels must be numbers, strings or tuples ({error}).") from None
    starts, ends = codes.reshape(2, -1)
    if codes.min(initial=0) < 0:
        number = np.minimum(starts, ends).argmin() + 1
        raise TopologyError(f"Edge number {number} lacks its source or target. Fill it in or drop it.")
    seen = label_index(seen)
    if seen.dtype.kind == "i":
        order = seen.argsort()
    else:
        first_seen = np.full(len(seen), len(codes), dtype=np.int32)
        for side, column in enumerate((starts, ends)):
            np.minimum.at(first_seen, column, np.arange(side, len(codes), 2, dtype=np.int32))
        order = first_seen.argsort()
    code = np.empty(len(seen), dtype=np.int32)
    code[order] = np.arange(len(seen))
    return code.take(starts), code.take(ends), seen[order]
