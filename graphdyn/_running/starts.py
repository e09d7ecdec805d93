"""The options `x0` and `history`, as the arrays that a run starts from."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._engine.history import Past
from .._engine.kernels.history import POWERS
from .._errors import InputError
from .._system.data import check_order_is_plain, frozen, per_arc, per_node
from .network import Network, state_table
from .run import Run

_HISTORY_PIECES = 128
_REACH = 1.002  # the past is kept a little longer than the longest delay, to be clear of rounding


def start_table(x0: Any, network: Network, name: str = "x0") -> np.ndarray:
    """Return `x0` as variable x node, with NaN for what it leaves out."""
    variables, nodes = network.variables, network._system.nodes
    if isinstance(x0, Run):
        if set(x0.network.variables) != set(variables) or len(x0.network.nodes) != len(nodes):
            raise InputError(
                f"{name} is a run of other nodes or variables. To use a part of it, pass run.final."
            )
        x0 = x0.final
    if isinstance(x0, pd.Series):
        by_variable = len(variables) > 1 or (len(nodes) == 1 and variables[0] in x0.index)
        x0 = x0.to_dict() if by_variable else {variables[0]: x0}
    if x0 is None or isinstance(x0, Mapping):
        table = np.full((len(variables), len(nodes)), np.nan)
        for variable, value in (x0 or {}).items():
            if variable not in variables and variable in nodes:
                raise InputError(
                    f"{name} goes by variable first, as in {{{variables[0]!r}: {{{variable!r}: ...}}}}."
                )
            _checks.known(variable, variables, f"a variable of {network.node.name} (a key of {name})")
            item = f"{name}[{variable!r}]"
            table[variables.index(variable)] = per_node(item, frozen(item, value), nodes, partial=True)
        return table if (absent := network._system.absent) is None else np.where(absent, 0, table)
    if not isinstance(x0, pd.DataFrame):
        check_order_is_plain(name, nodes, "a DataFrame, or a mapping such as {variable: {label: value}}")
    return state_table(name, x0, network)


def split_start(x0: Any, network: Network) -> tuple[Any, np.ndarray]:
    """Return what `x0` says of the nodes, and the start of every link variable."""
    system, parts = network._system, []
    given = x0 if isinstance(x0, Mapping) else {}
    for (position, name), rows in system.link_rows.items():
        layer = system.layers[position]
        value = given.get(name, layer.coupling.start[layer.coupling.variables.index(name)])
        if isinstance(x0, Run) and (position, name) in x0.network._system.link_rows:
            value = x0.links(position, name).iloc[-1]
        item = f"x0[{name!r}]"
        parts.append(
            np.broadcast_to(
                per_arc(item, frozen(item, value), layer.graph, system.nodes), rows.stop - rows.start
            )
        )
    names = {name for _, name in system.link_rows}
    return {key: value for key, value in given.items() if key not in names} if given else x0, np.concatenate(
        parts
    )


def constant_past(state: np.ndarray, end: float, length: float) -> Past:
    """Return the past of a state, variable x node, that has not moved."""
    polynomials = np.zeros((1, len(state), POWERS, state.shape[1]))
    polynomials[0, :, 0] = state
    return np.array([end - length, end]), polynomials


def longest_delay(network: Network) -> float:
    """Return how far into the past a network reaches."""
    return _REACH * max(float(np.max(delay)) for delay in network._system.delays.values())


def past_of(x0: Any, history: Any, network: Network) -> Past | None:
    """Return the past of a run with delays, or None if it is the start held constant."""
    length = longest_delay(network)
    if isinstance(x0, Run):
        return _remembered(x0, network, length) if x0.network._system.delays else None
    if history is None:
        return None

    def at(t: float) -> np.ndarray:
        state = start_table(history(t) if callable(history) else history, network, "history")
        if np.isnan(state).any():
            raise InputError("history must give every variable of every node.")
        return state

    if not callable(history):
        return constant_past(at(0), 0, length)
    ends, fractions = (
        np.linspace(-length / _REACH, 0, _HISTORY_PIECES + 1),
        (1 - np.cos(np.linspace(0, np.pi, POWERS))) / 2,
    )
    values = np.array(
        [[at(t) for t in begin + fractions * (end - begin)] for begin, end in itertools.pairwise(ends)]
    )
    return ends, np.einsum("pf,kfvn->kvpn", np.linalg.inv(np.vander(fractions, increasing=True)), values)


def _remembered(run: Run, network: Network, length: float) -> Past:
    """Return a run's past up to its last sample, which may lie inside a step."""
    assert run._past is not None
    (ends, polynomials), t = run._past, run.t[-1]
    rows = [row for layer in network._problem.plan.layers for _, row in layer.past]
    same_layout = run.network.variables == network.variables and run.network.nodes.equals(network.nodes)
    if not same_layout or ends[0] > t - length / _REACH * (1 - 1e-12) or np.isnan(polynomials[:, rows]).any():
        raise InputError(
            "x0 is a run that does not remember enough of its past for these delays, as after stop= or with "
            "shorter ones. End it with an Event, or start afresh with x0=run.final and history=."
        )
    pieces = min(np.searchsorted(ends, t), len(polynomials))
    share = (t - ends[pieces - 1]) / (ends[pieces] - ends[pieces - 1])
    polynomials = polynomials[:pieces].copy()
    polynomials[-1] *= (share ** np.arange(POWERS))[:, None]
    return np.append(ends[:pieces], t), polynomials
