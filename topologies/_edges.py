"""The canonical form of a list of edges, on arrays of node positions."""

from typing import Any

import numpy as np

from ._errors import TopologyError

EdgeArrays = tuple[np.ndarray, np.ndarray, np.ndarray]


def frozen(array: np.ndarray) -> np.ndarray:
    """Return a view of `array` that cannot be made writable again."""
    array = array if array.flags.owndata else array.copy()
    array.setflags(write=False)
    return array.view()


def pair_keys(sources: np.ndarray, targets: np.ndarray, size: int, directed: bool) -> np.ndarray:
    """Give each pair one integer, which sorts by (source, target)."""
    if not directed:
        sources, targets = np.minimum(sources, targets), np.maximum(sources, targets)
    keys = np.multiply(sources, size, dtype=np.int64)
    keys += targets  # in place here and below: at a million edges, fresh arrays cost more than the sums
    return keys


def key_ends(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Undo `pair_keys`."""
    sources = np.floor_divide(keys, size, out=np.empty(len(keys), np.int32), casting="unsafe")
    targets = keys.astype(np.uint32)  # the difference is right even where its two terms wrap around
    targets -= sources.view(np.uint32) * np.uint32(size)
    return sources, targets.view(np.int32)


def sorted_keys(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray | slice]:
    """Return the keys in stable order, and the index that puts other columns in that order."""
    if (keys[1:] >= keys[:-1]).all():
        return keys, slice(None)
    bits = len(keys).bit_length()
    if int(keys.max()).bit_length() + bits > 63:
        order = keys.argsort(kind="stable")
        return keys[order], order
    # Sorting each key with its position in the low bits is several times faster than argsort.
    packed = keys << bits
    packed |= np.arange(len(keys), dtype=np.int32)
    packed.sort()
    order = packed & ((1 << bits) - 1)
    packed >>= bits
    return packed, order


def canonical_edges(size: int, sources: Any, targets: Any, weights: Any, directed: bool) -> EdgeArrays:
    """Sort the edges, add up repeats and drop zero weights. The result shares no memory with the input."""
    sources, targets = _positions("sources", sources, size), _positions("targets", targets, size)
    if len(sources) != len(targets) or (weights is not None and np.shape(weights) != sources.shape):
        raise TopologyError("sources, targets and weights must have one entry for each edge.")
    keys = pair_keys(sources, targets, size, directed)
    if weights is None:
        keys.sort()
        keys, totals = _add_repeats(keys, np.ones(len(keys)))
    else:
        keys, order = sorted_keys(keys)
        keys, totals = _add_repeats(keys, np.array(real_weights(weights)[order]))
        if not totals.all():
            keys, totals = keys[totals != 0], totals[totals != 0]
    sources, targets = key_ends(keys, size)
    return frozen(sources), frozen(targets), frozen(totals)


def real_weights(values: Any) -> np.ndarray:
    """Return `values` as finite float64 numbers. Text such as "0.5" passes."""
    try:
        if np.iscomplexobj(values) or np.asarray(values).dtype.kind in "mM":
            raise TypeError(f"these are of type {np.asarray(values).dtype}")
        weights = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TopologyError(
            f"Edge weights must be real numbers ({error}). Convert them, or pass weight=None to drop them."
        ) from None
    if not np.isfinite(weights).all():
        raise TopologyError(
            f"Edge weights must be finite, but one is {weights[~np.isfinite(weights)][0]}. "
            "Replace it with a number, or with 0 for no edge."
        )
    return weights


def all_edges_except(size: int, missing: EdgeArrays, directed: bool) -> tuple[np.ndarray, np.ndarray]:
    """List, in canonical order, the pairs of distinct nodes that are not in `missing`."""
    present = ~np.eye(size, dtype=bool) if directed else ~np.tri(size, dtype=bool)
    present[missing[0], missing[1]] = False
    sources, targets = np.nonzero(present)
    return sources.astype(np.int32), targets.astype(np.int32)


def both_ways(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> EdgeArrays:
    """Turn undirected edges into arcs. A self-loop counts once."""
    links = sources != targets
    return (
        np.concatenate([sources, targets[links]]),
        np.concatenate([targets, sources[links]]),
        np.concatenate([weights, weights[links]]),
    )


def _positions(name: str, values: Any, size: int) -> np.ndarray:
    positions = np.asarray(values)
    if positions.size == 0:
        return np.empty(0, dtype=np.int64)
    if (
        positions.ndim != 1
        or positions.dtype.kind not in "iu"
        or positions.min() < 0
        or positions.max() >= size
    ):
        raise TopologyError(
            f"{name} must be node positions from 0 to {size - 1}. For labels, use tp.as_topology(edge_table)."
        )
    return positions if positions.dtype.kind == "i" else positions.astype(np.int64)


def _add_repeats(keys: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_new = keys[1:] != keys[:-1]
    if is_new.all():
        return keys, weights
    starts = np.flatnonzero(np.concatenate([[True], is_new]))
    with np.errstate(over="ignore", invalid="ignore"):
        return keys[starts], real_weights(np.add.reduceat(weights, starts))
