"""The canonical form of a list of edges, on arrays of node positions.

The work is done on *keys*, one integer for each pair, and in place where it can be: at a million edges, a
fresh array costs more than the arithmetic.
"""

from typing import Any

import numpy as np

from ._errors import TopologyError

EdgeArrays = tuple[np.ndarray, np.ndarray, np.ndarray]

_ONE = np.float64(1).tobytes()


def frozen(array: np.ndarray) -> np.ndarray:
    """Return a view of `array` that cannot be made writable again."""
    array = array if array.flags.owndata else array.copy()
    array.setflags(write=False)
    return array.view()


def unit_weights(count: int) -> np.ndarray:
    """Return read-only ones that take no memory."""
    return np.ndarray(count, np.float64, _ONE, 0, (0,))


def unless_unit(weights: np.ndarray) -> np.ndarray | None:
    """Return a graph's weights, or None if they are all 1."""
    return None if weights.strides == (0,) else weights


def key_bits(size: int) -> int:
    """Return how many of a key's low bits hold the target. The source stands above them."""
    return (size - 1).bit_length()


def pair_keys(sources: np.ndarray, targets: np.ndarray, size: int, directed: bool) -> np.ndarray:
    """Give each pair one integer, which sorts by (source, target)."""
    keys = sources.astype(np.int64) if directed else np.minimum(sources, targets, dtype=np.int64)
    keys <<= key_bits(size)
    keys |= targets if directed else np.maximum(sources, targets)
    return keys


def key_ends(keys: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """Undo `pair_keys`."""
    bits = key_bits(size)
    sources = np.right_shift(keys, bits, out=np.empty(len(keys), np.int32), casting="unsafe")
    targets = keys.astype(np.int32)
    targets &= (1 << bits) - 1
    return sources, targets


def sort_keys(keys: np.ndarray) -> None:
    """Sort in place, which many sources have done already."""
    if np.count_nonzero(keys[1:] < keys[:-1]):
        keys.sort()


def sorting_order(keys: np.ndarray, size: int) -> np.ndarray:
    """Sort stably in place, and return the index that puts other columns in the same order."""
    bits = len(keys).bit_length()
    if len(keys) < 1_000 or 2 * key_bits(size) + bits > 64:
        order = keys.argsort(kind="stable")
        keys[:] = keys[order]
        return order
    # Sorting each key with its position in the low bits is several times faster than argsort.
    packed, order = keys.view(np.uint64), np.arange(len(keys), dtype=np.uint64)
    packed <<= bits
    packed |= order
    sort_keys(packed)
    np.bitwise_and(packed, (1 << bits) - 1, out=order)
    packed >>= bits
    return order.view(np.int64)


def run_bounds(keys: np.ndarray) -> np.ndarray:
    """Mark where each run of equal keys starts, and, in one more entry, the end of the last."""
    bounds = np.empty(len(keys) + 1, dtype=bool)
    bounds[0] = bounds[-1] = True
    np.not_equal(keys[1:], keys[:-1], out=bounds[1:-1])
    return bounds


def sorted_edges(keys: np.ndarray, weights: np.ndarray | None, size: int) -> tuple[np.ndarray, Any]:
    """Sort the keys in place, and return them with their weights in a new array."""
    if weights is None:
        sort_keys(keys)
        return keys, None
    return keys, weights.take(sorting_order(keys, size))


def canonical_edges(keys: np.ndarray, weights: np.ndarray | None, size: int) -> EdgeArrays:
    """Add up the repeats among sorted keys, and drop zero weights. The result may keep `weights`."""
    bounds = run_bounds(keys)
    if np.count_nonzero(bounds) <= len(keys):
        starts = bounds.nonzero()[0]
        with np.errstate(over="ignore", invalid="ignore"):
            totals = np.diff(starts) if weights is None else np.add.reduceat(weights, starts[:-1])
        keys, weights = keys[bounds[:-1]], real_weights(totals)
    sources, targets = key_ends(keys, size)
    return with_weights(frozen(sources), frozen(targets), weights)


def with_weights(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None) -> EdgeArrays:
    """Give canonical ends their weights, and drop the edges where that is 0."""
    if weights is not None and np.count_nonzero(weights) < len(weights):
        sources, targets, weights = (frozen(column[weights != 0]) for column in (sources, targets, weights))
    if weights is None or not np.count_nonzero(weights != 1):
        return sources, targets, unit_weights(len(sources))
    return sources, targets, frozen(weights)


def real_weights(values: Any) -> np.ndarray:
    """Return `values` as finite float64 numbers. Text such as "0.5" passes."""
    try:
        if (dtype := np.asarray(values).dtype).kind in "cmM":
            raise TypeError(f"these are of type {dtype}")
        weights = np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError, OverflowError) as error:
        raise TopologyError(
            f"Edge weights must be real numbers ({error}). Convert them, or pass weight=None to drop them."
        ) from None
    if np.count_nonzero(np.isfinite(weights)) < weights.size:
        raise TopologyError(
            f"Edge weights must be finite, but one is {weights[~np.isfinite(weights)][0]}. "
            "Replace it with a number, or with 0 for no edge."
        )
    return weights


def node_positions(name: str, values: Any, size: int) -> np.ndarray:
    """Return the checked positions of one end of each edge."""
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


def all_edges_except(size: int, missing: EdgeArrays, directed: bool) -> tuple[np.ndarray, np.ndarray]:
    """List, in canonical order, the pairs of distinct nodes that are not in `missing`."""
    present = ~np.eye(size, dtype=bool) if directed else ~np.tri(size, dtype=bool)
    present[missing[0], missing[1]] = False
    nodes = np.arange(size, dtype=np.int32)
    return nodes.repeat(np.count_nonzero(present, axis=1)), np.broadcast_to(nodes, present.shape)[present]


def both_ways(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> EdgeArrays:
    """Turn undirected edges into arcs. A self-loop counts once."""
    links = without_loops(sources, targets, weights)
    count = len(sources) + len(links[0])
    return (
        np.concatenate([sources, links[1]]),
        np.concatenate([targets, links[0]]),
        unit_weights(count) if unless_unit(weights) is None else np.concatenate([weights, links[2]]),
    )


def without_loops(sources: np.ndarray, targets: np.ndarray, weights: np.ndarray) -> EdgeArrays:
    """Return the edges between distinct nodes, which are the same arrays if all of them are."""
    links = sources != targets
    if (count := int(np.count_nonzero(links))) == len(links):
        return sources, targets, weights
    return (
        sources[links],
        targets[links],
        unit_weights(count) if unless_unit(weights) is None else weights[links],
    )
