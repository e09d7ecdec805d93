"""The phase of each node, and the measures that are built on it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._running.run import Run
from ._rings import ring_order
from ._signal import Signal, blocks, checked_run, chords, over_time, signal, signal_pair, wrapped

Source = str | tuple[str, str] | None

_FEWEST_SAMPLES_A_CYCLE = 5  # unrelated samples rise through a level once in 4


def _from_crossings(x: Signal) -> np.ndarray:
    """Return phases that gain 2 pi, evenly, from one rise through the middle of the range to the next."""
    samples, count = x.values.shape
    late = x.later_half().values
    low, high = late.min(axis=0), late.max(axis=0)
    level = (low + high) / 2
    above = x.values >= level
    node, before = np.divmod(np.flatnonzero((above[1:] > above[:-1]).T), max(samples - 1, 1))
    rises = np.bincount(node, minlength=count)
    if (still := (rises < 2) | x.is_rest((high - low) / 2, level)).any():
        raise InputError(
            f"{x.variable!r} has no phase at the nodes {_checks.listed(x.nodes[still])}, where it does not "
            "complete a cycle. Run for longer, leave them out with nodes=, or give a pair such as "
            f"variable=('x', 'y'). If it is itself a phase, declare @gd.model(angles=({x.variable!r},))."
        )
    if rises.mean() * _FEWEST_SAMPLES_A_CYCLE > samples:
        raise InputError(
            f"{x.variable!r} has under {_FEWEST_SAMPLES_A_CYCLE} samples a cycle, too few to follow its "
            "phase. Simulate with more samples=."
        )
    start, end = x.values[before, node], x.values[before + 1, node]
    times = before + (level[node] - start) / (end - start)  # in samples
    # Each cycle is a straight line over its samples; a node's first and last reach to the run's ends.
    first = np.cumsum(rises) - rises
    number = np.arange(len(node)) - first[node]
    cycles = np.flatnonzero(number < rises[node] - 1)
    lengths = np.diff(
        node[cycles] * samples + np.where(number[cycles], before[cycles] + 1, 0), append=count * samples
    )
    rates = 2 * np.pi / (times[cycles + 1] - times[cycles])
    offsets = 2 * np.pi * (number[cycles] - 0.25) - rates * times[cycles]  # a cosine rises at -pi/2
    phases = rates.repeat(lengths).reshape(count, samples)
    phases *= np.arange(samples)
    phases += offsets.repeat(lengths).reshape(count, samples)
    phases -= phases[:, :1] - wrapped(phases[:, :1])
    return phases.T


def _phases(run: Run, variable: Source, nodes: Any) -> tuple[Signal, bool]:
    """Return the phases, and whether each sample gives its own."""
    if isinstance(variable, tuple | list) and len(variable) == 2:
        x, y = signal_pair(run, variable[0], variable[1], nodes)
        return replace(x, values=np.arctan2(y.values, x.values)), True
    if variable is None:
        variable = next(iter(checked_run(run).network.node.angles), None)
    x = signal(run, variable, nodes)  # type: ignore[arg-type]
    return (x, True) if x.is_angle else (replace(x, values=_from_crossings(x)), False)


def phase(run: Run, variable: Source = None, nodes: Iterable[Any] | None = None) -> pd.DataFrame:
    """Return each node's phase in radians, unwrapped, as time x label.

    Parameters
    ----------
    run : Run
    variable : str or pair of str, optional
        By default the model's first angle, or else its first variable.

        - An angle is its own phase.
        - A pair such as ``("x", "y")`` gives the angle about the origin, ``arctan2(y, x)``.
        - Any other variable must oscillate. Its phase gains 2 pi, evenly, from one rise through the
          middle of its range to the next, and ``cos(w t)`` has the phase ``w t``.
    nodes : sequence of labels, optional
        Measure only these.

    Examples
    --------
    >>> run = gd.simulate(gd.models.stuart_landau(omega=2), t_end=20, x0=[1, 0])
    >>> gd.metrics.phase(run).iloc[-1].round(1).tolist()
    [40.0]
    """
    x, _ = _phases(run, variable, nodes)
    values = np.unwrap(x.values, axis=0) if isinstance(variable, tuple | list) else x.values.copy()
    return pd.DataFrame(values, pd.Index(run.t, name="t"), x.nodes, copy=False)


def order_parameter(run: Run, variable: Source = None, nodes: Iterable[Any] | None = None) -> pd.Series:
    """Return Kuramoto's r = abs(mean(exp(i phase))) at each sample. The arguments are those of `phase`.

    Examples
    --------
    >>> net = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.complete(3), gd.couplings.sine()))
    >>> gd.metrics.order_parameter(gd.simulate(net, t_end=10, x0=[0, 1, 3], samples=2)).round(2)
    t
    0.0     0.38
    10.0    1.00
    Name: order_parameter, dtype: float64
    """
    phases = _phases(run, variable, nodes)[0].values
    means = np.empty((2, len(phases)))
    for rows in blocks(phases):
        means[:, rows] = [np.einsum("ij->i", part) / phases.shape[1] for part in chords(phases[rows])]
    return over_time(run, np.minimum(np.hypot(1 - means[0], means[1]), 1), "order_parameter")


def winding_number(run: Run, variable: Source = None, nodes: Iterable[Any] | None = None) -> int:
    """Return how many turns the phase makes once around a ring of nodes, at the end of the run.

    Parameters
    ----------
    run, variable
        As for `phase`. Where the phase comes from a variable's cycles, the result is the commonest
        value over the later half of the samples.
    nodes : sequence of labels, optional
        The ring, in order. By default it follows a layer that is one cycle, from the first node
        towards its earlier neighbour, or else the order of ``network.nodes``.

    Returns
    -------
    int
        Positive if the phase increases along the ring. Neighbours are taken to differ by less than pi.

    Examples
    --------
    >>> ring = gd.Network(gd.models.kuramoto(), gd.Fixed(tp.ring(12), gd.couplings.sine()))
    >>> gd.metrics.winding_number(gd.simulate(ring, t_end=50, x0=np.arange(12.0)))
    2
    """
    x, is_instant = _phases(run, variable, ring_order(checked_run(run).network) if nodes is None else nodes)
    phases = x.values[-1:] if is_instant else x.later_half().values
    turns = np.rint(wrapped(np.roll(phases, -1, axis=1) - phases).sum(axis=1) / (2 * np.pi))
    values, counts = np.unique(turns, return_counts=True)
    return int(values[counts.argmax()])
