"""Phases from the times at which a variable rises through the middle of its range."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ._arithmetic import turns_between, wrapped

_PHASES_AT_ONCE = 2**15
_BRIEF = 1 / 3  # of a cycle: two crossings so close are one
_SWING = 0.2  # of the range; a smaller swing is a ripple, or a neuron's ringing
_STILL_CYCLING = 0.3  # of the last cycle's swing
BAND = 0.15  # of the range, on each side of the middle: what a clear crossing passes through


class Range(NamedTuple):
    """The lowest and highest value at each node."""

    low: np.ndarray
    high: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray) -> "Range":
        """Return the range of time x node samples."""
        return cls(values.min(axis=0), values.max(axis=0))

    @property
    def middle(self) -> np.ndarray:
        """The level that cycles cross."""
        return (self.low + self.high) / 2

    @property
    def width(self) -> np.ndarray:
        """The distance from lowest to highest."""
        return self.high - self.low

    def at(self, columns: np.ndarray | int) -> "Range":
        """Return the ranges of some nodes."""
        return Range(self.low[columns], self.high[columns])


class Rises(NamedTuple):
    """Crossings, node by node and then in time. Each lies between the sample `before` and the next."""

    node: np.ndarray
    before: np.ndarray

    def per_node(self, count: int) -> np.ndarray:
        """Count each node's."""
        return np.bincount(self.node, minlength=count)

    def only(self, is_kept: np.ndarray) -> "Rises":
        """Return those that are flagged."""
        return Rises(self.node[is_kept], self.before[is_kept])


def _listed(flags: np.ndarray) -> Rises:
    before, node = np.divmod(np.flatnonzero(flags), flags.shape[1])
    return Rises(*np.divmod(np.sort(node * len(flags) + before), len(flags) or 1))


def rises(values: np.ndarray, span: Range) -> Rises:
    """Return every rise through the middle."""
    above = values >= span.middle
    return _listed(above[1:] > above[:-1])


def clear_rises(values: np.ndarray, span: Range, band: np.ndarray | float = BAND) -> Rises:
    """Return the last rise of each passage through a band about the middle, as by a Schmitt trigger."""
    samples, margin = len(values), band * span.width
    is_over, is_under = (values >= span.middle + margin).T.ravel(), (values < span.middle - margin).T.ravel()
    outside = np.flatnonzero(is_over | is_under)
    is_passage = is_under[outside[:-1]] & is_over[outside[1:]] & (np.diff(outside // samples) == 0)
    every = rises(values, span)
    return every.only((every.node * samples + every.before).searchsorted(outside[1:][is_passage]) - 1)


def is_irregular(found: Rises, count: int, factor: float) -> np.ndarray:
    """Flag the nodes with a cycle that is `factor` times as long or as short as the one before."""
    lengths, is_pair = np.diff(found.before), found.node[2:] == found.node[:-2]
    shorter, longer = np.minimum(lengths[1:], lengths[:-1]), np.maximum(lengths[1:], lengths[:-1])
    return np.bincount(found.node[2:][is_pair & (longer > factor * shorter)], minlength=count) > 0


def recrosses(values: np.ndarray, span: Range) -> np.ndarray:
    """Flag the nodes at which a ripple crosses the middle back and forth, with no swing in between."""
    found = np.zeros(values.shape[1], bool)
    for k, x in enumerate(((values - span.middle) / span.width).T):
        crossings = np.flatnonzero(np.diff(x >= 0)) + 1
        if len(crossings) > 2:
            stays, is_shallow = np.diff(crossings), np.maximum.reduceat(abs(x), crossings)[:-1] < BAND
            cycles, is_ripple = stays[1:] + stays[:-1], is_shallow[1:] & is_shallow[:-1]
            if is_ripple.any() and not is_shallow.all():
                found[k] = (cycles[is_ripple] < _BRIEF * 2 * np.median(stays[~is_shallow])).any()
    return found


def swings(values: np.ndarray, span: Range) -> tuple[np.ndarray, np.ndarray]:
    """Count each node's large upward swings, and those of them that do not cross the middle."""
    count, is_rising = values.shape[1], values[1:] > values[:-1]
    node, before = _listed(is_rising[1:] != is_rising[:-1])
    turns = (values[before + 1, node] - span.middle[node]) / span.width[node]
    is_large = (np.diff(turns) > _SWING) & (node[1:] == node[:-1])
    is_aside = is_large & (turns[1:] * turns[:-1] > 0)
    return np.bincount(node[1:][is_large], minlength=count), np.bincount(node[1:][is_aside], minlength=count)


def fading_ends(values: np.ndarray, found: Rises) -> Iterator[tuple[int, np.ndarray]]:
    """Yield each node whose rises stop short of an end of the run, with one cycle's samples at that end."""
    bounds, last = found.node.searchsorted(np.arange(values.shape[1] + 1)), len(values) - 1
    begins, ends = found.before[bounds[:-1]], found.before[bounds[1:] - 1]
    periods = (ends - begins) // (np.diff(bounds) - 1) + 1
    for k in np.flatnonzero(np.maximum(begins, last - ends) > 2 * periods).tolist():
        yield k, values[: periods[k] + 1, k] if begins[k] > last - ends[k] else values[-periods[k] - 1 :, k]


def even_phases(values: np.ndarray, span: Range, found: Rises) -> np.ndarray:
    """Return phases that gain 2 pi, evenly, from one rise to the next. Each node needs two rises."""
    (samples, count), (node, before) = values.shape, found
    start, end = values[before, node], values[before + 1, node]
    times = before + (span.middle[node] - start) / (end - start)  # in samples
    # Each cycle is a straight line over its samples; a node's first and last reach to the run's ends.
    cycles = np.flatnonzero(node[1:] == node[:-1])
    periods = times[cycles + 1] - times[cycles]
    node, before, times, rates = node[cycles], before[cycles], times[cycles], 2 * np.pi / periods
    first = node.searchsorted(np.arange(count + 1))
    number = np.arange(len(node)) - first[node]
    lengths = np.diff(node * samples + np.where(number, before + 1, 0), append=count * samples)
    offsets = 2 * np.pi * (number - 0.25) - rates * times  # a cosine rises at -pi/2
    offsets -= (offsets[first[:-1]] - wrapped(offsets[first[:-1]]))[node]
    phases, steps = np.empty((count, samples)), np.arange(float(samples))
    group = max(_PHASES_AT_ONCE // samples, 1)
    for top in range(0, count, group):
        rows, own = phases[top : top + group], slice(first[top], first[min(top + group, count)])
        np.multiply(rates[own].repeat(lengths[own]).reshape(rows.shape), steps, out=rows)
        rows += offsets[own].repeat(lengths[own]).reshape(rows.shape)
    firsts, lasts = first[:-1], first[1:] - 1
    _hold_in_silence(phases, values.T, times[lasts] + periods[lasts], periods[lasts])
    if _hold_in_silence(phases[:, ::-1], values.T[:, ::-1], samples - 1 - times[firsts], periods[firsts]):
        phases -= 2 * np.pi * turns_between(phases[:, :1], 0)
    return phases.T


def _hold_in_silence(phases: np.ndarray, values: np.ndarray, ends: np.ndarray, periods: np.ndarray) -> bool:
    """Hold the phase of each node that falls silent, one cycle after its last rise. Return whether any did.

    An oscillation that merely misses the middle runs on. The arrays are node x time.
    """
    is_held = False
    for k in np.flatnonzero(ends + 2 * periods < phases.shape[1] - 1):
        last, _, held, stop = np.rint(ends[k] + periods[k] * np.arange(-1, 3)).astype(int)
        later = values[k, held : stop + 1]
        if np.ptp(later) - abs(later[-1] - later[0]) < _STILL_CYCLING * np.ptp(values[k, last:held]):
            phases[k, held:], is_held = phases[k, held], True
    return is_held
