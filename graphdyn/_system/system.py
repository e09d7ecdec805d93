"""A model and its layers put together: the equations, the nodes, and every value in the nodes' order."""

from collections.abc import Iterable, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sympy import Symbol

from .. import _checks
from .._errors import InputError
from .data import arcs, per_arc, per_node, positions
from .equations import Equations, at_source, trace
from .functions import Expr, degree
from .layers import Fixed, Layer
from .mixing import KIND, mix
from .parts import ORIENTATION, Model


class Tangents(NamedTuple):
    """Marks a system whose state is several copies of (base variables, a perturbation, its log growth).

    The equations describe one copy. The engine keeps the perturbations orthonormal.
    """

    copies: int
    base: int  # the number of base variables
    transverse: bool  # whether a shift of all nodes alike counts as no perturbation


class Watch(NamedTuple):
    """An event, traced."""

    name: Any
    expression: Expr
    direction: int
    stops: bool
    nodes: bytes  # a flag for each node


@dataclass(frozen=True, eq=False)
class System:
    """All that the engine needs to know about a network."""

    model: Model
    layers: tuple[Layer, ...]
    nodes: pd.Index
    equations: Equations
    values: dict[Symbol, Any]  # each parameter: a float, or an array by node or by arc
    members: tuple[np.ndarray | None, ...]  # where each layer's nodes stand; None if they are `nodes`
    tangents: Tangents | None = None
    watches: tuple[Watch, ...] = ()

    @cached_property
    def switching(self) -> dict[int, Layer]:
        """The layers that are not fixed, by position."""
        return {k: layer for k, layer in enumerate(self.layers) if not isinstance(layer, Fixed)}

    @cached_property
    def delays(self) -> dict[int, Any]:
        """The delay of each layer that has one: a float, or an array by arc."""
        given = {k: x for k, x in enumerate(self.layers) if x.delay is not None}
        delays = {k: per_arc("delay", x.delay, x.graph, self.nodes) for k, x in given.items()}
        if any(np.min(delay, initial=0) < 0 for delay in delays.values()):
            raise InputError("delay must not be negative: a link cannot act on the past.")
        return {k: delay for k, delay in delays.items() if np.any(delay)}

    @cached_property
    def link_rows(self) -> dict[tuple[int, str], slice]:
        """Where each layer's link variables stand among the numbers of all links."""
        rows, first = {}, 0
        for k, layer in enumerate(self.layers):
            for name in layer.coupling.variables:
                rows[k, name] = slice(first, first := first + len(arcs(layer.graph)[0]))
        return rows

    @cached_property
    def kinds(self) -> np.ndarray:
        """For a mix of models, which one each node has."""
        return self.values[self.equations.parameters[list(self.model.parameters).index(KIND)]].astype(int)

    @cached_property
    def absent(self) -> np.ndarray | None:
        """For a mix of models, the variables that a node lacks, as variable x node."""
        return ~np.array([self.having({x}) for x in self.equations.variables]) if self.model.kinds else None

    def having(self, symbols: Set[Symbol]) -> np.ndarray:
        """Flag the nodes whose model has every variable and parameter among these symbols."""
        model, equations = self.model, self.equations
        if not model.kinds:
            return np.ones(len(self.nodes), bool)
        pairs = zip(
            equations.variables + equations.parameters, [*model.variables, *model.parameters], strict=False
        )
        names = {name for symbol, name in pairs if symbol in symbols}
        return np.array([names <= {*variables, *parameters} for variables, _, parameters in model.kinds])[
            self.kinds
        ]

    def name_of(self, parameter: Symbol) -> str:
        """Return the user's name for a parameter."""
        names = [
            name for part in (self.model, *(x.coupling for x in self.layers)) for name in part.parameters
        ]
        return dict(zip(self.values, names, strict=False)).get(parameter, parameter.name)


def assemble(
    model: Model | Mapping[Any, Model], layers: Sequence[Layer], nodes: Iterable[Any] | None
) -> System:
    """Trace the functions, match the layers by label and put the data in order."""
    if isinstance(model, Mapping):
        nodes = list(model) if nodes is None and not layers else nodes
        model = mix(model)
    if not isinstance(model, Model):
        raise InputError(f"node must be a model, not {model!r}: decorate your function with @gd.model.")
    for layer in layers:
        if not isinstance(layer, Layer):
            raise InputError(
                f"A layer must be gd.Fixed(graph, coupling) or a switching one, not {layer!r}. "
                "Pass several layers as separate arguments."
            )
    own_nodes = [layer.graph.nodes for layer in layers]
    labels = _holding_all(own_nodes) if nodes is None else _given_nodes(nodes)
    members = tuple(
        None if own is labels or own.equals(labels) else positions(f"Layer {k}", own, labels)
        for k, own in enumerate(own_nodes)
    )
    equations = trace(model, [layer.coupling for layer in layers])
    system = System(
        model, tuple(layers), labels, equations, _values(model, layers, equations, labels), members
    )
    if model.kinds:
        _check_ends_fit(system)
    if any(layer.delay is not None for layer in layers):
        _ = system.delays  # refuse bad ones now
    return system


def _check_ends_fit(system: System) -> None:
    """Refuse an edge whose coupling reads or feeds what the model at one of its ends lacks."""
    own = system.equations.variables + system.equations.parameters
    for layer, link, members in zip(system.layers, system.equations.links, system.members, strict=True):
        used = set().union(*(each.free_symbols for each in link.expressions), dict(link.inputs))
        fits = system.having({x for x in own if at_source(x) in used}), system.having(used)
        if all(each.all() for each in fits):
            continue
        for fit, ends, role in zip(fits, arcs(layer.graph), ["source", "target"], strict=False):
            ends = ends if members is None else members[ends]
            if len(misfits := ends[~fit[ends]]):
                raise InputError(
                    f"{layer.coupling.name} uses a variable or parameter that the model of its {role} "
                    f"{_checks.listed(system.nodes[misfits[:1]])} lacks. Put that edge in a layer with "
                    "another coupling; a directed graph gives each direction its own."
                )


def _values(
    model: Model, layers: Sequence[Layer], equations: Equations, nodes: pd.Index
) -> dict[Symbol, Any]:
    values = {
        symbol: per_node("The mapping of models" if name == KIND else name, value, nodes)
        for symbol, (name, value) in zip(equations.parameters, model.parameters.items(), strict=True)
    }
    for layer, link in zip(layers, equations.links, strict=True):
        for symbol, (name, value) in zip(link.parameters, layer.coupling.parameters.items(), strict=True):
            values[symbol] = per_arc(name, value, layer.graph, nodes)
            if name == ORIENTATION and not layer.graph.directed:
                values[symbol] = values[symbol] * np.tile([1.0, -1.0], layer.graph.number_of_edges)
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
    fed = {name for k in system.switching for name, _ in equations.links[k].inputs}
    fed &= set(equations.parameters)
    if any(degree(slope, fed) > 1 for slope in equations.slopes):
        names = _checks.listed(sorted(map(system.name_of, fed)))
        raise InputError(
            f"This network has no averaged form: switching edges feed {names}, and {system.model.name} is "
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
