"""The phase of each node, and the measures that are built on it."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._running.run import Run
from ._arithmetic import blocks, gap_sums, wrapped
from ._rings import ring_order
from ._signal import Signal, checked_run, over_time, signal, signal_pair

Source = str | tuple[str, str] | None

_FEWEST_SAMPLES_A_CYCLE = 5  # unrelated samples rise through a level once in 4
_PHASES_AT_ONCE = 2**15


def _rises(x: Signal) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return, node by node, each rise through the middle of the range: its node, last sample and time."""
    samples, count = x.values.shape
    late = x.later_half().values
    low, high = late.min(axis=0), late.max(axis=0)
    level = (low + high) / 2
    above = x.values >= level
    before, node = np.divmod(np.flatnonzero(above[1:] > above[:-1]), count)
    node, before = np.divmod(np.sort(node * samples + before), samples)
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
    return node, before, before + (level[node] - start) / (end - start)  # in samples


def _from_crossings(x: Signal) -> np.ndarray:
    """Return phases that gain 2 pi, evenly, from one rise to the next."""
    (samples, count), (node, before, times) = x.values.shape, _rises(x)
    # Each cycle is a straight line over its samples; a node's first and last reach to the run's ends.
    cycles = np.flatnonzero(node[1:] == node[:-1])
    rates = 2 * np.pi / (times[cycles + 1] - times[cycles])
    node, before, times = node[cycles], before[cycles], times[cycles]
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


def _turns(angles: np.ndarray, neighbours: np.ndarray) -> np.ndarray:
    """Return the whole turns in each difference."""
    return np.rint((angles - neighbours) / (2 * np.pi))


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
    x, is_instant = _phases(run, variable, nodes)
    values = x.values
    if isinstance(variable, tuple | list):
        values[1:] -= 2 * np.pi * _turns(values[1:], values[:-1]).cumsum(axis=0)
    elif is_instant:
        values = values.copy()  # they are the run's own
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
    means = gap_sums(phases, 0, is_angle=True).parts / phases.shape[1]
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
    # The differences around a ring sum to 0, so the wrapped ones sum to the turns that wrapping takes off.
    turns, here, onward = _turns(phases[:, -1], phases[:, 0]), phases[:, :-1], phases[:, 1:]
    for block in blocks(here):
        turns[block[0]] += np.einsum("ij->i", _turns(here[block], onward[block]))
    values, counts = np.unique(turns, return_counts=True)
    return int(values[counts.argmax()])
