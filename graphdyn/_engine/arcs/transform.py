"""The tables for a circulant matrix's product by a Fourier transform that moves nothing between lanes.

The values and the kernel are the coefficients of polynomials in t, whose product is taken modulo t^n - i,
for a power of two n. Its lower n coefficients are then the real parts, and its upper ones the imaginary.
A remainder modulo t^2m - w^2 splits into those modulo t^m - w and t^m + w, until each fills one vector.
The splits form a binary tree, numbered from 1 as in a heap.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy.linalg
from scipy.ndimage import minimum_filter1d

from ..runtime.buffers import round_up
from ..simd.lanes import WIDTH, Numbers
from .circulant import Circulant

ARCS = 32  # into which the ring is cut, to bound the size of each node's terms
TAPS_AT_ONCE = 4 * WIDTH
_LEAST_SHARE = 2.0**-12  # of the product of the norms, which sets the transform's rounding


class Transform(NamedTuple):
    """Complex numbers are a real part and then an imaginary one."""

    leaves: int
    roots: Numbers  # the w of each split
    factors: Numbers  # for each leaf, the diagonals of the matrix that multiplies by the kernel


class Guard(NamedTuple):
    """What tells the sums that a transform would round too coarsely, and finds them term by term."""

    limit: Numbers  # the least size of a node's terms that is safe, for values of norm 1
    arc_length: int
    least_weights: Numbers  # from each arc of the ring to each
    first_tap: int
    tap_count: int
    taps: Numbers


@lru_cache(maxsize=4)
def transform_of(circulant: Circulant) -> Transform:
    """Return the tables of the transform."""
    kernel = np.roll(circulant.kernel[::-1], 1)
    parts = np.pad(kernel.astype(complex), (0, 2**circulant.levels - len(kernel)))[None]
    angles, roots = np.array([np.pi / 2]), [np.zeros(1, complex)]
    while parts.shape[1] > WIDTH:
        roots.append(np.exp(0.5j * angles))
        low, high = np.hsplit(parts, 2)
        turned = high * roots[-1][:, None]
        parts = np.hstack([low + turned, low - turned]).reshape(2 * len(parts), -1)
        angles = np.column_stack([angles / 2, angles / 2 + np.pi]).ravel()
    diagonals = np.hstack([parts * np.exp(1j * angles)[:, None], parts]) / len(parts)
    factors = np.hstack([diagonals.real, diagonals.imag]).ravel()
    return Transform(len(parts), np.concatenate(roots).view(float), factors)


@lru_cache(maxsize=4)
def guard_of(circulant: Circulant) -> Guard:
    """Return the tables of the guard."""
    kernel, size = circulant.kernel, len(circulant.kernel)
    length = round_up(size, ARCS * WIDTH) // ARCS
    starts = np.arange(ARCS) * length
    least = minimum_filter1d(abs(kernel), 2 * length - 1, mode="wrap")[(starts[:, None] - starts) % size]
    used = np.flatnonzero(kernel)
    gaps = np.diff(used, prepend=used[-1] - size)
    first, span = int(used[gaps.argmax()]), size + 1 - int(gaps.max())
    taps = np.pad(np.roll(kernel, -first)[:span], (0, -span % TAPS_AT_ONCE))
    limit = np.array([_LEAST_SHARE * scipy.linalg.norm(kernel)])
    return Guard(limit, length, least.ravel(), first, len(taps), taps)
