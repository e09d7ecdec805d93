"""Sums over many samples and nodes, of numbers or of points on the unit circle.

They go through `np.einsum`, never BLAS, whose threads would compete with a sweep's and change the rounding.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

_BLOCK = 2**15  # numbers at a time, so that temporaries stay in cache however large the run
_ANGLE_BLOCK = 2**13  # `chords` has more of them
_DEPTH = 10  # of the continued fraction; an angle is then right to 1e-15


class GapSums(NamedTuple):
    """Sums over the nodes of their gaps from a reference, at each sample."""

    parts: np.ndarray  # 2 x time: the gaps and 0, or for angles their `chords`
    squares: np.ndarray


def blocks(values: np.ndarray, is_angle: bool = False, fewest_rows: int = 1) -> Iterator[tuple[slice, slice]]:
    """Split a table into short ranges of rows and columns, which lie close in memory."""
    (height, width), size = values.shape, _ANGLE_BLOCK if is_angle else _BLOCK
    if not values.size:
        return
    is_by_column = 0 < values.strides[0] < values.strides[1]
    rows = min(size if is_by_column else max(size // width, fewest_rows), height)
    columns = math.ceil(width / math.ceil(rows * width / size))
    for top in range(0, height, rows):
        for left in range(0, width, columns):
            yield slice(top, top + rows), slice(left, left + columns)


def gap_sums(values: np.ndarray, reference: np.ndarray | float, is_angle: bool) -> GapSums:
    """Add up, along each row, the gaps from `values` to a `reference` that broadcasts to them."""
    reference = np.broadcast_to(reference, values.shape)
    parts, squares = np.zeros((2, len(values))), np.zeros(len(values))
    for block in blocks(values, is_angle):
        gaps, rows = values[block] - reference[block], block[0]
        for total, part in zip(parts, chords(gaps) if is_angle else [gaps], strict=False):
            total[rows] += np.einsum("ij->i", part)
        if not is_angle:
            squares[rows] += np.einsum("ij,ij->i", gaps, gaps)
    return GapSums(parts, 2 * parts[0] if is_angle else squares)


def wrapped(angles: np.ndarray) -> np.ndarray:
    """Return angles in [-pi, pi]. Those already there keep every digit."""
    return angles - 2 * np.pi * np.rint(angles / (2 * np.pi))


def turns_between(angles: np.ndarray, others: np.ndarray | float) -> np.ndarray:
    """Return the whole turns in each difference."""
    return np.rint((angles - others) / (2 * np.pi))


def unwrapped(angles: np.ndarray) -> np.ndarray:
    """Return angles that move by at most pi from row to row. `np.unwrap` takes several times as long."""
    turns = turns_between(angles[1:], angles[:-1]).cumsum(axis=0)
    return np.vstack([angles[:1], angles[1:] - 2 * np.pi * turns])


def _half_tangent() -> tuple[list[float], list[float]]:
    """Return P and Q, from their highest powers, with tan(pi u) = u P(u^2) / Q(u^2) by Lambert's fraction."""
    above, below = np.zeros(1), np.ones(1)
    for odd in range(2 * _DEPTH - 1, 0, -2):
        above, below = np.pi * below, np.polysub(odd * below, np.pi * np.append(above, 0))
    above, below = np.trim_zeros(above, "f"), np.trim_zeros(below, "f")
    return (above / below[0]).tolist(), (below / below[0]).tolist()


_ABOVE, _BELOW = _half_tangent()


def chords(angles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return 1 - cos and sin, with every digit for tiny angles too.

    Both follow from the tangent of half the angle. On most processors NumPy takes that one number at a time,
    and a ratio of polynomials in a third as long.
    """
    turns = angles * (0.5 / np.pi)
    squares = np.rint(turns)
    turns -= squares
    np.square(turns, out=squares)
    sine, cosine = squares * _ABOVE[0], squares + _BELOW[1]  # of the half angle, but for a common factor
    for coefficient in _ABOVE[1:-1]:
        sine += coefficient
        sine *= squares
    sine += _ABOVE[-1]
    sine *= turns
    for coefficient in _BELOW[2:]:
        cosine *= squares
        cosine += coefficient
    factor = np.square(sine, out=squares)
    factor += np.square(cosine, out=turns)
    np.divide(sine, factor, out=factor)
    factor += factor
    sine *= factor
    cosine *= factor
    return sine, cosine
