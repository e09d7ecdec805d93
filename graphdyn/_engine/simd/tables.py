"""Linear interpolation in a table, which also lists the corners at which steps should end."""

from functools import lru_cache

import numpy as np

from ..._expressions.operations import table_slopes, unpack_table
from .elementary import maximum, minimum
from .lanes import WIDTH, Numbers, Vector, inlined, lane_numbers, lane_of, splat, where

# The rows of a table. Each has an entry for the piece before the first point, and then one for each point.
POINTS, VALUES, SLOPES, CORNERS_BELOW, CORNERS_ABOVE = range(5)


@inlined
def _piece_of(x: float, points: Numbers) -> int:
    """Return the number of the last point that is not above x. Entry 0 holds the number of points."""
    count = int(points[0])
    if not points[1] <= x < points[count]:
        return count if x >= points[count] else 0
    guess = 1 + int((x - points[1]) / (points[count] - points[1]) * (count - 1))  # right, if evenly spaced
    low, high = min(guess, count - 1), count
    if points[low] > x:
        low, high = 1, low
    elif x < points[low + 1]:
        return low
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if points[middle] <= x else (low, middle)
    return low


@inlined
def _entries(x: Vector, table: Numbers, row: int) -> tuple[Vector, Vector, Vector]:
    """Return the first point of each lane's piece, its value there, and its entry in a row."""
    pitch = int(table[0]) + 1
    point = value = entry = splat(0.0)
    for lane in range(WIDTH):
        piece, here = _piece_of(lane_of(x, lane), table), lane_numbers() == lane
        point, value = where(here, table[max(piece, 1)], point), where(here, table[pitch + piece], value)
        entry = where(here, table[row * pitch + piece], entry)
    return point, value, entry


@inlined
def interp(x: Vector, table: Numbers) -> Vector:
    """Return the value, by NumPy's formula."""
    point, value, slope = _entries(x, table, SLOPES)
    return slope * (minimum(maximum(x, splat(table[1])), splat(table[int(table[0])])) - point) + value


@inlined
def interp_slope(x: Vector, table: Numbers) -> Vector:
    """Return the slope."""
    return _entries(x, table, SLOPES)[2]


@inlined
def corner_below(x: Vector, table: Numbers) -> Vector:
    """Return the last corner that is not above x."""
    return _entries(x, table, CORNERS_BELOW)[2]


@inlined
def corner_above(x: Vector, table: Numbers) -> Vector:
    """Return the first corner above x."""
    return _entries(x, table, CORNERS_ABOVE)[2]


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
    """Return the rows that the kernels read, flattened."""
    points, values = unpack_table(data)
    corners = np.r_[-np.inf, _corners(points, values), np.inf]
    below = np.r_[0, np.searchsorted(corners, points, "right") - 1]
    rows = np.r_[len(points), points], np.r_[values[0], values], table_slopes(points, values)
    return np.concatenate([*rows, corners[below], corners[below + 1]])
