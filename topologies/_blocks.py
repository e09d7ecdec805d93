"""A Laplacian cut into blocks whose eigenvalues can be computed accurately.

Ordered by strongly connected components, a Laplacian is block triangular, so its eigenvalues are those of the
diagonal blocks. Taken whole, a directed chain of them would turn rounding errors into large ones.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ._balance import components
from ._delicate import smallest_eigenvalues, unsymmetric_eigenvalues
from ._errors import TopologyError
from ._topology import Topology

MAX_DENSE_NODES = 5_000
TINY = 1e-10  # Relative to the largest eigenvalue. Below it, rounding leaves fewer than six digits.


@dataclass(frozen=True)
class Block:
    """The rows and columns of one component, in symmetric form if it has one."""

    matrix: sparse.csr_array
    is_symmetric: bool
    is_root: bool  # Nothing outside acts on it, so it has an eigenvalue 0.
    null: np.ndarray | None  # That eigenvalue's unit vector, for a symmetric root.
    laplacian: sparse.csr_array  # As it was before any scaling.
    outside: np.ndarray  # Each node's summed input from other components.

    def other_eigenvalues(self, ends_only: bool = False) -> np.ndarray:
        """Return all eigenvalues but a root's 0. With `ends_only`, those between the ends may be rough."""
        check_dense_size(self.matrix.shape[0])
        if self.is_symmetric:
            values = np.linalg.eigvalsh(self.matrix.toarray())
        else:
            values = unsymmetric_eigenvalues(self.matrix, ends_only)
        values = np.delete(values, abs(values).argmin()) if self.is_root else values
        if (tiny := abs(values) < TINY * abs(values).max()).any():
            weights = (sparse.diags_array(self.laplacian.diagonal()) - self.laplacian).toarray()
            if weights.min() >= 0 and self.outside.min() >= 0 and (self.is_root or self.outside.any()):
                exact = smallest_eigenvalues(weights, self.outside, tiny.sum())
                values[tiny] = exact.real if self.is_symmetric else exact
            else:  # Weights of both signs have cancelled.
                values[abs(values) < 1e-13 * abs(values).max()] = 0
        return values


def split(graph: Topology) -> tuple[list[Block], np.ndarray, int]:
    """Return the components of several nodes, the eigenvalues of lone driven nodes, and the root count."""
    laplacian = graph.laplacian()
    component, is_root = components(laplacian)
    entries = laplacian.tocoo()
    crosses = component[entries.row] != component[entries.col]
    outside = np.bincount(entries.row[crosses], -entries.data[crosses], len(graph))

    sizes = np.bincount(component)
    lone = laplacian.diagonal()[((sizes == 1) & ~is_root)[component]]
    order, stops = component.argsort(kind="stable"), sizes.cumsum()
    laplacian = laplacian[order][:, order]
    blocks = []
    for index in np.flatnonzero(sizes > 1):
        span = slice(stops[index] - sizes[index], stops[index])
        blocks.append(
            _block(laplacian[span, span], outside[order[span]], graph.directed, bool(is_root[index]))
        )
    return blocks, lone, int(is_root.sum())


def check_dense_size(size: int) -> None:
    """Refuse a dense eigenvalue problem that would take many minutes."""
    if size > MAX_DENSE_NODES:
        raise TopologyError(
            f"This needs all eigenvalues of {size:,} nodes, over the limit of {MAX_DENSE_NODES:,}. Beyond "
            "it, tp.spectrum gives lambda2 and lambda_max of an undirected graph with positive weights."
        )


def _block(matrix: sparse.csr_array, outside: np.ndarray, directed: bool, is_root: bool) -> Block:
    symmetric = _symmetric_form(matrix) if directed else (matrix, np.ones(matrix.shape[0]))
    if symmetric is None:
        return Block(matrix, False, is_root, None, matrix, outside)
    scaled, null = symmetric
    return Block(scaled, True, is_root, null / np.linalg.norm(null) if is_root else None, matrix, outside)


def _symmetric_form(matrix: sparse.csr_array) -> tuple[sparse.csr_array, np.ndarray] | None:
    """Find the scales s for which diag(s) matrix / diag(s) is symmetric, and return that matrix and s.

    They exist for a normalised undirected graph, and for any tree whose edges act both ways.
    """
    matrix, mirror = matrix.sorted_indices(), sparse.csr_array(matrix.T).sorted_indices()
    same_pattern = np.array_equal(matrix.indptr, mirror.indptr) and np.array_equal(
        matrix.indices, mirror.indices
    )
    if not same_pattern or (np.sign(matrix.data) != np.sign(mirror.data)).any():
        return None
    steps = matrix.copy()
    steps.data = (np.log(abs(mirror.data)) - np.log(abs(matrix.data))) / 2  # log s_row - log s_column

    # Add up the steps from the root of a spanning tree, doubling the distance covered in each round.
    ancestor = csgraph.breadth_first_order(matrix, 0)[1].clip(0)
    log_scales = steps[np.arange(len(ancestor)), ancestor]
    while ancestor.any():
        log_scales, ancestor = log_scales + log_scales[ancestor], ancestor[ancestor]
    rows, columns = matrix.nonzero()
    if not np.allclose(log_scales[rows] - log_scales[columns], steps.data, rtol=0, atol=1e-10):
        return None
    matrix.data = matrix.data * np.exp(steps.data)
    return matrix, np.exp(log_scales - log_scales.max())
