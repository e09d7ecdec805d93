"""The phase of each node, and the measures that are built on it."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError
from .._running.run import Run
from .._running.run_batch import RunBatch
from ._arithmetic import blocks, gap_sums, turns_between
from ._orbits import orbit_phases
from ._rings import ring_order
from ._sampling import SamplingError
from ._signal import Signal, checked_run, over_time, signal, signal_pair
from ._waveforms import OffCentreError, waveform_phases

Source = str | tuple[str, str] | None


def _phases(run: Run, variable: Source, nodes: Any, unwrap: bool = False) -> tuple[Signal, bool]:
    """Return the phases, and whether each sample gives its own."""
    if isinstance(variable, tuple | list) and len(variable) == 2:
        return orbit_phases(*signal_pair(run, variable[0], variable[1], nodes), unwrap), True
    model = checked_run(run).network.node
    name = next(iter(model.angles), None) if variable is None else variable
    x = signal(run, name, nodes)  # type: ignore[arg-type]
    if x.is_angle:
        return x, True
    try:
        return waveform_phases(x), False
    except OffCentreError:
        for other in model.variables[1:] if variable is None else []:
            if (phases := _phases_if_any(run, other, x.nodes)) is not None:
                return phases, False
        raise


def _phases_if_any(run: Run, variable: str, nodes: pd.Index) -> Signal | None:
    """Return the phases of a variable, if it has one at each of these nodes."""
    try:
        x = signal(run, variable, nodes)
        return waveform_phases(x) if len(x.nodes) == len(nodes) else None
    except SamplingError:
        raise
    except InputError:
        return None


def phase(run: Run, variable: Source = None, nodes: Iterable[Any] | None = None) -> pd.DataFrame:
    """Return each node's phase in radians, unwrapped, as time x label.

    Parameters
    ----------
    run : Run
    variable : str or pair of str, optional
        By default the model's first angle, or else the first variable that swings about one level.

        - An angle is its own phase.
        - A pair such as ``("x", "y")`` gives the angle about the origin, ``arctan2(y, x)``.
        - Any other variable must oscillate. Its phase gains 2 pi, evenly, from one rise through the
          middle of its range to the next, and ``cos(w t)`` has the phase ``w t``. Noise that recrosses
          the middle adds no cycle, and where it also makes the amplitude come and go, the phase is
          that of the Hilbert transform.
    nodes : sequence of labels, optional
        Measure only these.

    Raises
    ------
    InputError
        If the variable has no phase, or cycles can pass unseen between the samples. The error then
        says how many samples it takes.

    Examples
    --------
    >>> run = gd.simulate(gd.models.stuart_landau(omega=2), t_end=20, x0=[1, 0])
    >>> gd.metrics.phase(run).iloc[-1].round(1).tolist()
    [40.0]
    """
    x = _phases(run, variable, nodes, unwrap=True)[0]
    values = x.values.copy() if np.may_share_memory(x.values, run._samples) else x.values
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


def winding_number(run: Run | RunBatch, variable: Source = None, nodes: Iterable[Any] | None = None) -> Any:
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
    if isinstance(run, RunBatch):
        nodes = list(nodes) if isinstance(nodes, Iterator) else nodes
        return np.array([winding_number(each, variable, nodes) for each in run])
    x, is_instant = _phases(run, variable, ring_order(checked_run(run).network) if nodes is None else nodes)
    phases = x.values[-1:] if is_instant else x.later_half().values
    # The differences around a ring sum to 0, so the wrapped ones sum to the turns that wrapping takes off.
    turns, here, onward = turns_between(phases[:, -1], phases[:, 0]), phases[:, :-1], phases[:, 1:]
    for block in blocks(here):
        turns[block[0]] += np.einsum("ij->i", turns_between(here[block], onward[block]))
    values, counts = np.unique(turns, return_counts=True)
    return int(values[counts.argmax()])
