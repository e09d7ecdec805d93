"""Finding the least stable of many Laplacian modes, with long runs for only a few."""

import math

import numpy as np
import pandas as pd

from .modes import Modes

_RESOLUTION = 0.03  # at first, one eigenvalue stands for all this close in log size and angle
_FINALISTS, _KEPT, _BRIEFEST = 3, 1 / 6, 0.04


def distinct(eigenvalues: np.ndarray) -> np.ndarray:
    """Return the eigenvalues by size, without the 0 of synchrony, repeats or conjugates."""
    values = np.asarray(eigenvalues, complex)
    values = values[np.argsort(np.abs(values))][1:]
    sizes = np.abs(values)
    values = values.real + 1j * np.abs(values.imag) * (np.abs(values.imag) > 1e-7 * sizes)
    return values[np.append(True, np.abs(np.diff(values)) > 1e-9 * sizes[1:])]


class Contest:
    """The `distinct` eigenvalues of a graph whose nodes have the summed input `weight`.

    A mode whose K would pass `top` in size is run at that size.
    """

    def __init__(self, modes: Modes, values: np.ndarray, weight: float, top: float = math.inf) -> None:
        self._modes, self._values, self._weight, self._top = modes, values, weight, top
        logs = pd.DataFrame({"size": np.log(np.abs(values) + 1e-300), "angle": np.angle(values)})
        cells = logs.groupby([*(logs / _RESOLUTION).round().to_numpy().T])
        self._corners = values[np.hstack([cells.idxmin(), cells.idxmax()])]

    def finalists(self, factors: np.ndarray, effort: float) -> np.ndarray:
        """Return a few eigenvalues for each factor, among which is the least stable."""
        if len(self._values) <= _FINALISTS + 2:
            return np.tile(self._values, (len(factors), 1))
        corners = self._corners[self._best(factors, np.tile(self._corners[:, 0], (len(factors), 1)), effort)]
        corners = corners.reshape(len(factors), -1)
        best = np.take_along_axis(corners, self._best(factors, corners, effort), axis=1)
        # Brief runs cannot tell apart the modes near 0, and the ends are the likeliest.
        return np.hstack([best, np.tile(self._values[[0, -1]], (len(factors), 1))])

    def least_stable(self, effort: float) -> complex:
        """Return the eigenvalue that grows fastest. Only those that shorter runs leave close get `effort`."""
        one = np.ones(1)
        (values,) = self.finalists(one, 1)
        for each in sorted({1, effort}):
            if len(values) > 1:
                exponents, errors = self.run(one, values[None], each)[:, 0]
                close = exponents + 4 * errors >= (exponents - 4 * errors).max()
                values = values[close][np.argsort(-exponents[close])]
        return complex(values[0])

    def exponents(self, factors: np.ndarray, effort: float) -> tuple[np.ndarray, np.ndarray]:
        """Return the largest exponent at each factor, and its error."""
        exponents, errors = self.run(factors, self.finalists(factors, effort), effort)
        # Beside a mode that is plainly stable, one that may not be decides.
        worst = np.arange(len(factors)), np.argmax(exponents + errors, axis=1)
        return exponents[worst], errors[worst]

    def run(self, factors: np.ndarray, values: np.ndarray, effort: float) -> np.ndarray:
        """Return the exponents and errors of eigenvalues shaped factor x mode."""
        strengths = (factors[:, None] * values).ravel()
        if (beyond := np.abs(strengths) > self._top).any():
            strengths[beyond] = self._top * (values.ravel()[beyond] / np.abs(values.ravel()[beyond]))
        inputs = np.repeat(factors * self._weight, values.shape[1])
        points, places = np.unique(np.column_stack([strengths, inputs]), axis=0, return_inverse=True)
        results = np.array(self._modes.exponents(points[:, 0], points[:, 1].real, effort))
        return results[:, places.ravel()].reshape(2, *values.shape)

    def _best(self, factors: np.ndarray, values: np.ndarray, effort: float) -> np.ndarray:
        """Return the columns of the least stable. Each round gives the same time to fewer of them."""
        columns = np.tile(np.arange(values.shape[1]), (len(factors), 1))
        while (count := columns.shape[1]) > _FINALISTS:
            left = np.take_along_axis(values, columns, axis=1)
            order = np.argsort(self.run(factors, left, max(2 * effort / count, _BRIEFEST))[0])
            columns = np.take_along_axis(columns, order[:, -max(_FINALISTS, round(_KEPT * count)) :], axis=1)
        return columns
