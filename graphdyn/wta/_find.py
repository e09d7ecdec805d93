"""Letting the network find the largest of some numbers."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .._running.run import Run
from .._running.simulate import simulate
from ._cells import cells_of
from ._network import network

# The leaders' gap grows at least as exp(t / 2), the rate for two cells that start near 1, so even the
# least that a float holds is open by t = 80.
_HORIZON = 100
_MOST_SAMPLES_PER_UNIT_TIME = 100
_MOST_NUMBERS = 2**25


@dataclass(frozen=True)
class Found:
    """The outcome of `find`.

    Attributes
    ----------
    winner : tuple, label or None
        The cell that won: a zero-based index tuple, or its label if a graph or labelled values were
        given. None if the network never settled, as happens without shortcuts or under slow switching.
    correct : bool
        Whether that cell holds the largest value. Only a network that is not all-to-all can be wrong.
    run : Run
        The trajectory, up to the sample at which the outcome was settled.
    """

    winner: Any
    correct: bool
    run: Run


def _settled(x: np.ndarray, window: int) -> np.ndarray:
    """Flag the samples with one positive cell, where over the last `window` it averages 1 and the rest -1."""
    flags = np.count_nonzero(x > 0, axis=1) == 1
    flags[: window - 1] = False
    for k in np.flatnonzero(flags):
        mean, leader = x[k + 1 - window : k + 1].mean(axis=0), x[k].argmax()
        if mean[leader] >= 1 and np.count_nonzero(mean > -1) == 1:
            return np.arange(len(x)) >= k
    return np.zeros(len(x), bool)


def find(
    values: Any,
    tau: float | None = None,
    p: float = 0.1,
    centred: bool = False,
    directed: bool = False,
    *,
    graph: Any = None,
    seed: int | np.random.Generator | None = None,
) -> Found:
    """Load numbers into a winner-take-all network, run it until it settles, and read off the winner.

    The outcome is settled when one cell is above 1 and all others are below -1. A blinking network
    never rests, so there this must hold for the mean over one unit of time.

    Parameters
    ----------
    values : array_like, Series or mapping
        Finite numbers in one or two dimensions. If all are inside [-1, 1] they are used as they are;
        otherwise their range is mapped linearly onto it.
    tau, p, centred, directed
        As for `network`. The default is the all-to-all network, which is always right.
    graph : graph-like, optional
        The local links, in place of a lattice of the values' shape.
    seed : int or Generator, optional
        It decides the switching.

    Returns
    -------
    Found

    Raises
    ------
    TieError
        If the largest value is shared, or leads by so little that rounding closes the gap.

    Examples
    --------
    >>> gd.wta.find([[0.3, 0.7], [0.7 + 1e-12, -0.2]]).winner
    (1, 0)
    >>> gd.wta.find({"ash": 12, "elm": 31, "oak": 25}, tau=1e-3, seed=1).winner
    'elm'
    """
    cells = cells_of(values, graph)
    net = network(cells.graph, tau, p, centred, directed)
    rate = min(max(_MOST_NUMBERS // (_HORIZON * len(cells.states)), 1), _MOST_SAMPLES_PER_UNIT_TIME)
    window = 1 if tau is None else rate
    run = simulate(
        net,
        _HORIZON,
        samples=_HORIZON * rate + 1,
        x0=cells.x0,
        dt=cells.dt,
        seed=seed,
        stop=lambda run: _settled(run.states[:, :, 0], window),
    )
    position = int(run.states[-1].argmax()) if run.status == "stopped" else None
    if tau is None and p > 0 and position != cells.largest:
        # The all-to-all network keeps the order of its cells, so only rounding can have done this.
        runner_up = np.partition(cells.states, -2)[-2]
        raise cells.tie(np.flatnonzero(cells.states >= runner_up), exact=False)
    return Found(None if position is None else cells.name(position), position == cells.largest, run)
