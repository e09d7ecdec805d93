"""The master stability function of a node at rest, which is a matter of eigenvalues and needs no runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .scan import grid
from .signs import Scan, signs, verdict

# From a state, a perturbation and K, to the slopes of the first two.
Slopes = Callable[[np.ndarray, np.ndarray, float], tuple[np.ndarray, np.ndarray]]

MOST_VARIABLES = 16  # the work grows as the sixth power of their number
_NEAR = 1e-4  # to the equilibrium, in units of each variable's range, for a run to have arrived
_ROUNDING = 1e-12  # of the largest eigenvalue
_ASIDES = (1e-5, 1e-3, 1e-1)  # from a possible zero, as a share of it, until the signs are clear


@dataclass(frozen=True)
class Rest:
    """The constant matrices of d' = (J - K H) d."""

    J: np.ndarray
    H: np.ndarray

    def exponents(self, strengths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the largest real part of an eigenvalue at each K, and its error."""
        values = np.linalg.eigvals(self.J - strengths[:, None, None] * self.H)
        return values.real.max(axis=1), _ROUNDING * np.abs(values).max(axis=1)

    def scan(self, direction: complex, low: float, high: float) -> Scan:
        """Return the scan along K = direction * strength, with every change of sign at any strength."""

        def points(strengths: np.ndarray) -> np.ndarray:
            return np.column_stack([strengths, *self.exponents(direction * strengths)])

        candidates, strengths = self._candidates(direction), grid(low, high)
        for aside in _ASIDES:
            below, above = candidates * (1 - aside), candidates * (1 + aside)
            change = signs(points(below)) * signs(points(above))
            strengths = np.union1d(strengths, [below[change < 0], above[change < 0]])
            candidates = candidates[change == 0]
        return verdict(points(strengths), [])

    def _candidates(self, direction: complex) -> np.ndarray:
        """Return strengths that include all at which an eigenvalue is imaginary.

        It then cancels its conjugate, so the Kronecker sum of the matrix and its conjugate is singular.
        """
        from scipy import linalg

        def summed(matrix: np.ndarray) -> np.ndarray:
            return np.kron(matrix, np.eye(len(matrix))) + np.kron(np.eye(len(matrix)), matrix.conj())

        tops, bottoms = linalg.eigvals(summed(self.J), summed(direction * self.H), homogeneous_eigvals=True)
        roots = (tops[bottoms != 0] / bottoms[bottoms != 0]).real
        return np.unique(roots[roots > 0].astype(np.float32)).astype(float)  # most come twice


def at_rest(slopes: Slopes, state: np.ndarray, ranges: np.ndarray, moves: bool) -> Rest | None:
    """Return the matrices at the stable equilibrium that `state` has reached, if it has reached one.

    Unless the state `moves`, the matrices are the same anywhere.
    """
    sizes = np.abs(state) + ranges
    sizes[sizes == 0] = 1

    def matrix(at: np.ndarray, K: float) -> np.ndarray:
        return np.transpose([slopes(at, change, K)[1] / sizes for change in np.diag(sizes)])

    J = matrix(state, 0)
    for limit in (_NEAR, _NEAR**1.5, _NEAR**2.5) * moves:  # Newton's method, which must converge fast
        if not np.isfinite(J).all():
            return None
        drift = slopes(state, sizes, 0)[0] / sizes
        step = np.linalg.lstsq(J, -drift)[0]
        if not (np.abs(step).max() <= limit and np.abs(J @ step + drift).max() <= 1e-12 * np.abs(J).max()):
            return None
        state = state + step * sizes
        J = matrix(state, 0)
    # At so large a K, no digit of H is lost beside J.
    rest = Rest(J, (J - matrix(state, 2.0**100)) / 2.0**100)
    if not np.isfinite([rest.J, rest.H]).all():
        return None
    exponent, error = rest.exponents(np.zeros(1))
    return None if moves and exponent > error else rest
