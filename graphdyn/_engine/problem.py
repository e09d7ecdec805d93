"""A system made ready for the kernels: its plan, its wiring and the values of its constants."""

import hashlib
import math
from collections.abc import Hashable
from functools import cached_property
from typing import Any

import numpy as np

from .._system.functions import Expr, evaluate
from .._system.layers import Blinking
from .._system.system import System
from .kernels import control as c
from .plan import make_plan
from .wiring import Wiring


def _clock(layer: Blinking) -> np.ndarray:
    rows = np.zeros(c.CLOCK_ROWS)
    rows[c.TAU], rows[c.INTERVAL] = layer.tau, -1
    with np.errstate(divide="ignore", over="ignore"):
        rows[c.SKIP_SCALE] = -1 / np.abs(np.log1p(-layer.p))
    rows.view(np.uint64)[c.P_DIGITS] = min(int(layer.p * 2**64), 2**64 - 1)
    return rows


def _is_weighted(layer: Any) -> bool:
    """Return whether any arc has a weight but 1. The second copy of a self-loop has weight 0."""
    graph = layer.graph
    if graph.missing is not None:
        return bool((graph.input_weights != 1).any())
    sources, targets, weights = graph.edge_arrays()
    return bool((weights != 1).any() or (sources == targets).any())


class Problem:
    """Everything about a network that is the same for all its runs."""

    def __init__(self, system: System) -> None:
        self.system, self.nodes = system, len(system.nodes)
        arrays = frozenset(symbol for symbol, value in system.values.items() if not isinstance(value, float))
        self.wirings = [
            Wiring(layer, members, self.nodes, per_arc=not arrays.isdisjoint(link.parameters))
            for layer, members, link in zip(
                system.layers, system.members, system.equations.links, strict=True
            )
        ]
        weighted = tuple(
            w.listed and _is_weighted(x) for w, x in zip(self.wirings, system.layers, strict=True)
        )
        self.plan = make_plan(system.equations, arrays, weighted)
        self.clock_rows = {k: c.ROWS + c.CLOCK_ROWS * j for j, k in enumerate(system.blinking)}
        self.first_scalar_row = c.ROWS + c.CLOCK_ROWS * len(self.clock_rows)
        scalars = [self._constant(expression) for expression in self.plan.scalars.values()]
        self.settings = np.concatenate([*map(_clock, system.blinking.values()), scalars])
        self.fields = np.empty((len(self.plan.fields), self.nodes))
        for row, expression in zip(self.fields, self.plan.fields.values(), strict=True):
            row[:] = self._constant(expression)
        self.edge_factors = [self._constant(layer.edge_factor) for layer in self.plan.layers]

    def _constant(self, expression: Expr) -> Any:
        with np.errstate(all="ignore"):
            return evaluate(expression, self.system.values)

    def singular_parameters(self) -> list[str]:
        """Return the parameters behind constants that are not finite, as after a division by zero."""
        expressions = [*self.plan.scalars.values(), *self.plan.fields.values()]
        expressions += [layer.edge_factor for layer in self.plan.layers]
        singular = [each for each in expressions if not np.isfinite(self._constant(each)).all()]
        return sorted({self.system.name_of(symbol) for each in singular for symbol in each.free_symbols})

    def weights(self, position: int) -> np.ndarray | None:
        """Return a listed layer's weight for each arc, with its per-edge factor; None if all are 1."""
        weights, factor = self.wirings[position].arcs[2], self.edge_factors[position]
        if isinstance(factor, float):
            return weights
        return factor if weights is None else weights * factor

    @cached_property
    def error_caps(self) -> np.ndarray:
        """For each variable, the largest size that loosens its tolerance."""
        model = self.system.model
        return np.array([math.pi if name in model.angles else math.inf for name in model.variables])

    @cached_property
    def structure(self) -> Hashable:
        """What two problems must share to run side by side in one batch."""
        digest = hashlib.sha256()
        for wiring, link in zip(self.wirings, self.system.equations.links, strict=True):
            digest.update(f"{wiring.graph.fingerprint} {wiring.blinks} {wiring.draws_masks}".encode())
            digest.update(wiring.members)
            for value in map(self.system.values.get, link.parameters):
                if isinstance(value, np.ndarray):
                    digest.update(value)
        return self.plan, self.nodes, self.system.model.angles, digest.digest()
