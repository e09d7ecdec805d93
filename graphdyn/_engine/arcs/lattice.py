"""Finding the stencil that most of a graph's nodes have, and listing the terms of the others."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import scipy.sparse

from ..simd.lanes import WIDTH

_LEAST_NODES = 2**11  # fewer seldom make a large run, which alone has a use for a lattice
_MOST_TAPS = 50
_POLLED = np.arange(1, 32) * 0.618034 % 1  # fractions of the nodes, spread so as to follow no grid


class Terms(NamedTuple):
    """The sums of the nodes that have other arcs, vector by vector, and in the order of their sources."""

    irregular: np.ndarray  # a bit for each such node, and so a byte for each vector
    starts: np.ndarray  # of each vector's terms
    shifts: np.ndarray
    gains: np.ndarray
    takers: np.ndarray  # a bit for each lane that has the term


class Lattice(NamedTuple):
    """A layer's arcs: the shifts from most nodes to their sources, their gains, and the exceptions."""

    shifts: np.ndarray
    gains: np.ndarray
    terms: Terms


def _terms(matrix: scipy.sparse.csr_array, irregular: np.ndarray) -> Terms:
    rows = np.flatnonzero(np.unpackbits(irregular, count=matrix.shape[0], bitorder="little"))
    arcs = matrix[rows].tocoo()
    targets = rows[arcs.row]
    keys = arcs.data, arcs.col - targets, targets // WIDTH
    order = np.lexsort(keys)
    gains, shifts, owners = (key[order] for key in keys)
    is_new = np.ones(len(order), bool)
    is_new[1:] = (gains[1:] != gains[:-1]) | (shifts[1:] != shifts[:-1]) | (owners[1:] != owners[:-1])
    firsts = np.flatnonzero(is_new)
    takers = np.add.reduceat(1 << targets[order] % WIDTH, firsts).astype(np.uint8)
    starts = np.searchsorted(owners[firsts], np.arange(len(irregular) + 1))
    return Terms(irregular, starts, shifts[firsts], gains[firsts].astype(float), takers)


def _commonest_row(matrix: scipy.sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Return the shifts and gains that a poll of the rows finds most often."""
    votes = Counter[tuple[tuple[float, ...], ...]]()
    for row in (_POLLED * matrix.shape[0]).astype(int):
        arcs = slice(matrix.indptr[row], matrix.indptr[row + 1])
        votes[tuple(matrix.indices[arcs] - row), tuple(matrix.data[arcs])] += 1
    shifts, gains = votes.most_common(1)[0][0]
    return np.array(shifts, int), np.array(gains, float)


def find_lattice(matrix: scipy.sparse.csr_array, follows: np.ndarray) -> Lattice | None:
    """Return the commonest kind of row as a stencil, if that covers most vectors of nodes and most arcs.

    The matrix has a row for each target, and `follows` tells which are the one before shifted by 1.
    """
    nodes, (starts, sources, weights) = len(follows), (matrix.indptr, matrix.indices, matrix.data)
    if nodes < _LEAST_NODES or 2 * np.count_nonzero(follows) < nodes:
        return None
    shifts, gains = _commonest_row(matrix)
    if not 0 < len(shifts) <= _MOST_TAPS:
        return None
    firsts = np.flatnonzero(~follows)
    alike = starts[firsts + 1] - starts[firsts] == len(shifts)
    arcs = starts[firsts[alike], None] + np.arange(len(shifts))
    alike[alike] = ((sources[arcs] - firsts[alike, None] == shifts) & (weights[arcs] == gains)).all(axis=1)
    irregular = ~np.packbits(alike.repeat(np.diff(firsts, append=nodes)), bitorder="little")
    regular = len(irregular) - np.count_nonzero(irregular)
    if 2 * regular < len(irregular) or 2 * regular * WIDTH * len(shifts) < matrix.nnz:
        return None
    terms = _terms(matrix, irregular)
    return Lattice(shifts, gains, terms) if len(terms.shifts) <= len(irregular) * len(shifts) else None
