"""Ordering a fixed layer's arcs for the kernels that sum over them. No order changes a sum's rounding."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from .kernels.lanes import WIDTH
from .kernels.sums import GROUP

_WINDOW = 1024  # rows are reordered only within it, which keeps their reads and writes close together
_LONGEST_STENCIL_RUN = 4096  # so that threads have pieces to share


class Layout(NamedTuple):
    """The arguments of `sums.sum_stencils` and, for all other nodes, of `sums.sum_fixed`."""

    stencils: tuple[np.ndarray, np.ndarray, np.ndarray] | None
    runs: np.ndarray
    targets: np.ndarray
    sources: np.ndarray
    arcs: np.ndarray  # where each of `sources` stands among the layer's arcs


def _entries(starts: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the places of these rows' entries, in a list that `starts` cuts into rows."""
    lengths = starts[rows + 1] - starts[rows]
    return np.arange(lengths.sum()) + np.repeat(starts[rows + 1] - np.cumsum(lengths), lengths)


def _stencil_runs(
    starts: np.ndarray, sources: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the first rows and the counts of long runs, in which each row is the last one shifted by 1."""
    degrees = np.diff(starts)
    follows = np.append(False, degrees[1:] == degrees[:-1])
    follows[::_LONGEST_STENCIL_RUN] = False
    rows = np.flatnonzero(follows & (degrees > 0))
    for k in range(degrees.max()):  # the rows thin out at once in a graph that is no lattice
        if not len(rows := rows[degrees[rows] > k]):
            break
        own, above = starts[rows] + k, starts[rows - 1] + k
        alike = (sources[own] == sources[above] + 1) & (weights is None or weights[own] == weights[above])
        follows[rows[~alike]], rows = False, rows[alike]
    firsts = np.flatnonzero(~follows)
    counts = np.diff(firsts, append=len(degrees))
    return firsts[counts >= GROUP * WIDTH], counts[counts >= GROUP * WIDTH]


def lay_out(by_target: scipy.sparse.csr_array, weights: np.ndarray | None, with_stencils: bool) -> Layout:
    """Lay out a matrix whose rows are targets, and whose data are places among the arcs and `weights`."""
    starts, sources, arcs = by_target.indptr.astype(np.int64), by_target.indices, by_target.data
    degrees, rows, stencils = np.diff(starts), np.arange(len(starts) - 1), None
    if with_stencils and len(rows) >= 2 * GROUP * WIDTH:
        firsts, counts = _stencil_runs(starts, sources, None if weights is None else weights[arcs])
        if len(firsts):
            taps, ends = _entries(starts, firsts), np.cumsum(degrees[firsts])
            runs = np.column_stack([firsts, counts, ends - degrees[firsts], ends]).ravel()
            offsets = sources[taps] - firsts.repeat(degrees[firsts])
            stencils = runs, offsets, np.ones(len(taps)) if weights is None else weights[arcs[taps]]
            rows = np.delete(
                rows, np.arange(counts.sum()) + np.repeat(firsts + counts - np.cumsum(counts), counts)
            )
    # Rows of equal length go side by side, so that their sums overlap in time.
    keys = rows // _WINDOW * (degrees.max() + 1) + degrees[rows]
    order = np.argsort(keys, kind="stable")
    rows, keys = rows[order], keys[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    first_arcs = np.cumsum(degrees[rows]) - degrees[rows]
    runs = np.column_stack(
        [degrees[rows[firsts]], np.diff(firsts, append=len(rows)), firsts, first_arcs[firsts]]
    )
    entries = _entries(starts, rows)
    return Layout(
        stencils, runs.ravel(), rows.astype(np.int32), sources[entries].astype(np.int32), arcs[entries]
    )
