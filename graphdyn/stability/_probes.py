"""Evaluating a system's expressions at random states, to see what their form does not show."""

from typing import Any

import numpy as np

from .._errors import InputError
from .._expressions.continuity import largest_jump
from .._expressions.evaluation import evaluator
from .._expressions.expression import Expr, Symbol, substitute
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


@np.errstate(all="ignore")
def _size(expression: Expr, values: dict[Symbol, Any]) -> float:
    return np.nanmax(np.abs(evaluator(expression)(values)), initial=0)


def check_no_jumps(system: System, states: np.ndarray) -> None:
    """Refuse equations that jump where the motion goes: tangent equations would miss the kick there."""
    equations, rng = system.equations, np.random.default_rng(0)
    moving = {*equations.variables, *map(at_source, equations.variables)}
    near, far = sample_values(system, states, rng), sample_values(system, states, rng)
    inputs = [each for link in equations.links for each in link.inputs]
    fed = [{name: name + value} for name, value in inputs if name in equations.parameters]
    for expression in equations.expressions + [substitute(x, each) for x in equations.slopes for each in fed]:
        if (jump := largest_jump(expression, near, {x: far[x] for x in moving})) and jump > 1e-5 * _size(
            expression, near
        ):
            raise InputError(
                f"{system.model.name} or its coupling has a jump (np.sign, np.where, % or the like), "
                "so there are no tangent equations. Smooth the jump, as with np.tanh(x / width)."
            )
