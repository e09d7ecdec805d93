"""Evaluating a system's expressions at random states, to see what their form does not show."""

from typing import Any

import numpy as np

from .._errors import InputError
from .._expressions import operations as op
from .._expressions.evaluation import evaluator
from .._expressions.expression import Expr, Symbol, find, substitute
from .._system.equations import TIME, at_source
from .._system.system import System

_TEST_PAIRS = 512


def sample_values(system: System, states: np.ndarray, rng: np.random.Generator) -> dict[Symbol, Any]:
    """Return values for every symbol, with an edge's two ends at random nodes and times of the states."""
    equations = system.equations
    values: dict[Symbol, Any] = {TIME: rng.random(_TEST_PAIRS)}
    for symbol, value in system.values.items():
        values[symbol] = values[at_source(symbol)] = (
            value if np.size(value) <= 1 else rng.choice(value, _TEST_PAIRS)
        )
    for end in (equations.variables, map(at_source, equations.variables)):
        times, nodes = (
            rng.integers(len(states), size=_TEST_PAIRS),
            rng.integers(states.shape[2], size=_TEST_PAIRS),
        )
        values.update(zip(end, states[times, :, nodes].T, strict=True))
    return values


def check_no_jumps(system: System, states: np.ndarray) -> None:
    """Refuse equations that jump where the motion goes: tangent equations would miss the kick there."""
    equations, rng = system.equations, np.random.default_rng(0)
    moving = {*equations.variables, *map(at_source, equations.variables)}
    near, far = sample_values(system, states, rng), sample_values(system, states, rng)
    inputs = [each for link in equations.links for each in link.inputs]
    fed = [{name: name + value} for name, value in inputs if name in equations.parameters]
    for expression in equations.expressions + [substitute(x, each) for x in equations.slopes for each in fed]:
        breaks = [op.level(x) for x in find([expression], *op.COMPARISONS, *op.STAIRS) if x.symbols & moving]
        if breaks and _jumps(expression, breaks, near, {symbol: far[symbol] for symbol in moving}):
            raise InputError(
                f"{system.model.name} or its coupling has a jump (np.sign, np.where, % or the like), "
                "so there are no tangent equations. Smooth the jump, as with np.tanh(x / width)."
            )


def _jumps(expression: Expr, breaks: list[Expr], near: dict[Symbol, Any], far: dict[Symbol, Any]) -> bool:
    """Bisect each segment down to where a comparison flips, and see whether the value is continuous there."""

    def at(share: np.ndarray, expressions: list[Expr]) -> np.ndarray:
        values = near | {symbol: near[symbol] + share * (end - near[symbol]) for symbol, end in far.items()}
        return np.array([np.broadcast_to(evaluator(each)(values), share.shape) for each in expressions])

    low, high = np.zeros(_TEST_PAIRS), np.ones(_TEST_PAIRS)
    with np.errstate(all="ignore"):
        size, first = np.nanmax(np.abs(at(low, [expression])), initial=0), at(low, breaks)
        for _ in range(40):
            middle = (low + high) / 2
            same = (at(middle, breaks) == first).all(axis=0)
            low, high = np.where(same, middle, low), np.where(same, high, middle)
        return bool((np.abs(at(high, [expression]) - at(low, [expression])) > 1e-5 * size).any())
