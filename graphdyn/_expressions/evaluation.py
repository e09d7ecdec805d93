"""Evaluating expressions in NumPy."""

import operator
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

from .expression import Expr, Symbol, nodes
from .operations import OPERATIONS

Evaluate = Callable[[Mapping[Symbol, Any]], Any]


def in_numpy(node: Expr) -> Callable[..., Any]:
    """Return the function from a node's operands to its value."""
    return OPERATIONS[node.operation].numeric


@lru_cache(maxsize=4096)
def evaluator(expression: Expr, function_of: Callable[[Expr], Callable[..., Any]] = in_numpy) -> Evaluate:
    """Return a function from the symbols' values, numbers or arrays, to the expression's."""
    if isinstance(expression, Symbol):
        return operator.itemgetter(expression)
    places = {node: k for k, node in enumerate(nodes([expression]))}
    constants = [node.value for node in places]
    inputs = [(k, node) for node, k in places.items() if isinstance(node, Symbol)]
    steps = [
        (k, function_of(node), [places[x] for x in node.args]) for node, k in places.items() if node.args
    ]

    def evaluate(values: Mapping[Symbol, Any]) -> Any:
        results = constants.copy()
        for k, symbol in inputs:
            results[k] = values[symbol]
        for k, function, operands in steps:
            results[k] = function(*[results[j] for j in operands])
        return results[-1]

    return evaluate
