"""Ordering a fixed layer's arcs for the kernels that sum over them. No order changes a sum's rounding."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse

from ..runtime.calls import GRAIN
from ..simd.lanes import WIDTH
from .lattice import Lattice, find_lattice

_CACHED_GRAINS = 2**16 // GRAIN  # an arc that spans no more finds its source in the cache


class Rows(NamedTuple):
    """Arcs in the order of their targets: two of every node, which need no loop, and then the others."""

    starts: np.ndarray  # of each node's others
    ends: np.ndarray  # each source's place among an ensemble's plain numbers; negative if a node lacks two
    gains: np.ndarray | None


@dataclass(frozen=True, eq=False)
class Layout:
    """The last arguments of `sum_stencils` and, for all other nodes, of `sum_fixed`."""

    stencils: tuple[np.ndarray, ...] | None
    rows: tuple[np.ndarray | None, ...]
    nodes: int
    grains: int
    reach: int  # how many grains the longest arc spans, going round the ends if that is shorter
    arcs_in_rows: int
    lattice: Lattice | None = None  # the same arcs, for a slope kernel that sums them itself

    @cached_property
    def in_order(self) -> Rows:
        """The same arcs in the order of their targets, if there are no stencils."""
        _, runs, targets, sources, weights, _ = self.rows
        assert runs is not None and targets is not None and sources is not None
        degrees = runs[::4].repeat(runs[1::4])
        owners, ranks = targets.repeat(degrees), np.arange(degrees.sum())
        ranks -= np.repeat(np.cumsum(degrees) - degrees, degrees)
        heads = np.repeat(2 * (degrees >= 2), degrees)
        starts = np.cumsum([2 * self.nodes, *np.bincount(owners[ranks >= heads], minlength=self.nodes)])
        arcs = np.full(starts[-1], -1)
        arcs[np.where(ranks < heads, 2 * owners, starts[owners] - heads) + ranks] = np.arange(len(ranks))
        ends = np.where(arcs < 0, -1, sources[arcs] * WIDTH)
        return Rows(starts, ends, None if weights is None else np.append(weights, 0)[arcs])


def _following(matrix: scipy.sparse.csr_array) -> np.ndarray:
    """Return whether each row is the last one shifted by 1."""
    starts, sources, weights = matrix.indptr, matrix.indices, matrix.data
    degrees = np.diff(starts)
    follows = np.append(False, degrees[1:] == degrees[:-1])
    rows = np.flatnonzero(follows & (degrees > 0))
    for k in range(degrees.max()):  # the rows thin out at once in a graph that is no lattice
        if not len(rows := rows[degrees[rows] > k]):
            break
        own, above = starts[rows] + k, starts[rows - 1] + k
        alike = (sources[own] == sources[above] + 1) & (weights[own] == weights[above])
        follows[rows[~alike]], rows = False, rows[alike]
    return follows


def _stencil_runs(follows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the first rows and the counts of long runs of such rows, each within a grain."""
    is_first = ~follows
    is_first[::GRAIN] = True
    firsts = np.flatnonzero(is_first)
    counts = np.diff(firsts, append=len(follows))
    return firsts[counts >= GROUP * WIDTH], counts[counts >= GROUP * WIDTH]


def _reach(sources: np.ndarray, targets: np.ndarray, grains: int) -> int:
    spans = np.abs(sources // GRAIN - targets // GRAIN)
    return int(np.minimum(spans, grains - spans).max(initial=0))


def _stencils(
    matrix: scipy.sparse.csr_array, firsts: np.ndarray, counts: np.ndarray
) -> tuple[np.ndarray, ...]:
    taps = matrix[firsts]
    runs = np.column_stack([firsts, counts, taps.indptr[:-1], taps.indptr[1:]]).ravel()
    return runs, taps.indices - firsts.repeat(np.diff(taps.indptr)), taps.data.astype(float)


def lay_out(
    nodes: int, sources: np.ndarray, targets: np.ndarray, weights: np.ndarray | None, with_stencils: bool
) -> Layout:
    """Lay out arcs, whose weights may be None for all 1."""
    grains = -(-nodes // GRAIN)
    borders, reach = np.arange(grains + 1) * GRAIN, _reach(sources, targets, grains)
    data = np.ones(len(sources), bool) if weights is None else weights
    matrix = scipy.sparse.csr_array((data, (targets, sources)), shape=(nodes, nodes))
    matrix.eliminate_zeros()
    degrees, rows, stencils, lattice = np.diff(matrix.indptr), np.arange(nodes), None, None
    if with_stencils and nodes >= 2 * GROUP * WIDTH:
        follows = _following(matrix)
        lattice, (firsts, counts) = find_lattice(matrix, follows), _stencil_runs(follows)
        if len(firsts):
            stencils = np.searchsorted(firsts, borders), *_stencils(matrix, firsts, counts)
            covered = np.arange(counts.sum()) + np.repeat(firsts + counts - np.cumsum(counts), counts)
            rows = np.delete(rows, covered)
    # Within a grain, rows of equal length go side by side, so that their sums overlap in time.
    keys = rows // GRAIN * (int(degrees.max()) + 1) + degrees[rows]
    order = np.argsort(keys, kind="stable")
    rows, firsts = rows[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    matrix = matrix[rows]
    runs = [degrees[rows[firsts]], np.diff(firsts, append=len(rows)), firsts, matrix.indptr[firsts]]
    padded = np.concatenate([matrix.indices, np.zeros(LOOK_AHEAD, np.int32)], dtype=np.int32)
    by_row = (
        np.searchsorted(rows[firsts] // GRAIN, np.arange(grains + 1)),
        np.column_stack(runs).ravel(),
        rows.astype(np.int32),
        padded,
        None if weights is None else matrix.data,
        padded[LOOK_AHEAD:] if reach > _CACHED_GRAINS else None,
    )
    return Layout(stencils, by_row, nodes, grains, reach, matrix.nnz, lattice)


GROUP = 4
LOOK_AHEAD = 128  # arcs
