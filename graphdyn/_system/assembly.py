"""Making a System from a model and its layers, and from another by averaging its switches."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .. import _checks
from .._errors import InputError
from .._expressions.expression import Symbol, symbols_in
from .._expressions.properties import degree
from .data import arc_ends, labels_of, per_arc, per_node, positions, spelled_out
from .drive import OpenDrive
from .equations import Equations, at_source, trace
from .layers import Layer
from .mixing import KIND, mix
from .parts import ORIENTATION, Model
from .system import System


def assemble(
    model: Model | Mapping[Any, Model], layers: Sequence[Layer], nodes: Iterable[Any] | None
) -> System:
    """Trace the functions, match the layers by label and put the data in order."""
    if not isinstance(model, Model):
        if not isinstance(model, Mapping):
            raise InputError(f"node must be a model, not {model!r}: decorate your function with @gd.model.")
        if nodes is None and not layers:
            nodes = [label for label in model if label is not ...] or None
    couplings, is_delayed, is_open = [], False, False
    for layer in layers:
        if not isinstance(layer, Layer):
            raise InputError(
                f"A layer must be gd.Fixed(graph, coupling) or a switching one, not {layer!r}. "
                "Pass several layers as separate arguments."
            )
        couplings.append(layer.coupling)
        is_delayed |= layer.delay is not None
        is_open |= type(layer) is OpenDrive
    if is_open:
        nodes = _matched([layer for layer in layers if type(layer) is not OpenDrive], nodes)[0]
        layers = [layer.on(nodes) if type(layer) is OpenDrive else layer for layer in layers]
    labels, members = _matched(layers, nodes)
    if not isinstance(model, Model):
        model = mix(spelled_out("The mapping of models", model, labels))
    equations = trace(model, couplings)
    system = System(
        model, tuple(layers), labels, equations, _values(model, layers, equations, labels), members
    )
    if model.kinds:
        _check_ends_fit(system)
    if is_delayed:
        _ = system.delays  # refuse bad ones now
    return system


def _matched(
    layers: Sequence[Layer], nodes: Iterable[Any] | None
) -> tuple[pd.Index, tuple[np.ndarray | None, ...]]:
    """Return the network's labels, and where each layer's nodes stand among them."""
    if nodes is None and len(layers) == 1:
        return labels_of(layers[0].graph), (None,)
    own_nodes = [labels_of(layer.graph) for layer in layers]
    labels = _holding_all(own_nodes) if nodes is None else _given_nodes(nodes)
    return labels, tuple(
        None if own is labels or own.equals(labels) else positions(f"Layer {k}", own, labels)
        for k, own in enumerate(own_nodes)
    )


def _check_ends_fit(system: System) -> None:
    """Refuse an edge whose coupling reads or feeds what the model at one of its ends lacks."""
    own = system.equations.variables + system.equations.parameters
    for layer, link, members in zip(system.layers, system.equations.links, system.members, strict=True):
        used = {*symbols_in(link.expressions), *dict(link.inputs)}
        fits = system.having({x for x in own if at_source(x) in used}), system.having(used)
        if all(each.all() for each in fits):
            continue
        for fit, ends, role in zip(fits, arc_ends(layer.graph), ["source", "target"], strict=True):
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
    values = {}
    for symbol, (name, value) in zip(equations.parameters, model._values.items(), strict=True):
        is_number, name = type(value) is float, "The mapping of models" if name == KIND else name
        values[symbol] = value if is_number else per_node(name, value, nodes)
    for layer, link in zip(layers, equations.links, strict=True):
        for symbol, (name, value) in zip(link.parameters, layer.coupling._values.items(), strict=True):
            value = value if type(value) is float else per_arc(name, value, layer.graph, nodes)
            if name == ORIENTATION and not layer.graph.directed:
                value = value * np.tile([1.0, -1.0], layer.graph.number_of_edges)
            values[symbol] = value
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
