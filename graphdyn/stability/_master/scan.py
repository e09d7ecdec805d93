"""Choosing where, and for how long, to sample a noisy function of the coupling strength."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .signs import SIGNIFICANT, Interval, Scan, brackets, doubts, peaks, signs, verdict, zero

# Takes strengths and a multiple of the basic horizon; returns exponents and their errors.
Exponents = Callable[[np.ndarray, float], tuple[np.ndarray, np.ndarray]]

_PER_DECADE, _SCOUTS_PER_DECADE = 12, 96
_AT_ONCE = 8  # points in a refinement, which fill the lanes
_BRIEF, _LONGER = 0.1, (5, 25, 125)  # horizons
_SHARP = (0, 0.005, 0.03)  # the relative error at which a zero can do without each of the longer runs
_MOST_ZOOMS, _MOST_DECADES_MORE = 6, 2
_LONGEST_TAIL = 30  # as a ratio of strengths


def grid(low: float, high: float, per_decade: int = _PER_DECADE) -> np.ndarray:
    """Return 0, and strengths from `low` to `high` in equal ratios."""
    return np.append(0, np.geomspace(low, high, round(per_decade * math.log10(high / low)) + 1))


def _between(low: float, high: float) -> np.ndarray:
    return (np.geomspace if high > 4 * low > 0 else np.linspace)(low, high, _AT_ONCE + 2)[1:-1]


class Scanner:
    """A curve under construction. An exponent whose error is under `negligible` is as sure as it can be."""

    def __init__(self, exponents: Exponents, negligible: float) -> None:
        self._exponents, self._negligible, self._curve = exponents, negligible, np.empty((0, 3))

    def scan(self, low: float, high: float, *, lengthens: bool, scouts: bool) -> Scan:
        """Sample from 0 and `low` up to `high`, then wherever a sign is unclear or may have been missed.

        `lengthens` allows longer runs around a change of sign; a sign that is in doubt always gets them.
        `scouts` allows brief runs on a finer grid, unless the uncoupled motion is chaotic.
        """
        self._add([grid(low, high)], 1)
        is_open = self._go_higher(high)
        self._settle_doubts()
        if scouts and signs(self._curve)[0] <= 0:
            self._scout(low, high)
        if self._zoom():
            self._settle_doubts()
        undecided = self._undecided()
        self._sharpen(lengthens)
        if is_open and not (undecided and undecided[-1][1] == math.inf):
            undecided.append((float(self._curve[-1, 0]), math.inf))
        return verdict(self._curve, undecided)

    def _points(self, strengths: np.ndarray, effort: float) -> np.ndarray:
        return np.column_stack([strengths, *self._exponents(strengths, effort)])

    def _add(self, strengths: Sequence[np.ndarray], effort: float, outdated: Sequence[int] = ()) -> None:
        """Evaluate some points, in place of the outdated ones and of any at the same strength."""
        new = self._points(np.concatenate(strengths), effort)
        curve = np.vstack([new, np.delete(self._curve, list(outdated), axis=0)])
        self._curve = curve[np.unique(curve[:, 0], return_index=True)[1]]

    def _go_higher(self, high: float) -> bool:
        """Add decades while the curve is on course to cross zero, and return whether it still is."""
        for decade in range(_MOST_DECADES_MORE + 1):
            top = high * 10**decade
            places = np.searchsorted(self._curve[:, 0], top * np.array([0.099, 0.313, 0.99]))
            if not _will_cross(self._curve[places]):
                return False
            if decade < _MOST_DECADES_MORE:
                self._add([np.geomspace(top, 10 * top, 5)[1:]], 1)
        return True

    def _is_zero(self, first: int, last: int) -> bool:
        """Return whether an unclear stretch is as near 0 as matters. At the start, its first point tells."""
        is_start = first == 0 and last + 1 < len(self._curve)
        return bool(self._curve[first : 1 if is_start else last + 1, 2].max() <= self._negligible)

    def _fades(self, first: int, last: int) -> bool:
        """Return whether the curve ends as 1 / K does, too near 0 to follow but with one sign."""
        strengths, exponents, errors = self._curve[max(first - 1, 0) :].T
        if first == 0 or last + 1 < len(self._curve) or strengths[-1] > _LONGEST_TAIL * strengths[0]:
            return False
        expected = exponents[0] * strengths[0] / strengths
        return bool((np.abs(exponents - expected) <= SIGNIFICANT * np.hypot(errors, errors[0])).all())

    def _settle_doubts(self) -> None:
        for effort in _LONGER:
            stretches = [(a, b) for a, b in doubts(self._curve) if not self._is_zero(a, b)]
            if effort == _LONGER[-1]:
                stretches = [(a, b) for a, b in stretches if not self._fades(a, b)]
            if not stretches:
                return
            kept = [self._curve[np.linspace(a, b, _AT_ONCE).round().astype(int), 0] for a, b in stretches]
            self._add([*map(np.unique, kept)], effort, [k for a, b in stretches for k in range(a, b + 1)])

    def _undecided(self) -> list[Interval]:
        """Return the unclear stretches, out to their clear neighbours, but for those that are plainly 0."""
        strengths, sign = [0.0, *self._curve[:, 0].tolist(), math.inf], np.pad(signs(self._curve), 1)
        return [
            (strengths[a], strengths[b + 2])
            for a, b in doubts(self._curve)
            if (not self._is_zero(a, b) or sign[a] < 0) and not self._fades(a, b)
        ]

    def _scout(self, low: float, high: float) -> None:
        """Look for resonances, which a regular motion can have in narrow bands of an otherwise flat curve."""
        fine = self._points(grid(low, high, _SCOUTS_PER_DECADE)[1:], _BRIEF)
        expected = np.interp(fine[:, 0], self._curve[:, 0], signs(self._curve))
        if found := [k for side in (1, -1) for k in peaks(fine, side) if expected[k] == -side]:
            self._add([fine[k - 1 : k + 2, 0] for k in found], 1)

    def _zoom(self) -> bool:
        """Close in on each peak or dip that may cross zero unseen, and return whether there was one."""
        for zooms in range(_MOST_ZOOMS):
            curve, sign = self._curve, signs(self._curve)
            found = [
                k
                for side in (1, -1)
                for k in peaks(curve, side)
                if sign[k] != side and -side in (sign[k - 1], sign[k + 1])
            ]
            if not found:
                return zooms > 0
            self._add([_between(curve[k - 1, 0], curve[k + 1, 0]) for k in found], 1, found)
        return True

    def _sharpen(self, lengthens: bool) -> None:
        for effort, enough in zip(_LONGER, _SHARP, strict=True):
            curve = self._curve
            if rough := [(a, b) for a, b in brackets(curve) if not _is_sharp(curve[a : b + 1], enough)]:
                inside = [_between(curve[a, 0], curve[b, 0]) for a, b in rough]
                self._add(inside, effort if lengthens else 1, [k for a, b in rough for k in range(a + 1, b)])


def _is_sharp(bracket: np.ndarray, enough: float) -> bool:
    strength, error = zero(bracket)
    return error < enough * strength and np.ptp(bracket[:, 0]) < max(0.2, 20 * enough) * strength


def _will_cross(points: np.ndarray) -> bool:
    """Return whether three points, half a decade apart, are heading for a limit of the other sign."""
    if not np.isfinite(points).all():
        return False
    (first, second, last), error = np.sign(points[-1, 1]) * points[:, 1], points[:, 2].max()
    if second - last <= 2 * SIGNIFICANT * error:
        return False
    if second - last >= first - second:
        return True
    # Each step is taken to be the same share of the one before, as under a power law, and at least 1 / K's.
    share = max((second - last) / (first - second), 0.32)
    return bool((second - last) * share / (1 - share) > 1.2 * last)
