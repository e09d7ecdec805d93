"""Aligned memory for vectors."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..simd.lanes import WIDTH

_ALIGNMENT = 8 * WIDTH
_PAGE = 4096
_shifts = itertools.cycle(range(0, 13 * _PAGE, 13 * _ALIGNMENT))


def round_up(count: int, multiple: int) -> int:
    """Return the least multiple that is not below the count."""
    return -(-count // multiple) * multiple


def vectors(count: int, dtype: Any = np.float64, width: int = WIDTH, *, zeroed: bool = True) -> np.ndarray:
    """Return aligned memory for vectors, with a spare one at the end for unused arcs to point at.

    Unless it is `zeroed`, all of it holds leftovers.
    """
    size = count * width * np.dtype(dtype).itemsize
    # Long buffers would all start alike within a page, and then compete for the same sets of the cache.
    is_long = size >= _PAGE // 2
    raw = (np.zeros if zeroed else np.empty)(size + 2 * _ALIGNMENT + is_long * _PAGE, np.uint8)
    start = (next(_shifts) - raw.ctypes.data) % (_PAGE if is_long else _ALIGNMENT)
    return raw[start : start + size].view(dtype).reshape(count, width)


def staggered(count: int) -> int:
    """Return how far apart to put rows of this many vectors, so that they fall in different cache sets."""
    return count | 1 if count >= 16 else count


def repeated(numbers: Iterable[float]) -> np.ndarray:
    """Return a vector for each number, which holds it in every lane."""
    column = np.fromiter(numbers, float)[:, None]
    out = vectors(len(column))
    out[:] = column
    return out
