"""The phase of one oscillating variable, by the method that suits each node's waveform."""

from dataclasses import replace
from functools import partial

import numpy as np

from .. import _checks
from .._errors import InputError
from . import _cycles as c
from ._analytic import analytic_phases, is_all_or_none, main_frequency
from ._cycles import Range
from ._sampling import Count, check_sampling
from ._signal import Signal

_GRAZE = 0.05  # of the range: a cycle that passes the middle by less may count or not
_ASIDE = 0.15  # of the large swings: the share that may miss the middle
_STEADY, _FEWEST_STEADY = 1.5, 6  # so many cycles in a row, none this much longer, are one rhythm
_ABRUPT = 2.5  # times as long as the next cycle, which may then be a recrossing
_FAR = 0.25  # of the range
_OTHER_WAYS = "Run for longer, leave them out with nodes=, or give a pair such as variable=('x', 'y')."


class OffCentreError(InputError):
    """A variable swings about several levels, so it has no phase. Another variable may."""


def _no_phase(x: Signal, nodes: np.ndarray) -> str:
    return f"{x.variable!r} has no phase at the nodes {_checks.listed(x.nodes[nodes])}, where it"


def _is_spiky(values: np.ndarray, span: Range) -> np.ndarray:
    """Flag the nodes that spend most of their time near one end of their range."""
    return abs(np.median(values, axis=0) - span.middle) > _FAR * span.width


def _range(x: Signal) -> tuple[Range, np.ndarray]:
    """Return the later half's range, or the whole run's at the nodes, also listed, that spike only early."""
    late = Range.of(x.later_half().values)
    whole = Range.of(np.vstack([*late, *Range.of(x.values[: len(x.values) // 2 + 1])]))
    if len(early := np.flatnonzero(late.width < _FAR * whole.width)):
        values, span = x.values[:, early], whole.at(early)
        end = Range.of(values[7 * len(values) // 8 :])
        is_over = x.is_noisy | x.is_rest(end.width / 2, end.middle)  # or else smaller waves follow the spikes
        is_train = _is_spiky(values, span) & (c.clear_rises(values, span).per_node(len(early)) >= 2)
        early = early[is_over & is_train]
        late.low[early], late.high[early] = whole.at(early)
    return late, early


def _counter(is_noisy: bool, fine: np.ndarray, spans: list[Range]) -> tuple[np.ndarray, Count]:
    """Take for true only the cycles that pass the middle by more than is asked of fewer samples."""
    (x,), (span,), (wide, narrow) = fine, spans, (2 * c.BAND, c.BAND) if is_noisy else (_GRAZE, 0)
    cycles = c.clear_rises(x, span, wide).per_node(x.shape[1])
    return cycles, lambda kept: c.clear_rises(x[kept], span, narrow).per_node(x.shape[1])


def _check_sampling(x: Signal, span: Range, is_rest: np.ndarray) -> None:
    """Where spikes can fall between samples, others show as one sample alone on its side of the middle."""
    above = x.values >= span.middle
    crosses = above[1:] != above[:-1]
    crosses[:, is_rest] = False
    is_lone = crosses[1:] & crosses[:-1]
    if is_lone.any():
        is_lone &= abs(np.diff(x.values, 2, axis=0)) > 4 * (c.BAND if x.is_noisy else _GRAZE) * span.width
    cycles = np.count_nonzero(crosses) / 2 / len(x.nodes)
    check_sampling([x], [span], partial(_counter, x.is_noisy), is_lone, cycles)


def _check_cycles(x: Signal, still: np.ndarray) -> None:
    if len(still):
        raise InputError(
            f"{_no_phase(x, still)} does not complete a cycle. {_OTHER_WAYS} If it is itself a phase, "
            f"declare @gd.model(angles=({x.variable!r},))."
        )


def _check_one_level(x: Signal, span: Range, found: c.Rises) -> None:
    count, late = len(x.nodes), found.only(found.before >= len(x.values) // 2)
    nodes = np.flatnonzero(c.is_irregular(late, count, _STEADY) | (late.per_node(count) < _FEWEST_STEADY))
    if not len(nodes):
        return
    every, aside = c.swings(x.later_half().values[:, nodes], span.at(nodes))
    if len(astray := nodes[aside > np.maximum(_ASIDE * every, 1)]):
        raise OffCentreError(
            f"{_no_phase(x, astray)} swings about no one level, as on a double scroll. Choose a variable "
            "that does, or leave them out with nodes=. Without variable=, each of the model's is tried."
        )


def _recentred(x: Signal, span: Range, found: c.Rises) -> tuple[Range, c.Rises]:
    """Move the middle to where a growing or damped oscillation is smallest, which its range is not about."""
    shifts = np.zeros(len(x.nodes))
    for k, cycle in c.fading_ends(x.values, found):
        centre, own = Range.of(cycle), span.at(k)
        shift = centre.middle - own.middle
        if abs(shift) < c.BAND * own.width and not x.is_rest(centre.width, centre.middle):
            shifts[k] = shift
    if not shifts.any():
        return span, found
    moved = Range(span.low + shifts, span.high + shifts)
    more = c.rises(x.values, moved)
    return (moved, more) if more.per_node(len(x.nodes)).min() >= 2 else (span, found)


def _rough_phases(x: Signal, span: Range, is_rough: np.ndarray, early: np.ndarray) -> np.ndarray:
    """Return phases where some nodes cross the middle more often than they cycle."""
    late, phases = x.later_half().values, np.empty(x.values.shape)
    is_fading = is_rough & ~is_all_or_none(late)
    is_fading[early] = False
    if len(fading := np.flatnonzero(is_fading)):
        spike = span.width[~is_fading & _is_spiky(late, span)].max(initial=0)
        _check_cycles(x, fading[span.width[fading] < _FAR * spike])  # they only jitter where others spike
        frequency = main_frequency(late[:, fading])
        if len(aimless := fading[np.isnan(frequency)]):
            raise InputError(f"{_no_phase(x, aimless)} fluctuates with no clear rhythm. {_OTHER_WAYS}")
        phases[:, fading] = analytic_phases(x.values[:, fading], frequency)
    if len(rest := np.flatnonzero(~is_fading)):
        values, span = x.values[:, rest], span.at(rest)
        found = c.clear_rises(values, span, c.BAND * is_rough[rest])
        _check_cycles(x, rest[found.per_node(len(rest)) < 2])
        phases[:, rest] = c.even_phases(values, span, found)
    return phases


def waveform_phases(x: Signal) -> Signal:
    """Return the phases of a variable that is not an angle."""
    (span, early), count = _range(x), len(x.nodes)
    found, is_rough = c.rises(x.values, span), np.full(count, x.is_noisy)
    is_rest = x.is_rest(span.width / 2, span.middle)
    _check_sampling(x, span, is_rest)
    _check_cycles(x, np.flatnonzero((found.per_node(count) < 2) | is_rest))
    if not x.is_noisy:
        span, found = _recentred(x, span, found)
        _check_one_level(x, span, found)
        odd = np.flatnonzero(c.is_irregular(found, count, _ABRUPT))
        is_rough[odd] = c.recrosses(x.values[:, odd], span.at(odd))
    if is_rough.any():
        return replace(x, values=_rough_phases(x, span, is_rough, early))
    return replace(x, values=c.even_phases(x.values, span, found))
