"""Time scales that the fastest rate does not show: a slow forcing, and a variable that creeps."""

import numpy as np

from .._errors import GraphdynError, InputError
from .._running.network import Network
from ._pilot import bounded_states
from ._quiet import no_advice_on_methods

_LOOKS = 256
_STRETCH = (0.1, 0.3)  # of a run; if this much of it is typical, the whole holds several periods
_FAR = 1e4  # times the longest run: the span that stands for all time
_FIRST_LOOK, _LONGEST_LOOK = 3e3, 3e5  # in units of the fastest time scale
_CLOCK = 100  # times its box of starts: a variable that goes so far is counting time or turns


@no_advice_on_methods()
def creeping_time(node: Network, start: np.ndarray, rate: float) -> float:
    """Return a time within which a lone node's slowest variable turns or slows down; 0 if none is slow."""
    box = np.maximum(np.ptp(node.node.start, axis=1), np.abs(start[:, 0]))
    length = first = _FIRST_LOOK / rate
    while length * rate < _LONGEST_LOOK:
        try:
            states = np.array([*bounded_states(node, length, 33, start.T, 0)])[8:, :, 0]
        except GraphdynError:  # the run proper reports an escape, unless the coupling prevents it
            return 0.0
        steps, way = np.diff(states, axis=0), np.abs(states[-1] - states[0])
        creeps = (steps > 0).all(axis=0) | (steps < 0).all(axis=0)
        creeps &= np.abs(steps[-8:].sum(axis=0)) > np.abs(steps[:8].sum(axis=0)) / 2
        creeps &= (way > 1e-6 * np.abs(states[-1])) & (way < _CLOCK * box)
        if not (creeps := creeps & ~np.isin(node.variables, node.node.angles)).any():
            return 0.0 if length == first else length
        length *= 3
    raise InputError(
        f"{node.variables[creeps.argmax()]} of {node.node.name} is still creeping one way at t = "
        f"{length / 3:.3g}, though other changes take only {1 / rate:.1g}. Give t_end: several times as long "
        "as the slowest change takes."
    )


def forcing_time(tangent: Network, start: np.ndarray, least: float, most: float) -> float:
    """Return a horizon within which the slopes at `start` vary as they do over all time, or refuse."""
    rng = np.random.default_rng(0)
    shares, mixture = rng.random(_LOOKS), rng.standard_normal(len(start))

    def slopes(first: float, last: float) -> np.ndarray:
        times = first + (last - first) * shares
        return np.sort([tangent._evaluator(t, start.T) @ mixture for t in times], axis=0)

    with np.errstate(all="ignore"):
        always, t_end = slopes(most, _FAR * most), least
        allowed = 0.3 * always.std(axis=0) + 0.01 * np.abs(always).mean(axis=0)
        while t_end <= most:
            if (np.abs(slopes(*np.multiply(_STRETCH, t_end)) - always).mean(axis=0) <= allowed).all():
                return t_end
            t_end *= 3
    raise InputError(
        f"{tangent.node.name} or its coupling depends on t, and changes too slowly or for too long to "
        f"average out by t = {most:.3g}. Give t_end: the time over which to measure."
    )
