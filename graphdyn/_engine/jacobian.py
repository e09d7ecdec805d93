"""The exact sparse Jacobian of a network, assembled from the derivatives of its traced equations."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import scipy.sparse

from .._expressions.derivatives import gradient
from .._expressions.evaluation import evaluator
from .._expressions.expression import ONE, ZERO, Expr, Symbol
from .._system.equations import TIME, at_source
from .._system.system import System

# The sources, targets and weights of a layer's arcs that are on, and their places in its per-edge data.
ActiveArcs = tuple[np.ndarray, np.ndarray, Any, np.ndarray]


@lru_cache(maxsize=1024)
def _gradient(expression: Expr, symbols: tuple[Symbol, ...]) -> list[tuple[int, Expr]]:
    return [(k, slope) for k, slope in enumerate(gradient(expression, symbols)) if slope is not ZERO]


def _entries(
    system: System, t: float, state: np.ndarray, layers: list[ActiveArcs]
) -> Iterator[tuple[Any, Any, Any]]:
    equations, size = system.equations, len(system.nodes)
    variables, own = equations.variables, equations.variables + equations.parameters
    at_nodes = {**system.values, **dict(zip(variables, state, strict=True)), TIME: t}

    def pick(value: Any, where: np.ndarray) -> Any:
        return value[where] if np.ndim(value) else value

    fed, at_arcs = dict(at_nodes), []
    for link, (sources, targets, weights, arcs) in zip(equations.links, layers, strict=True):
        values = {TIME: t, **{symbol: pick(at_nodes[symbol], arcs) for symbol in link.parameters}}
        values |= {symbol: pick(at_nodes[symbol], targets) for symbol in own}
        values |= {at_source(symbol): pick(at_nodes[symbol], sources) for symbol in own}
        at_arcs.append(values)
        for name, expression in link.inputs:
            if name not in variables:
                fed[name] = fed[name] + np.bincount(targets, weights * evaluator(expression)(values), size)
    nodes = np.arange(size)
    for row, (variable, slope) in enumerate(zip(variables, equations.slopes, strict=True)):
        for column, derivative in _gradient(slope, variables):
            yield evaluator(derivative)(fed), row * size + nodes, column * size + nodes
        for link, (sources, targets, weights, _), values in zip(
            equations.links, layers, at_arcs, strict=True
        ):
            for name, expression in link.inputs:
                # How much this slope moves for each unit of the input.
                gains = [(0, ONE)] * (name == variable) if name in variables else _gradient(slope, (name,))
                for _, gain in gains:
                    factor = weights * pick(evaluator(gain)(fed), targets)
                    for symbols, ends in [(variables, targets), (tuple(map(at_source, variables)), sources)]:
                        for column, derivative in _gradient(expression, symbols):
                            yield (
                                factor * evaluator(derivative)(values),
                                row * size + targets,
                                column * size + ends,
                            )


def jacobian(system: System, t: float, state: np.ndarray, layers: list[ActiveArcs]) -> scipy.sparse.csc_array:
    """Return the derivative of the slopes by the state; both are variable x node, flattened."""
    entries = [np.broadcast_arrays(*entry) for entry in _entries(system, t, state, layers)]
    data, rows, columns = (
        map(np.concatenate, zip(*entries, strict=True)) if entries else np.zeros((3, 0), int)
    )
    data = np.where(np.isfinite(data), data, 0)  # as of a root at 0; Newton's method needs only a fair guess
    return scipy.sparse.csc_array((data, (rows, columns)), shape=(state.size, state.size), dtype=float)
