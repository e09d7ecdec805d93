"""Reading the signs of a noisy curve, whose rows are a strength, an exponent and its error."""

import itertools
import math
from typing import NamedTuple

import numpy as np
import pandas as pd

Interval = tuple[float, float]

SIGNIFICANT = 3  # standard errors
_VAGUE = 0.25  # the relative error beyond which a zero has not been found


class Scan(NamedTuple):
    """The points evaluated (K, exponent, error), the sign changes (K, error), and intervals of K."""

    curve: pd.DataFrame
    zeros: pd.DataFrame
    stable: list[Interval]
    undecided: list[Interval]


def signs(curve: np.ndarray) -> np.ndarray:
    """Return each point's sign, or 0 where it lies within the error.

    Among so many points some pass that test by chance, so each run of one sign needs a point far beyond it.
    """
    heights, margins = np.abs(curve[:, 1]), SIGNIFICANT * curve[:, 2]
    sign, clear = np.sign(curve[:, 1]) * (heights > margins), heights > margins
    runs = np.cumsum(np.diff(sign[clear], prepend=0) != 0)
    sign[clear] *= np.isin(runs, runs[(heights > 2 * margins)[clear]])
    return sign


def brackets(curve: np.ndarray) -> list[tuple[int, int]]:
    """Return the points of clear but opposite sign that have no clear one between them."""
    sign = signs(curve)
    return [(a, b) for a, b in itertools.pairwise(np.flatnonzero(sign).tolist()) if sign[a] != sign[b]]


def doubts(curve: np.ndarray) -> list[tuple[int, int]]:
    """Return the first and last point of each unclear stretch that is no change of sign."""
    sign = np.pad(signs(curve), 1)
    clear = [0, *np.flatnonzero(sign).tolist(), len(curve) + 1]
    return [(a, b - 2) for a, b in itertools.pairwise(clear) if b > a + 1 and sign[a] * sign[b] >= 0]


def peaks(curve: np.ndarray, side: int) -> np.ndarray:
    """Return the local maxima (`side` 1) or minima (-1) that may pass zero between their neighbours."""
    strengths, heights, errors = curve[:, 0], side * curve[:, 1], curve[:, 2]
    gaps = np.diff(strengths)
    with np.errstate(all="ignore"):
        rise, fall = np.diff(heights)[:-1], -np.diff(heights)[1:]
        # A concave curve stays under its chords' extensions. The factor allows for a sharper peak.
        reach = heights[1:-1] + 3 * np.maximum(rise * gaps[1:] / gaps[:-1], fall * gaps[:-1] / gaps[1:])
        stands_out = np.maximum(rise, fall) > 2 * SIGNIFICANT * np.max(
            [errors[:-2], errors[1:-1], errors[2:]], axis=0
        )
        return 1 + np.flatnonzero((rise >= 0) & (fall >= 0) & stands_out & (reach > 0) & np.isfinite(reach))


def zero(bracket: np.ndarray) -> tuple[float, float]:
    """Return where a weighted straight line through the bracket's points crosses zero, and the error."""
    strengths, exponents, errors = bracket.T
    low, high = strengths[0], strengths[-1]
    if np.isinf(exponents).any():
        return float(low + high) / 2, float(high - low) / 2
    weights = 1 / np.maximum(errors, 1e-9 * np.ptp(exponents))
    slope, at_low = np.polyfit((strengths - low) / (high - low), exponents, 1, w=weights)
    # The points start alike, so their errors need not average out.
    error = (high - low) * errors.min() / abs(slope)
    return float(low + (high - low) * np.clip(-at_low / slope, 0, 1)), float(error)


def verdict(curve: np.ndarray, undecided: list[Interval]) -> Scan:
    """Return the scan in which what is not `undecided` has the sign of the nearest clear point."""
    zeros, sign = [zero(curve[a : b + 1]) for a, b in brackets(curve)], signs(curve)
    starts_stable = sign.any() and sign[sign != 0][0] < 0
    edges = [*([0.0] if starts_stable else []), *(strength for strength, _ in zeros), math.inf]
    vague = [
        (float(curve[a, 0]), float(curve[b, 0]))
        for (a, b), (strength, error) in zip(brackets(curve), zeros, strict=True)
        if error > _VAGUE * strength
    ]
    undecided = sorted(undecided + vague)
    known = [0.0, *itertools.chain(*undecided), math.inf]
    return Scan(
        pd.DataFrame(curve, columns=["K", "exponent", "error"]),
        pd.DataFrame(zeros, columns=["K", "error"], dtype=float),
        intersect(*(list(zip(x[::2], x[1::2], strict=False)) for x in (edges, known))),
        undecided,
    )


def intersect(first: list[Interval], second: list[Interval]) -> list[Interval]:
    """Return the intervals that two sorted lists have in common."""
    overlaps = [(max(a, c), min(b, d)) for a, b in first for c, d in second]
    return [(low, high) for low, high in overlaps if low < high]
