"""Per-node and per-edge data, matched to a graph by label."""

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse

import topologies as tp

from .. import _checks
from .._errors import InputError


def frozen(name: str, value: Any) -> Any:
    """Return a checked copy of a parameter's value, out of reach of later changes by the caller."""
    if isinstance(value, (float, numbers.Real)):
        return _checks.number(name, value)
    if isinstance(value, Mapping):
        value = pd.Series(list(value.values()), pd.Index(list(value), tupleize_cols=False), dtype=object)
    if isinstance(value, pd.Series):
        return pd.Series(_checks.finite_array(name, value), value.index.to_flat_index())
    if isinstance(value, pd.DataFrame):
        return pd.DataFrame(_checks.finite_array(name, value), value.index, value.columns)
    if scipy.sparse.issparse(value):
        matrix = scipy.sparse.csr_array(value, copy=True)
        matrix.data = _checks.finite_array(name, matrix.data)
        return matrix
    array = _checks.finite_array(name, value)
    return array if array.ndim else float(array)


def check_order_is_plain(name: str, nodes: pd.Index, fix: str = "a mapping or Series by label") -> None:
    """Refuse a bare array where position 2 and label 2 are different nodes."""
    if nodes.inferred_type == "integer" and not nodes.is_monotonic_increasing:
        raise InputError(
            f"{name} is a bare array, but the nodes are integers out of order ({_checks.listed(nodes)}), "
            f"so it could go by position or by label. Give {fix}."
        )


def labels_of(graph: tp.Topology) -> pd.Index:
    """Return a graph's labels as one object, by which networks can tell at once that theirs are the same.

    It must not be handed to a user, who could rename it in place.
    """
    return graph._nodes


def chosen_labels(nodes: Any) -> pd.Index:
    """Return some labels, or a lone one, as an Index."""
    is_many = isinstance(nodes, Iterable) and not isinstance(nodes, str)
    return pd.Index(list(nodes) if is_many else [nodes], tupleize_cols=False)


def positions(name: str, labels: pd.Index, nodes: pd.Index) -> np.ndarray:
    """Return where each label stands among the nodes."""
    labels = labels.to_flat_index()
    if labels.has_duplicates:
        raise InputError(f"{name} names {_checks.listed(labels[labels.duplicated()])} twice: keep one.")
    found = nodes.get_indexer(labels)
    if (found < 0).any():
        raise InputError(
            f"{name} names {_checks.listed(labels[found < 0])}, but the nodes are {_checks.listed(nodes)}. "
            "Use the same labels in both."
        )
    return found


def rows_by_node(name: str, labels: pd.Index, nodes: pd.Index) -> np.ndarray:
    """Return the row of labelled data that each node takes: its own, else that of `...`, else -1."""
    rows, others = np.arange(len(labels)), -1
    if labels.dtype == object and ... in labels:
        is_named = np.array([label is not ... for label in labels])
        rows, others, labels = rows[is_named], rows[~is_named][-1], labels[is_named]
    taken = np.full(len(nodes), others)
    taken[positions(name, labels, nodes)] = rows
    return taken


def spelled_out(name: str, mapping: Mapping[Any, Any], nodes: pd.Index) -> Mapping[Any, Any]:
    """Return a mapping by label, with every other node in place of its key `...`."""
    if ... not in mapping:
        return mapping
    values, rows = list(mapping.values()), rows_by_node(name, chosen_labels(mapping), nodes)
    return {label: values[row] for label, row in zip(nodes, rows, strict=True)}


def check_none_missing(name: str, missing: pd.Index) -> None:
    """Refuse labelled data that has no value for these nodes."""
    if len(missing):
        raise InputError(
            f"{name} has no value for the nodes {_checks.listed(missing)}: give one for every node, or add "
            "the label ... for all the others, as in {'a': 1, ...: 0}."
        )


def per_node(name: str, value: Any, nodes: pd.Index, *, partial: bool = False) -> float | np.ndarray:
    """Return a `frozen` value as a float or in the nodes' order; with `partial`, gaps are NaN."""
    if isinstance(value, float):
        return value
    if isinstance(value, pd.Series):
        rows = rows_by_node(name, value.index, nodes)
        if not partial and rows.min() < 0:
            check_none_missing(name, nodes[rows < 0])
        return np.append(value.to_numpy(), np.nan)[rows]
    if value.shape != (len(nodes),):
        raise InputError(
            f"{name} has shape {value.shape}, but there are {len(nodes)} nodes. Give one number, "
            f"a flat array of {len(nodes)}, or a mapping by label."
        )
    check_order_is_plain(name, nodes)
    return value.toarray() if scipy.sparse.issparse(value) else value


def arc_ends(graph: tp.Topology) -> tuple[np.ndarray, np.ndarray]:
    """Return each arc's source and target. Undirected edge e is arc 2e and its reverse, 2e + 1."""
    sources, targets, _ = graph.edge_arrays()
    return (sources, targets) if graph.directed else (_in_turn(sources, targets), _in_turn(targets, sources))


def arc_weights(graph: tp.Topology) -> np.ndarray:
    """Return the weights in the order of `arc_ends`. A self-loop counts once, so its reverse has none."""
    sources, targets, weights = graph.edge_arrays()
    return weights if graph.directed else _in_turn(weights, np.where(sources == targets, 0.0, weights))


def _in_turn(even: np.ndarray, odd: np.ndarray) -> np.ndarray:
    both = np.empty(2 * len(even), even.dtype)
    both[::2], both[1::2] = even, odd
    return both


def arcs(graph: tp.Topology) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each arc's source, target and weight."""
    return *arc_ends(graph), arc_weights(graph)


def per_arc(name: str, value: Any, graph: tp.Topology, network_nodes: pd.Index) -> float | np.ndarray:
    """Return a `frozen` value as a float or in the order of `arcs`."""
    if isinstance(value, float):
        return value
    nodes = graph.nodes
    sources, targets = arc_ends(graph)
    if isinstance(value, pd.Series):
        return _by_pair(name, value, graph, sources, targets)
    if value.shape != (len(nodes), len(nodes)):
        raise InputError(
            f"{name} has shape {value.shape}. Give one number, a {len(nodes)} x {len(nodes)} matrix with "
            "row = source and column = target, or a mapping by pair such as {(0, 1): 0.5}."
        )
    if isinstance(value, pd.DataFrame):
        rows, columns = (np.argsort(positions(name, labels, nodes)) for labels in value.axes)
        return value.to_numpy()[rows[sources], columns[targets]]
    check_order_is_plain(name, nodes, "a labelled DataFrame or a mapping by pair")
    if len(nodes) == len(network_nodes) and not nodes.equals(network_nodes):
        raise InputError(
            f"{name} is a bare matrix, but the layer and the network order their nodes differently. "
            "Give a labelled DataFrame or a mapping by pair."
        )
    return value[sources, targets] if len(sources) else np.empty(0)


def _by_pair(
    name: str, value: pd.Series, graph: tp.Topology, sources: np.ndarray, targets: np.ndarray
) -> np.ndarray:
    if value.index.has_duplicates:
        raise InputError(
            f"{name} names {_checks.listed(value.index[value.index.duplicated()])} twice: keep one."
        )
    given = value.to_dict()
    others = given.pop(..., None)
    if not graph.directed and all(isinstance(pair, tuple) for pair in given):
        given = {pair[::-1]: number for pair, number in given.items()} | given
    pairs = list(zip(graph.nodes[sources], graph.nodes[targets], strict=True))
    if others is not None and pairs:
        if strays := given.keys() - set(pairs):  # a mistyped pair would quietly get the others' value
            listing = _checks.listed(key for key in value.index if key in strays)
            raise InputError(f"{name} names {listing}, but its keys must be edges, as (source, target).")
        given = dict.fromkeys(pairs, others) | given
    if missing := [pair for pair in pairs if pair not in given]:
        raise InputError(
            f"{name} has no value for the edges {_checks.listed(missing)}: "
            "give one for every edge, keyed by (source, target), or add the key ... for all the others."
        )
    return np.array([given[pair] for pair in pairs], dtype=float)
