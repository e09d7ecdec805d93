"""One variable of a run on some of its nodes, as metrics and plots take it."""

import reprlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._running.run import Run
from .._running.run_batch import RunBatch
from .._system.data import positions

_JITTER = 10  # tolerances: how far error control lets a resting solution wander
_SMALL_MOTION = 0.01  # of the range of starts


@dataclass(frozen=True)
class Signal:
    """The samples of one variable. `values` is time x node, and may be a view of the run's own.

    From `signals`, it and `starts` may have a first axis for the runs of a batch; `run` is then the first.
    """

    run: Run
    variable: str
    nodes: pd.Index
    values: np.ndarray
    starts: np.ndarray  # of all the nodes

    @property
    def is_angle(self) -> bool:
        """Whether the variable is a phase."""
        return self.variable in self.run.network.node.angles

    @property
    def is_noisy(self) -> bool:
        """Whether the run has noise, on this variable or another."""
        return bool(self.run.network.node.noises)

    @property
    def start_range(self) -> tuple[float, float]:
        """The range of the model's random starts, which suggests the variable's usual size."""
        network = self.run.network
        return network.node.start[network.variables.index(self.variable)]

    def later_half(self) -> "Signal":
        """Return the samples that a transient is least likely to touch."""
        return replace(self, values=self.values[len(self.values) // 2 :])

    def is_rest(self, motion: Any, level: Any) -> np.ndarray:
        """Return whether a motion of this size about `level` is only the integrator's error."""
        schedule = self.run._schedule
        atol = dict(schedule.atols).get(self.variable, schedule.atol)
        within_tolerance = np.asarray(motion <= _JITTER * (atol + schedule.rtol * abs(level)))
        if not within_tolerance.any():
            return within_tolerance
        # A large offset widens the tolerance, so the motion must also be small beside the starts.
        low, high = (f(self.starts, axis=-1, keepdims=self.starts.ndim > 1) for f in (np.nanmin, np.nanmax))
        reach = 0 if self.is_angle else np.maximum(high - level, level - low)
        return within_tolerance & (motion <= _SMALL_MOTION * np.maximum(reach, np.ptp(self.start_range)))


def checked_run(run: Any) -> Run:
    """Refuse anything but a Run."""
    if isinstance(run, RunBatch):
        raise InputError(
            "Only the metrics that give one number take a batch. Use this one without gd.batched."
        )
    if not isinstance(run, Run):
        raise InputError(f"run must be a Run, as gd.simulate returns, not a {type(run).__name__}.")
    return run


def node_positions(run: Run, nodes: Any) -> np.ndarray:
    """Return where the labels in `nodes` stand in the network."""
    if isinstance(nodes, str) or not isinstance(nodes, Iterable) or not (labels := list(nodes)):
        raise InputError(f"nodes must be a list of at least one node label, not {reprlib.repr(nodes)}.")
    index = pd.Index(labels, tupleize_cols=False)
    if index.dtype == bool:
        raise InputError("nodes takes labels, not a mask: use run.network.nodes[mask].")
    return positions("nodes", index, run.network.nodes)


def signal(run: Run, variable: str | None, nodes: Any = None) -> Signal:
    """Return a variable, by default the first, on those of the nodes that have it."""
    network = checked_run(run).network
    variable = network.variables[0] if variable is None else variable
    if any(variable == name for _, name in network._system.link_rows):
        raise InputError(
            f"{variable!r} is on links, not nodes. Work with the table run[{variable!r}] instead."
        )
    _checks.known(variable, network.variables, f"a variable of {network.node.name}")
    labels, values = network.nodes, run.states[:, :, network.variables.index(variable)]
    if nodes is not None:
        chosen = node_positions(run, nodes)
        labels, values = labels[chosen], np.ascontiguousarray(values[:, chosen])  # take would copy all first
    if (lacking := np.isnan(values[0])).any():
        if lacking.all():
            raise InputError(f"None of these nodes has the variable {variable!r}: choose other nodes.")
        labels, values = labels[~lacking], values.compress(~lacking, axis=1)
    return Signal(run, variable, labels, values, run._start[network.variables.index(variable)])


def signals(runs: Run | RunBatch, variable: str | None, nodes: Any) -> Signal:
    """Return the `signal` of a run, or those of a batch as one."""
    if not isinstance(runs, RunBatch):
        return signal(runs, variable, nodes)
    x = signal(runs[0], variable, nodes)
    labels, row = x.run.network.nodes, x.run.network.variables.index(x.variable)
    values = runs.states[..., row]
    values = values if x.nodes.equals(labels) else values.take(labels.get_indexer(x.nodes), axis=-1)
    return replace(x, values=values, starts=runs._starts[:, row])


def per_run(values: Any) -> Any:
    """Return a batch's results as they are, and a single run's as a float."""
    return values if np.ndim(values) else float(values)


def signal_pair(run: Run, first: str, second: str, nodes: Any = None) -> tuple[Signal, Signal]:
    """Return two variables on those of the nodes that have both."""
    x, y = signal(run, first, nodes), signal(run, second, nodes)
    if x.nodes.equals(y.nodes):
        return x, y
    y = signal(run, second, x.nodes)
    return signal(run, first, y.nodes), y


def over_time(run: Run, values: np.ndarray, name: str) -> pd.Series:
    """Return one value for each sample as a Series."""
    return pd.Series(values, pd.Index(run.t, name="t"), name=name, copy=False)
