"""A model and its layers put together: the equations, the nodes, and every value in the nodes' order."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError
from .._expressions.expression import Expr, Symbol
from .data import arc_ends, per_arc
from .equations import Equations
from .layers import Fixed, Layer
from .mixing import KIND
from .parts import Model


class Tangents(NamedTuple):
    """Marks a system whose state is several copies of (base variables, a perturbation, its log growth).

    The equations describe one copy. The engine keeps the perturbations orthonormal.
    """

    copies: int
    base: int  # the number of base variables
    transverse: int  # if not 0, perturbations are differences from the mean of so many first nodes


class Watch(NamedTuple):
    """An event, traced."""

    name: Any
    expression: Expr
    direction: int
    stops: bool
    nodes: bytes  # a flag for each node


@dataclass(eq=False)  # never changed, but a frozen one is slow to make for each row of a sweep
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

    @property
    def switching(self) -> dict[int, Layer]:
        """The layers that are not fixed, by position."""
        return {k: layer for k, layer in enumerate(self.layers) if not isinstance(layer, Fixed)}

    @cached_property
    def delays(self) -> dict[int, Any]:
        """The delay of each layer that has one: a float, or an array by arc."""
        given = {k: x for k, x in enumerate(self.layers) if x.delay is not None}
        if not given:
            return {}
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
                rows[k, name] = slice(first, first := first + len(arc_ends(layer.graph)[0]))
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
