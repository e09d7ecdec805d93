"""The lowest and highest eigenvalue of a large symmetric Laplacian, by sparse methods.

No one method suits every graph. Rings, lattices and trees crowd their eigenvalues together, which stalls an
iteration, but they factorise cheaply. Small worlds and scale-free graphs are the reverse. Every result is
accepted on its residual alone, and all random starts are seeded.
"""

import warnings

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from ._errors import TopologyError

_TOLERANCE = (
    1e-6  # On the residual, relative to the eigenvalue. It bounds the error, which is mostly far less.
)
_ROUNDING = 1e-14  # Relative to the largest diagonal entry.
_SHIFT_TOLERANCE = 1e-2
_MAX_SEPARATOR = 10_000  # The widest dense block that a factorisation of last resort may meet.
_COARSE_CELLS = 1_000


class SparseSolver:
    """The ends of the spectrum of a symmetric, positive semidefinite matrix with no positive off-diagonal."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.scale = 2.0 ** np.ceil(np.log2(matrix.diagonal().max()))  # A power of two rounds nothing.
        self.matrix = matrix / self.scale
        self.size = matrix.shape[0]
        self.separator = _separator_bound(self.matrix)
        # Iterate for longer the dearer a factorisation looks. A planar graph's separator is about sqrt(n).
        is_cheap = self.separator <= max(500, 2 * self.size**0.5)
        self.iterations = 0 if is_cheap else 300 if self.separator <= 3_000 else 6_000
        self.rng = np.random.default_rng(0)

    def lowest(self, null: np.ndarray | None) -> float:
        """Return the lowest eigenvalue other than that of the unit vector `null`."""
        value = self._lowest_by_lobpcg(null) if self.iterations else None
        if value is None:
            value = self._by_shifts(self.matrix, -_ROUNDING, null, "lambda2")
        return float(self.scale * value)

    def highest(self) -> float:
        """Return the highest eigenvalue."""
        value = self._highest_by_lanczos(restarts=2 + self.iterations // 8)
        if value is None:
            bound = 2 * self.matrix.diagonal().max() * (1 + 1e-10)
            value = -self._by_shifts(-self.matrix, -bound, None, "lambda_max")
        return float(self.scale * value)

    def _highest_by_lanczos(self, restarts: int) -> float | None:
        start = self.rng.standard_normal(self.size)
        try:
            _, vectors = linalg.eigsh(
                self.matrix, 1, which="LA", v0=start, tol=_TOLERANCE / 10, maxiter=restarts
            )
        except linalg.ArpackError:
            return None
        value, converged = _rayleigh_quotient(self.matrix, vectors[:, 0])
        return value if converged else None

    def _lowest_by_lobpcg(self, null: np.ndarray | None) -> float | None:
        preconditioner = self._two_level_preconditioner()
        vectors, tolerance = self.rng.standard_normal((self.size, 1)), 1e-4
        for _ in range(max(2, self.iterations // 600)):  # Each round fits the tolerance to the value.
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # About convergence, which is checked here.
                _, vectors = linalg.lobpcg(
                    self.matrix,
                    vectors,
                    M=preconditioner,
                    Y=None if null is None else null[:, None],
                    tol=tolerance,
                    maxiter=min(600, self.iterations // 2),
                    largest=False,
                )
            value, converged = _rayleigh_quotient(self.matrix, _without(null, vectors[:, 0]))
            if converged:
                return value
            tolerance = (_TOLERANCE * abs(value) + _ROUNDING) / 2
        return None

    def _two_level_preconditioner(self) -> linalg.LinearOperator:
        """Solve on the tree of heaviest edges, for hubs and weights, and on cells of nodes, for distance."""
        diagonal = self.matrix.diagonal()
        edges, fine = sparse.triu(self.matrix, k=1), None
        if np.ptp(edges.data):  # With equal weights, dividing by the degree does as well for less.
            tree = csgraph.minimum_spanning_tree(edges)  # The entries are negative.
            fine = _factorise(tree + tree.T + sparse.diags_array(diagonal * (1 + 1e-10)))
        centres = self.rng.choice(self.size, min(_COARSE_CELLS, self.size), replace=False)
        lengths = abs(self.matrix).power(-1.0)  # Cells then end at weak edges.
        nearest = csgraph.dijkstra(lengths, indices=centres, min_only=True, return_predecessors=True)[2]
        cell = np.unique(nearest, return_inverse=True)[1]
        members = sparse.csr_array((np.ones(self.size), (cell, np.arange(self.size))))
        coarse = members @ self.matrix @ members.T
        factors = _factorise(coarse + sparse.diags_array(1e-10 * (members @ diagonal)))

        def apply(residual: np.ndarray) -> np.ndarray:
            residual = residual.ravel()
            local = residual / diagonal if fine is None else fine.solve(residual)
            return local + factors.solve(members @ residual)[cell]

        return linalg.LinearOperator(self.matrix.shape, apply, dtype=float)

    def _by_shifts(self, matrix: sparse.csr_array, shift: float, null: np.ndarray | None, name: str) -> float:
        """Invert about a shift that creeps up to the lowest eigenvalue, to part it from the next ones."""
        vector = self.rng.standard_normal(self.size)
        safe_shift = shift
        for _ in range(30 if self.separator <= _MAX_SEPARATOR else 0):
            factors = _factorise(matrix - shift * sparse.eye_array(self.size))
            # By Sylvester's law negative pivots count the eigenvalues below the shift, so none is skipped.
            if shift > safe_shift and (factors.U.diagonal() < 0).sum() > (null is not None):
                shift = (safe_shift + shift) / 2
                vector = self.rng.standard_normal(self.size)
                continue
            vector = _dominant_vector(factors, null, vector)
            value, converged = _rayleigh_quotient(matrix, vector)
            if converged:
                return value
            safe_shift, shift = shift, value - 2 * _SHIFT_TOLERANCE * (value - shift)
        raise TopologyError(
            f"{name} did not converge on this graph of {self.size:,} nodes. "
            "Weights of very different sizes can cause that: graph.simple() drops them."
        )


def _dominant_vector(factors: linalg.SuperLU, null: np.ndarray | None, start: np.ndarray) -> np.ndarray:
    """Return, roughly, the eigenvector that is nearest above the shift of `factors`."""
    inverse = linalg.LinearOperator(
        factors.shape, lambda vector: _without(null, factors.solve(_without(null, vector))), dtype=float
    )
    vector = linalg.eigsh(inverse, 1, which="LM", v0=start, tol=_SHIFT_TOLERANCE)[1][:, 0]
    return inverse @ vector  # One more solve damps the rounding noise, which would swamp a tiny eigenvalue.


def _rayleigh_quotient(matrix: sparse.csr_array, vector: np.ndarray) -> tuple[float, bool]:
    """Return the eigenvalue that `vector` stands for, and whether its residual is small enough."""
    vector = vector / np.linalg.norm(vector)
    image = matrix @ vector
    value = float(vector @ image)
    return value, bool(np.linalg.norm(image - value * vector) <= _TOLERANCE * abs(value) + _ROUNDING)


def _without(null: np.ndarray | None, vector: np.ndarray) -> np.ndarray:
    return vector if null is None else vector - null * (null @ vector)


def _factorise(matrix: sparse.sparray) -> linalg.SuperLU:
    """Factorise with pivots on the diagonal, which keeps the symmetry and the low fill."""
    matrix = sparse.csc_array(matrix)
    # Minimum degree fills in least, but takes quadratic time on a giant hub, which COLAMD sets aside.
    has_giant_hub = np.diff(matrix.indptr).max() > 30 * matrix.shape[0] ** 0.5
    ordering = "COLAMD" if has_giant_hub else "MMD_AT_PLUS_A"
    return linalg.splu(matrix, permc_spec=ordering, diag_pivot_thresh=0, options={"SymmetricMode": True})


def _separator_bound(matrix: sparse.csr_array) -> float:
    """Estimate from above the size of the dense block that elimination ends on.

    It is small if the graph has few independent cycles, or if its nodes can be ordered into a narrow band.
    """
    size = matrix.shape[0]
    entries = sparse.triu(matrix, k=1)
    components = csgraph.connected_components(matrix, directed=False)[0]
    place = np.argsort(csgraph.reverse_cuthill_mckee(matrix, symmetric_mode=True))
    rows, columns = place[entries.row], place[entries.col]
    widths = np.zeros(size, dtype=place.dtype)
    np.maximum.at(widths, np.maximum(rows, columns), abs(rows - columns))
    return min(entries.nnz - size + components, np.sqrt(np.mean(widths.astype(float) ** 2)))
