"""Finding where a noisy function of the coupling strength is negative."""

import itertools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

Interval = tuple[float, float]
# Takes strengths and a multiple of the basic horizon; returns exponents and their errors.
Exponents = Callable[[np.ndarray, float], tuple[np.ndarray, np.ndarray]]

_PER_DECADE = 12
_REFINEMENTS = (5, 25)  # horizons
_POINTS_PER_REFINEMENT = 8
_SIGNIFICANT = 2.5  # standard errors
_SHARP = 0.005  # the relative error at which a zero needs no longer runs


class Scan(NamedTuple):
    """The points evaluated (K, exponent, error), the sign changes (K, error) and the stable intervals."""

    curve: pd.DataFrame
    zeros: pd.DataFrame
    stable: list[Interval]


def _signs(curve: np.ndarray) -> np.ndarray:
    return np.sign(curve[:, 1]) * (np.abs(curve[:, 1]) > _SIGNIFICANT * curve[:, 2])


def _brackets(curve: np.ndarray, with_doubts: bool) -> list[tuple[int, int]]:
    """Return neighbouring points of clear but opposite sign, and if asked those with unclear ones between."""
    signs = _signs(curve)
    clear = np.flatnonzero(signs).tolist()
    pairs = itertools.pairwise(clear)
    return [(a, b) for a, b in pairs if signs[a] != signs[b] or (with_doubts and b > a + 1)]


def _zero(bracket: np.ndarray) -> tuple[float, float]:
    """Return where a weighted straight line through the bracket's points crosses zero, and the error."""
    strengths, exponents, errors = bracket.T
    low, high = strengths[0], strengths[-1]
    if np.isinf(exponents).any():
        return float(low + high) / 2, float(high - low) / 2
    weights = 1 / np.maximum(errors, 1e-9 * np.ptp(exponents))
    slope, at_low = np.polyfit((strengths - low) / (high - low), exponents, 1, w=weights)
    # The points share one trajectory, so their errors do not average out.
    error = (high - low) * errors.min() / abs(slope)
    return float(low + (high - low) * np.clip(-at_low / slope, 0, 1)), float(error)


def _is_sharp(bracket: np.ndarray) -> bool:
    strength, error = _zero(bracket)
    return error < _SHARP * strength and np.ptp(bracket[:, 0]) < 0.2 * strength


def scan(exponents: Exponents, low: float, high: float) -> Scan:
    """Sample from 0 and `low` up to `high`, and again for longer around each change of sign.

    The sign at the top is taken to hold from there on; if the curve is heading for zero, another
    decade is sampled first.
    """

    def points(strengths: np.ndarray, effort: float) -> np.ndarray:
        return np.column_stack([strengths, *exponents(strengths, effort)])

    curve = points(np.append(0, np.geomspace(low, high, round(_PER_DECADE * math.log10(high / low)) + 1)), 1)
    last, before = curve[-1, 1], curve[-1 - _PER_DECADE, 1]
    if np.isfinite(last) and np.sign(last) != np.sign(2 * last - before):
        curve = np.vstack([curve, points(high * np.geomspace(1, 10, 5)[1:], 1)])
    for effort in _REFINEMENTS:
        brackets = _brackets(curve, with_doubts=effort == _REFINEMENTS[0])
        if effort > _REFINEMENTS[0]:
            brackets = [(a, b) for a, b in brackets if not _is_sharp(curve[a : b + 1])]
        if not brackets:
            break
        spread = [np.geomspace if curve[b, 0] > 4 * curve[a, 0] > 0 else np.linspace for a, b in brackets]
        inside = [
            f(curve[a, 0], curve[b, 0], _POINTS_PER_REFINEMENT + 2)[1:-1]
            for f, (a, b) in zip(spread, brackets, strict=True)
        ]
        outdated = [k for a, b in brackets for k in range(a + 1, b)]
        curve = np.vstack([np.delete(curve, outdated, axis=0), points(np.concatenate(inside), effort)])
        curve = curve[np.argsort(curve[:, 0])]
    zeros = [_zero(curve[a : b + 1]) for a, b in _brackets(curve, with_doubts=False)]
    signs = _signs(curve)
    starts_stable = signs.any() and signs[signs != 0][0] < 0
    edges = [*([0.0] if starts_stable else []), *(strength for strength, _ in zeros), math.inf]
    return Scan(
        pd.DataFrame(curve, columns=["K", "exponent", "error"]),
        pd.DataFrame(zeros, columns=["K", "error"], dtype=float),
        list(zip(edges[::2], edges[1::2], strict=False)),
    )


def intersect(first: list[Interval], second: list[Interval]) -> list[Interval]:
    """Return the intervals that two sorted lists have in common."""
    overlaps = [(max(a, c), min(b, d)) for a, b in first for c, d in second]
    return [(low, high) for low, high in overlaps if low < high]
