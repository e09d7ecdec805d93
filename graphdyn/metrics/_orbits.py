"""The phase of a pair of variables: the angle of their orbit about the origin."""

from dataclasses import replace
from functools import partial

import numpy as np

from .. import _checks
from .._errors import InputError
from .._running.network import from_system
from . import _cycles as c
from ._arithmetic import turns_between, unwrapped, wrapped
from ._cycles import Range
from ._sampling import Count, check_sampling
from ._signal import Signal

_FEWEST_CYCLES = 3  # from which to judge an orbit
_CHANCE = 3  # standard deviations of the turns that noise adds and takes
_SMOOTH = 0.4  # of the range, from one sample to the next


def _followed(x: np.ndarray, y: np.ndarray, is_noisy: bool) -> np.ndarray:
    """Return the unwrapped angles.

    Noise carries an orbit past the origin on either side. Each step is then taken as the nearest to the
    usual one: the nearest to 0 would lose turns.
    """
    if not is_noisy:
        return unwrapped(np.arctan2(y, x))
    z = x + 1j * y
    drift = np.angle((z[1:] * z[:-1].conj()).sum(axis=0)) * np.arange(len(z))[:, None]
    return unwrapped(np.angle(z) - drift) + drift


def _counter(is_noisy: bool, fine: np.ndarray, spans: list[Range]) -> tuple[np.ndarray, Count]:
    """Count the turns, less those that fewer samples get wrong beyond chance."""
    angles = _followed(fine[0], fine[1], is_noisy)
    cycles = abs(angles[-1] - angles[0]) / (2 * np.pi)

    def count(kept: np.ndarray) -> np.ndarray:
        seen = _followed(fine[0, kept], fine[1, kept], is_noisy)
        slips = np.diff(turns_between(seen, angles[kept]), axis=0)
        chance = _CHANCE * is_noisy * np.sqrt(abs(slips).sum(axis=0))
        return cycles - np.maximum(abs(slips.sum(axis=0)) - chance, 0)

    return cycles, count


def _is_symmetric(x: Signal, y: Signal) -> bool:
    """Return whether turning the pair about the origin turns a lone node's slopes with it."""
    run, network, system = x.run, x.run.network, x.run.network._system
    equations = replace(system.equations, links=())
    values = {name: system.values[name] for name in equations.parameters}
    slopes = from_system(
        replace(system, layers=(), members=(), equations=equations, values=values)
    )._evaluator
    rows, turn = [network.variables.index(z.variable) for z in (x, y)], np.array([[0.6, -0.8], [0.8, 0.6]])
    state = np.nan_to_num(run._samples[-1])
    turned = state.copy()
    turned[rows] = turn @ state[rows]
    nodes = network.nodes.get_indexer(x.nodes)
    before, after = (slopes(run.t[-1], each)[rows][:, nodes] for each in (state, turned))
    return bool(abs(turn @ before - after).max() <= 1e-6 * abs(before).max() + 1e-12)


def _check_circles_origin(x: Signal, y: Signal, angles: np.ndarray, is_followed: bool) -> None:
    """Refuse an orbit that goes round some other point, unless the equations single the origin out."""
    angles, is_rising = angles[len(angles) // 2 :], np.diff(y.later_half().values, axis=0) > 0
    steps, peaks = np.diff(angles, axis=0), (is_rising[:-1] > is_rising[1:]).sum(axis=0)
    turns = abs((steps < -np.pi).sum(axis=0) - (steps > np.pi).sum(axis=0))
    if ((peaks < _FEWEST_CYCLES) | (turns >= peaks / 2)).all():  # there are no more cycles than peaks
        return
    cycles, is_smooth, is_narrow = np.inf, True, np.ptp(unwrapped(angles), axis=0) < np.pi
    for z in x.later_half(), y.later_half():
        span = Range.of(z.values)
        counts = np.maximum(c.clear_rises(z.values, span).per_node(len(z.nodes)), c.swings(z.values, span)[0])
        cycles = np.minimum(cycles, counts * ~z.is_rest(span.width / 2, span.middle))
        is_smooth &= abs(np.diff(z.values, axis=0)).max(axis=0) <= _SMOOTH * span.width
    misses = (cycles >= _FEWEST_CYCLES) & (turns < cycles / 2) & (is_followed | is_smooth | is_narrow)
    if misses.any() and not _is_symmetric(x, y):
        raise InputError(
            f"The orbit of {x.variable!r} and {y.variable!r} does not circle the origin at the nodes "
            f"{_checks.listed(x.nodes[misses])}, so its angle is no phase. Give one variable, such as "
            f"variable={x.variable!r}, or leave it out."
        )


def _check_alive(x: Signal, y: Signal) -> None:
    """Refuse an orbit that has shrunk into the error that the step control allows."""
    is_dead = x.is_rest(np.hypot(x.values[-1], y.values[-1]), 0)
    if is_dead.any() and not x.run.options["dt"]:
        starts = x.run.x0.loc[x.nodes, [x.variable, y.variable]].to_numpy()
        if (is_dead := is_dead & ~x.is_rest(np.hypot(*starts.T), 0)).any():  # the others are yet to wake
            raise InputError(
                f"The orbit of {x.variable!r} and {y.variable!r} has died away at the nodes "
                f"{_checks.listed(x.nodes[is_dead])}, so its angle is only the integrator's error. End the "
                "run earlier, leave them out with nodes=, or give a fixed dt=."
            )


def orbit_phases(x: Signal, y: Signal, unwrap: bool) -> Signal:
    """Return the angles. To `unwrap` them, the samples must show every turn."""
    _check_alive(x, y)
    angles = np.arctan2(y.values, x.values)
    if unwrap:
        spans = [Range.of(z.later_half().values) for z in (x, y)]
        counter = partial(_counter, x.is_noisy)
        check_sampling([x, y], spans, counter, abs(wrapped(np.diff(angles, axis=0))) > np.pi / 2)
    if len(angles) > 4 * _FEWEST_CYCLES:
        _check_circles_origin(x, y, angles, is_followed=unwrap)
    return replace(x, values=_followed(x.values, y.values, x.is_noisy) if unwrap else angles)
