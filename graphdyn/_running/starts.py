"""The option `x0`, as the arrays that a run starts from."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._system.data import check_none_missing, check_order_is_plain, frozen, per_arc, per_node
from .network import Network, state_table
from .run import Run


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
            if variable not in variables and (variable is ... or variable in nodes):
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


def check_covers_nodes(x0: Any, start: np.ndarray, network: Network) -> None:
    """Refuse an `x0` that gives a variable for some nodes only. The others would start at random."""
    if x0 is None or not (gaps := np.isnan(start)).any():
        return
    absent = network._system.absent
    is_given = ~(gaps if absent is None else gaps | absent).all(axis=1)
    is_given |= [isinstance(x0, Mapping) and name in x0 for name in network.variables]  # even if empty
    for k in np.flatnonzero(is_given & gaps.any(axis=1)):
        check_none_missing(f"x0[{network.variables[k]!r}]", network.nodes[gaps[k]])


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
    of_nodes = {key: value for key, value in given.items() if key not in names} if given else x0
    return of_nodes, np.concatenate(parts)
