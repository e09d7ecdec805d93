"""A model and its layers put together: the equations, the nodes, and every value in the nodes' order."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sympy import Symbol

from .. import _checks
from .._errors import InputError
from .data import per_arc, per_node, positions
from .equations import Equations, trace
from .functions import degree
from .layers import Blinking, Fixed
from .parts import Model


class Tangents(NamedTuple):
    """Marks a system whose state is several copies of (base variables, a perturbation, its log growth).

    The equations describe one copy. The engine keeps the perturbations orthonormal.
    """

    copies: int
    base: int  # the number of base variables
    transverse: bool  # whether a shift of all nodes alike counts as no perturbation


@dataclass(frozen=True, eq=False)
class System:
    """All that the engine needs to know about a network."""

    model: Model
    layers: tuple[Fixed | Blinking, ...]
    nodes: pd.Index
    equations: Equations
    values: dict[Symbol, Any]  # each parameter: a float, or an array by node or by arc
    members: tuple[np.ndarray | None, ...]  # where each layer's nodes stand; None if they are `nodes`
    tangents: Tangents | None = None

    @cached_property
    def blinking(self) -> dict[int, Blinking]:
        """The layers that switch, by position."""
        return {k: layer for k, layer in enumerate(self.layers) if isinstance(layer, Blinking)}

    def name_of(self, parameter: Symbol) -> str:
        """Return the user's name for a parameter."""
        names = [
            name for part in (self.model, *(x.coupling for x in self.layers)) for name in part.parameters
        ]
        return dict(zip(self.values, names, strict=False)).get(parameter, parameter.name)


def assemble(model: Model, layers: Sequence[Fixed | Blinking], nodes: Iterable[Any] | None) -> System:
    """Trace the functions, match the layers by label and put the data in order."""
    if not isinstance(model, Model):
        raise InputError(f"node must be a model, not {model!r}: decorate your function with @gd.model.")
    for layer in layers:
        if not isinstance(layer, Fixed | Blinking):
            raise InputError(
                f"A layer must be gd.Fixed(graph, coupling) or gd.Blinking(...), not {layer!r}. "
                "Pass several layers as separate arguments."
            )
    own_nodes = [layer.graph.nodes for layer in layers]
    labels = _holding_all(own_nodes) if nodes is None else _given_nodes(nodes)
    members = tuple(
        None if own is labels or own.equals(labels) else positions(f"Layer {k}", own, labels)
        for k, own in enumerate(own_nodes)
    )
    equations = trace(model, [layer.coupling for layer in layers])
    return System(model, tuple(layers), labels, equations, _values(model, layers, equations, labels), members)


def _values(
    model: Model, layers: Sequence[Fixed | Blinking], equations: Equations, nodes: pd.Index
) -> dict[Symbol, Any]:
    values = {
        symbol: per_node(name, value, nodes)
        for symbol, (name, value) in zip(equations.parameters, model.parameters.items(), strict=True)
    }
    for layer, link in zip(layers, equations.links, strict=True):
        for symbol, (name, value) in zip(link.parameters, layer.coupling.parameters.items(), strict=True):
            values[symbol] = per_arc(name, value, layer.graph, nodes)
    return values


def _given_nodes(nodes: Iterable[Any]) -> pd.Index:
    if isinstance(nodes, str) or not isinstance(nodes, Iterable):
        raise InputError(f"nodes must list the labels, as in nodes=range(5), not {nodes!r}.")
    listing = nodes if isinstance(nodes, pd.Index | range | np.ndarray) else list(nodes)
    labels = pd.Index(listing, tupleize_cols=False, copy=True).to_flat_index()
    if labels.empty or labels.has_duplicates:
        raise InputError(f"nodes must hold at least one label, each once, not [{_checks.listed(labels)}].")
    return labels


def _holding_all(candidates: Sequence[pd.Index]) -> pd.Index:
    if len(candidates) <= 1:
        return candidates[0] if candidates else pd.RangeIndex(1)
    for nodes in candidates:
        if all(other.equals(nodes) or (nodes.get_indexer(other) >= 0).all() for other in candidates):
            return nodes
    shown = "; ".join(f"layer {k} has {_checks.listed(nodes)}" for k, nodes in enumerate(candidates))
    raise InputError(
        f"No layer holds the nodes of all the others ({shown}). Their labels probably do not match, "
        "such as 0-based against 1-based. Relabel them, or list every node in nodes=."
    )


def _check_can_be_averaged(system: System) -> None:
    """Refuse a system whose limit under fast switching is not the one with mean weights."""
    equations = system.equations
    fed = {name for k in system.blinking for name, _ in equations.links[k].inputs}
    fed &= set(equations.parameters)
    if any(degree(slope, fed) > 1 for slope in equations.slopes):
        names = _checks.listed(sorted(map(system.name_of, fed)))
        raise InputError(
            f"This network has no averaged form: blinking edges feed {names}, and {system.model.name} is "
            "not affine in that input, so the mean of the response is not the response to the mean. "
            "Simulate it with a small tau, or move the nonlinearity into the coupling."
        )


def averaged(system: System) -> System:
    """Return the system with each layer at its mean weight, on the equations that were already traced."""
    _check_can_be_averaged(system)
    layers = tuple(layer.averaged() for layer in system.layers)
    return replace(
        system, layers=layers, values=_values(system.model, layers, system.equations, system.nodes)
    )
