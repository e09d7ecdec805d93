"""Node labels: how they are stored, ordered and digested."""

from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd

from ._checks import node_count
from ._errors import TopologyError

_MOST_SHARED = 10_000  # nodes; a RangeIndex keeps its values once they have been asked for


def label_index(labels: Iterable[Any]) -> pd.Index:
    """Copy `labels` into a flat, unnamed Index. Tuples stay single labels."""
    if isinstance(labels, pd.Index | pd.Series | np.ndarray) and labels.dtype.kind == "i":
        return pd.Index(np.array(labels, dtype=np.int64))
    if isinstance(labels, pd.Index | pd.Series) and isinstance(labels.dtype, pd.StringDtype):
        return pd.Index(labels.array.copy())
    values = list(labels.tolist() if hasattr(labels, "tolist") else labels)
    index = pd.Index(values, tupleize_cols=False)
    if index.dtype.kind == "f" and not all(isinstance(value, float) for value in values):
        return pd.Index(values, dtype=object)  # Inference would turn the label 1 beside 2.5 into 1.0.
    return index


@lru_cache(maxsize=64)
def _short_range(count: int) -> pd.RangeIndex:
    return pd.RangeIndex(count)


def counted_nodes(count: int) -> pd.RangeIndex:
    """Return the nodes 0..n-1. Small graphs share them, as a sweep may build a graph for every row."""
    return _short_range(count) if count <= _MOST_SHARED else pd.RangeIndex(count)


def node_index(labels: int | Iterable[Any], are_distinct: bool = False) -> pd.Index:
    """Return the checked nodes of a graph, from their labels or their number. 0..n-1 is a RangeIndex."""
    if isinstance(labels, int | np.integer):
        if labels == 0:
            raise TopologyError("The graph has no nodes. Give it at least one.")
        return counted_nodes(node_count(labels, name="The number of nodes"))
    if isinstance(labels, list) and set(map(type, labels)) == {int} and labels == list(range(len(labels))):
        return node_index(len(labels))
    index = label_index(labels)
    if len(index) == 0 or (index.dtype.kind == "i" and (index.to_numpy() == np.arange(len(index))).all()):
        return node_index(len(index))
    if are_distinct:
        return index
    if index.hasnans:
        raise TopologyError("A node's label is missing (None or NaN). Give every node a label.")
    # An Index of text would first turn every label into a Python string; a Series does not.
    column = pd.Series(index) if isinstance(index.dtype, pd.StringDtype) else index
    try:
        repeated = index[np.asarray(column.duplicated())].tolist()
    except TypeError as error:
        raise TopologyError(f"Node labels must be numbers, strings or tuples ({error}).") from None
    if repeated:
        raise TopologyError(f"The label {repeated[0]!r} names more than one node. Give each node its own.")
    return index


def ascending_if_integers(labels: pd.Index) -> pd.Index:
    """Sort integer labels, and leave any others in the order given."""
    return labels.sort_values() if labels.inferred_type == "integer" else labels


def label_bytes(nodes: pd.Index) -> bytes:
    """Spell out the labels in a way that is the same in every process."""
    if isinstance(nodes, pd.RangeIndex):
        return b"range %d" % len(nodes)
    if nodes.dtype.kind == "i":
        return b"integers " + nodes.to_numpy(dtype="<i8").tobytes()
    return _spelling(tuple(nodes.tolist())).encode()


def _spelling(label: Any) -> str:
    if isinstance(label, tuple):
        return f"({','.join(map(_spelling, label))})"
    if isinstance(label, frozenset):  # Its order follows string hashes, which differ between processes.
        return f"{{{','.join(sorted(map(_spelling, label)))}}}"
    return repr(label.item() if isinstance(label, np.generic) else label)
