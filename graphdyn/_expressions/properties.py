"""What can be read off an expression's steps: its degree, its cost, and where it may be singular."""

import math
from collections.abc import Iterable, Set

from . import operations as op
from .expression import Expr, Symbol, fold, nodes

_QUICK = {*op.ARITHMETIC, *op.COMPARISONS, *op.STAIRS, "where", "absolute", "minimum", "maximum"}
# Each has a finite value and a finite slope wherever its operands are finite.
_REGULAR = _QUICK - {"divide"} | {
    *op.WAVES,
    "tanh",
    "arctan",
    "arcsinh",
    "erf",
    "erfc",
    "interp",
    "interp_slope",
}


def degrees(expressions: Iterable[Expr], symbols: Set[Symbol]) -> dict[Expr, float]:
    """Return each subexpression's joint polynomial degree in the symbols, or infinity if it is no polynomial.

    Derivatives cannot tell: the second derivative of clip(u, -1, 1) is zero almost everywhere.
    """

    def rule(node: Expr, inner: list[float]) -> float:
        if not any(inner):
            return float(node in symbols)
        if node.operation in op.SUMS or (node.operation == "where" and inner[0] == 0):
            return max(inner)
        if node.operation in op.PRODUCTS or (node.operation == "divide" and inner[1] == 0):
            return sum(inner)
        exponent = op.whole_exponent(node) or 0
        return inner[0] * exponent if exponent > 0 else math.inf

    return fold(expressions, rule)


def degree(expression: Expr, symbols: Set[Symbol]) -> float:
    """Return one expression's degree, as in `degrees`."""
    return degrees([expression], symbols)[expression]


def operation_count(expressions: Iterable[Expr]) -> int:
    """Return how many distinct steps the expressions take."""
    return sum(bool(node.args) for node in nodes(expressions))


def slow_calls(expressions: Iterable[Expr]) -> list[Expr]:
    """Return the calls of functions such as sin and exp, which take many instructions."""
    return [
        x for x in nodes(expressions) if x.args and x.operation not in _QUICK and not op.whole_exponent(x)
    ]


def is_singular_step(node: Expr, symbols: Set[Symbol]) -> bool:
    """Return whether some finite values of the symbols can make a step, or its slope, infinite or NaN."""
    if not node.args or node.operation in _REGULAR or (op.whole_exponent(node) or 0) > 0:
        return False
    return not symbols.isdisjoint((node.args[1] if node.operation == "divide" else node).symbols)


def may_be_singular(expression: Expr, symbols: Set[Symbol]) -> bool:
    """Return whether that holds for any step of an expression."""
    return any(is_singular_step(node, symbols) for node in nodes([expression]))
