"""A Laplacian cut into blocks whose eigenvalues can be computed accurately.

Ordered by strongly connected components, a Laplacian is block triangular, so its eigenvalues are those of the
diagonal blocks. Taken whole, a directed chain of them would turn rounding errors into large ones.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ._errors import TopologyError
from ._topology import Topology

MAX_DENSE_NODES = 5_000


@dataclass(frozen=True)
class Block:
    """The rows and columns of one component, in symmetric form if it has one."""

    matrix: sparse.csr_array
    is_symmetric: bool
    is_root: bool  # Nothing outside acts on it, so it has an eigenvalue 0.
    null: np.ndarray | None  # That eigenvalue's unit vector, for a symmetric root.

    def other_eigenvalues(self) -> np.ndarray:
        """Return all eigenvalues but a root's 0."""
        check_dense_size(self.matrix.shape[0])
        dense = self.matrix.toarray()
        values = np.linalg.eigvalsh(dense) if self.is_symmetric else _checked_eigenvalues(dense)
        return np.delete(values, abs(values).argmin()) if self.is_root else values


def split(graph: Topology) -> tuple[list[Block], np.ndarray, int]:
    """Return the components of several nodes, the eigenvalues of lone driven nodes, and the root count."""
    laplacian = graph.laplacian()
    count, component = csgraph.connected_components(laplacian, connection="strong")
    targets, sources = laplacian.nonzero()
    is_root = np.ones(count, dtype=bool)
    is_root[component[targets][component[targets] != component[sources]]] = False

    sizes = np.bincount(component)
    lone = laplacian.diagonal()[((sizes == 1) & ~is_root)[component]]
    order, stops = component.argsort(kind="stable"), sizes.cumsum()
    laplacian = laplacian[order][:, order]
    blocks = []
    for index in np.flatnonzero(sizes > 1):
        span = slice(stops[index] - sizes[index], stops[index])
        blocks.append(_block(laplacian[span, span], graph.directed, bool(is_root[index])))
    return blocks, lone, int(is_root.sum())


def check_dense_size(size: int) -> None:
    """Refuse a dense eigenvalue problem that would take many minutes."""
    if size > MAX_DENSE_NODES:
        raise TopologyError(
            f"This needs all eigenvalues of {size:,} nodes, over the limit of {MAX_DENSE_NODES:,}. Beyond "
            "it, tp.spectrum gives lambda2 and lambda_max of an undirected graph with positive weights."
        )


def _block(matrix: sparse.csr_array, directed: bool, is_root: bool) -> Block:
    symmetric = _symmetric_form(matrix) if directed else (matrix, np.ones(matrix.shape[0]))
    if symmetric is None:
        return Block(matrix, False, is_root, None)
    matrix, null = symmetric
    return Block(matrix, True, is_root, null / np.linalg.norm(null) if is_root else None)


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


def _checked_eigenvalues(dense: np.ndarray) -> np.ndarray:
    """Solve twice, in two orders of the nodes: without symmetry, rounding can move an eigenvalue far."""
    order = np.random.default_rng(0).permutation(len(dense))
    values, again = np.linalg.eigvals(dense), np.linalg.eigvals(dense.T[order][:, order])
    doubt = max(abs(np.sort(part(values)) - np.sort(part(again))).max() for part in (np.real, np.imag))
    if doubt > 1e-4 * abs(values).max():
        warnings.warn(
            f"Some eigenvalues of this directed graph are sensitive to rounding, and uncertain by "
            f"{doubt:.1g} or more.",
            stacklevel=2,
        )
    return values
