"""How far a run is from zero, from a state or from another run."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._running.run import Run
from .._running.run_batch import RunBatch
from .._system.data import check_order_is_plain, frozen, per_node
from ._arithmetic import blocks, gap_sums, wrapped
from ._signal import Signal, checked_run, over_time, signal, signals


def amplitude(run: Run | RunBatch, variable: str | None = None, *, nodes: Iterable[Any] | None = None) -> Any:
    """Return the largest absolute value over all nodes and samples. For an angle it is at most pi.

    It tells attractors apart where `rms_distance`, whose arguments it shares, cannot.

    Examples
    --------
    >>> gd.metrics.amplitude(gd.simulate(gd.models.cnn_cell(), t_end=1, x0=[-2]), "x")
    2.0
    """
    if isinstance(run, RunBatch):
        x = signals(run, variable, nodes)
        return np.abs(wrapped(x.values) if x.is_angle else x.values).max(axis=(1, 2))
    x = signal(run, variable, nodes)
    parts = (wrapped(x.values[block]) if x.is_angle else x.values[block] for block in blocks(x.values))
    return max(float(np.abs(part).max()) for part in parts)


def _by_variable(run: Run, state: Any) -> dict[str, Any]:
    """Return a state, in any of the forms of ``x0``, as a mapping from variable to per-node data."""
    network = run.network
    if hasattr(state, "items") and (
        not isinstance(state, pd.Series) or state.index.isin(network.variables).all()
    ):
        given = {name: data.dropna() if isinstance(data, pd.Series) else data for name, data in state.items()}
        for name in given:
            _checks.known(name, network.variables, f"a variable of {network.node.name} (a key of other)")
        if not given:
            raise InputError("other is empty: give a Run, or values for at least one variable.")
        return given
    if isinstance(state, pd.Series):
        if len(network.variables) > 1:
            raise InputError(
                f"other is a Series by label: name its variable, as in {{{network.variables[0]!r}: other}}."
            )
        return {network.variables[0]: state}
    array = _checks.finite_array("other", state)
    shape = len(network.nodes), len(network.variables)
    if array.shape in [(), shape[1:]]:
        return dict(zip(network.variables, np.broadcast_to(array, shape[1:]), strict=True))
    if array.shape != shape and (array.shape, 1) != (shape[:1], shape[1]):
        raise InputError(
            f"other has shape {array.shape}. Give a Run, a node x variable array of shape {shape}, "
            "or one value for each variable."
        )
    check_order_is_plain("other", network.nodes, "a DataFrame by label")
    return dict(zip(network.variables, array.reshape(shape).T, strict=True))


def _check_comparable(run: Run, other: Run) -> None:
    times, others = run.t, other.t
    if len(times) != len(others) or np.abs(times - others).max() > 1e-12 * times[-1]:
        raise InputError(
            "other is sampled at other times than run. Give both the same t_end, transient and samples, "
            "or compare with other.final."
        )


def deviation(
    run: Run, other: Any, variable: str | None = None, *, nodes: Iterable[Any] | None = None
) -> pd.Series:
    """Return, at each sample, the root mean square of run - other over nodes and variables.

    Parameters
    ----------
    run : Run
    other : Run or state
        A run with the same sample times, matched by label; a lone node's run stands for every node.
        Or a state: a node x variable array or DataFrame, a mapping from variable to a scalar or
        per-node data, one value for each variable, or one number.
    variable : str, optional
        Compare only this one, as when units differ. By default, all that `other` gives.
    nodes : sequence of labels, optional
        Compare only these.

    Examples
    --------
    >>> run = gd.simulate(gd.models.kuramoto(omega=2), t_end=np.pi, x0=[0], samples=3)
    >>> gd.metrics.deviation(run, {"theta": 0}).round(6).tolist()
    [0.0, 2.0, 0.0]
    """
    checked_run(run)
    if isinstance(other, Run):
        _check_comparable(run, other)
    given = dict.fromkeys(other.network.variables) if isinstance(other, Run) else _by_variable(run, other)
    squares, count = np.zeros(len(run.states)), 0
    for name in given if variable is None else [variable]:
        x = signal(run, name, nodes)
        _checks.known(name, given, "a variable of other")
        squares += gap_sums(x.values, _reference(x, other, given[name]), x.is_angle).squares
        count += len(x.nodes)
    return over_time(run, np.sqrt(squares / count), "deviation")


def _reference(x: Signal, other: Any, data: Any) -> np.ndarray:
    """Return the other run's samples, or else the per-node `data`, on the signal's nodes."""
    if isinstance(other, Run):
        y = signal(other, x.variable)
        labels, values = y.nodes, y.values
        if len(other.network.nodes) == 1:
            return values
    else:
        labels, name = x.run.network.nodes, f"other[{x.variable!r}]"
        values = np.broadcast_to(per_node(name, frozen(name, data), labels, partial=True), (1, len(labels)))
    if not labels.equals(x.nodes):
        found = labels.get_indexer(x.nodes)
        values = np.where(found < 0, np.nan, values.take(found, axis=1))
    if (lacking := np.isnan(values[0])).any():
        raise InputError(
            f"other has no {x.variable!r} for the nodes {_checks.listed(x.nodes[lacking])}. "
            "Use the same labels in both, or choose some with nodes=."
        )
    return values
