"""Laying out the table of an interpolation for the kernels, with the corners at which steps should end."""

from functools import lru_cache

import numpy as np

from .._expressions.operations import table_slopes, unpack_table

_STRAIGHT = 1e-4  # of the values' range; a stretch that keeps this close to a line needs no corner


def _corners(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return few points between which the table is all but straight, by halving the other stretches."""
    kept = np.unique([0, len(points) - 1])
    while True:
        is_off = np.abs(np.interp(points, points[kept], values[kept]) - values) > _STRAIGHT * np.ptp(values)
        bent = np.flatnonzero(np.logical_or.reduceat(is_off, kept)[:-1] & (np.diff(kept) > 1))
        if not len(bent):
            return points[kept]
        kept = np.insert(kept, bent + 1, (kept[bent] + kept[bent + 1]) // 2)


@lru_cache(maxsize=16)
def lay_out_table(data: bytes) -> np.ndarray:
    """Return the rows that `kernels.tables` names, flattened."""
    points, values = unpack_table(data)
    corners = np.r_[-np.inf, _corners(points, values), np.inf]
    below = np.r_[0, np.searchsorted(corners, points, "right") - 1]
    rows = np.r_[len(points), points], np.r_[values[0], values], table_slopes(points, values)
    return np.concatenate([*rows, corners[below], corners[below + 1]])
