"""The rules by which arcs become undirected edges."""

from typing import Any

import numpy as np
import pandas as pd

from ._edges import key_ends, pair_keys, run_bounds, sort_keys, sorting_order, unless_unit
from ._errors import TopologyError
from ._topology import Topology, all_pairs_except, from_keys

_ROUNDING = 1e-10  # The relative difference up to which two weights count as equal.
_EPSILON = float(np.finfo(float).eps)


def with_direction(graph: Topology, directed: bool | None) -> Topology:
    """Apply the user's `directed` to a graph whose own direction is known."""
    if directed is None or directed == graph.directed:
        return graph
    if directed:
        return graph.to_directed()
    missing, weights = graph.missing, graph._stored_weights
    if missing is not None and (weights == weights[0]).all() and (pairs := if_symmetric(missing)):
        return all_pairs_except(pairs, weights)
    sources, targets, weights = graph._edge_list()
    return merged_mirrors(graph._nodes, sources, targets, unless_unit(weights))


def merged_mirrors(
    nodes: pd.Index, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, times: Any = None
) -> Topology:
    """Return the undirected graph in which a pair that is listed exactly once each way is one edge.

    With `times`, that holds for each time by itself.
    """
    if times is None:
        keys, descends, weights = _by_pair(len(nodes), sources, targets, weights)
        bounds = run_bounds(keys)
    else:
        keys, descends, order = _by_pair(len(nodes), sources, targets, np.arange(len(sources)))
        bounds, moments = run_bounds(keys), np.zeros(len(keys), np.int64)
        repeats = (~(bounds[:-1] & bounds[1:])).nonzero()[0]  # only these need sorting by time
        moments[repeats] = pd.factorize(times.take(order[repeats]))[0]
        moved = repeats[np.lexsort((moments[repeats], keys[repeats]))]
        for column in (descends, order, moments):
            column[repeats] = column[moved]
        weights, bounds = None if weights is None else weights[order], bounds | run_bounds(moments)
    is_mirrored = bounds[:-2] & ~bounds[1:-1] & bounds[2:] & (descends[:-1] != descends[1:])
    if not np.count_nonzero(is_mirrored):
        return from_keys(nodes, keys, weights)
    kept = np.append(True, ~is_mirrored).nonzero()[0]
    if weights is None:
        return from_keys(nodes, keys[kept])
    doubtful = (is_mirrored & (weights[:-1] != weights[1:])).nonzero()[0]
    if len(unequal := doubtful[~_are_close(weights[doubtful], weights[doubtful + 1], _ROUNDING)]):
        first = unequal[0]
        a, b = nodes[np.concatenate(key_ends(keys[[first]], len(nodes)))].tolist()
        a, b = (b, a) if descends[first] else (a, b)
        raise TopologyError(
            f"The edge from {a!r} to {b!r} has weight {weights[first]}, but {weights[first + 1]} the other "
            "way. Pass directed=True to keep both, or weight=None if these numbers are no weights."
        )
    return from_keys(nodes, keys[kept], weights[kept])


def if_symmetric(arcs: Topology, precision: float = 0.0) -> Topology | None:
    """Return the undirected graph that `arcs` equals to rounding, if there is one."""
    sources, targets, weights = arcs._edge_list()
    if unless_unit(weights) is None and sources.sum() != targets.sum():
        return None
    keys, descends, weights = _by_pair(len(arcs), sources, targets, unless_unit(weights))
    bounds = run_bounds(keys)
    is_first, is_last = bounds[:-1], bounds[1:]
    if weights is None:
        is_matched = 2 * np.count_nonzero(is_first) == len(keys) + np.count_nonzero(sources == targets)
        return from_keys(arcs._nodes, keys.compress(is_first)) if is_matched else None
    # A pair has one or two arcs, with the one that ascends first.
    forward = (weights * ~descends).compress(is_first)
    backward = (weights * (descends | np.equal(*key_ends(keys, len(arcs))))).compress(is_last)
    # The absolute part covers entries that should be 0, and are the residue of sums of larger ones.
    residue = 4 * min(precision, _EPSILON) * abs(weights).max()
    if not _are_close(forward, backward, max(_ROUNDING, 8 * precision), residue).all():
        return None
    return from_keys(arcs._nodes, keys.compress(is_first), forward + (backward - forward) / 2)


def _by_pair(
    size: int, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray, Any]:
    """Sort arcs by their undirected keys. Return those, which arcs descend, and the weights."""
    keys, descends = pair_keys(sources, targets, size, directed=False), sources > targets
    if weights is not None:
        order = sorting_order(keys, size)
        return keys, descends.take(order), weights.take(order)
    keys <<= 1
    keys |= descends
    sort_keys(keys)
    descends = (keys.astype(np.uint8) & 1).view(bool)
    keys >>= 1
    return keys, descends, None


def _are_close(first: np.ndarray, second: np.ndarray, relative: float, absolute: float = 0) -> np.ndarray:
    with np.errstate(over="ignore"):
        return abs(first - second) <= absolute + relative * abs(second)
