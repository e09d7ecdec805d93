"""A system's parameters by name, and the same system with other values for them."""

import copy
from collections.abc import Collection, Hashable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from .. import _checks
from .._errors import InputError
from .._expressions.expression import Symbol
from .data import per_arc, per_node
from .layers import Fixed
from .parts import ORIENTATION
from .system import System

NODE = "node"  # in place of a layer's position


def _places(system: System) -> Iterator[tuple[Symbol, tuple[Any, str]]]:
    """Yield each parameter's symbol, with its layer's position or `NODE`, and its name."""
    for symbol, name in zip(system.equations.parameters, system.model.parameters, strict=False):
        yield symbol, (NODE, name)
    for k, (layer, link) in enumerate(zip(system.layers, system.equations.links, strict=True)):
        for symbol, name in zip(link.parameters, layer.coupling.parameters, strict=False):
            if name != ORIENTATION:
                yield symbol, (k, name)


def symbols_named(system: System, names: Collection[Hashable]) -> dict[Any, Symbol]:
    """Return the symbol for each `(position, name)`, and for each bare name that is a parameter's."""
    by_place, found = {place: symbol for symbol, place in _places(system)}, dict[Any, Symbol]()
    for name in names:
        places = [place for place in by_place if name in (place, place[1])]
        if isinstance(name, tuple) and not places:
            raise InputError(
                f"{name!r} is not a parameter of this network. It has {_checks.listed(by_place, most=20)}."
            )
        if len(places) > 1:
            raise InputError(
                f"This network has several parameters named {name!r}. Say which, as "
                f"{' or '.join(map(repr, places))}. To vary them together, build the network in a function."
            )
        for place in places:
            if by_place[place] in found.values():
                raise InputError(f"{place[1]!r} and {place!r} are the same parameter: keep one.")
            found[name] = by_place[place]
    return found


def with_values(system: System, given: Mapping[Symbol, Any]) -> System:
    """Return the system with these values, each in any form that its parameter takes. Nothing is traced."""
    model, layers, values = system.model, list(system.layers), dict(system.values)
    for symbol, (position, name) in _places(system):
        if symbol in given and position == NODE:
            model = model(**{name: given[symbol]})
            values[symbol] = per_node(name, model.parameters[name], system.nodes)
        elif symbol in given:
            layer = layers[position] = copy.copy(layers[position])
            vars(layer).update(coupling=layer.coupling(**{name: given[symbol]}))
            values[symbol] = per_arc(name, layer.coupling.parameters[name], layer.graph, system.nodes)
    return replace(system, model=model, layers=tuple(layers), values=values)


def differ_in_values_alone(old: System, new: System) -> bool:
    """Return whether two plain systems are sure to be alike, but for node data and couplings' numbers."""
    a, b, kinds = old.model, new.model, [*map(type, new.values.values())]
    if (
        new.equations is not old.equations
        or (a.variables, a.angles, a.start, old.tangents) != (b.variables, b.angles, b.start, new.tangents)
        or (old.watches or new.watches or a.noises or b.noises or a.kinds or b.kinds)
        or not (new.nodes is old.nodes or new.nodes.equals(old.nodes))
        or kinds != [*map(type, old.values.values())]
        or not {float}.issuperset(kinds[len(new.equations.parameters) :])
    ):
        return False
    return all(
        type(x) is type(y) is Fixed
        and x.graph is y.graph
        and x.delay is y.delay is members is others is None
        and (x.coupling.variables, x.coupling.start) == (y.coupling.variables, y.coupling.start)
        for x, y, members, others in zip(old.layers, new.layers, old.members, new.members, strict=True)
    )
