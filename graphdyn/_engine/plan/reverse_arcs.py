"""A coupling on an undirected edge, written so that its two directions share what they can.

Most are odd or even in the difference of the ends, as tanh(source - target) is, and then cost one evaluation.
"""

import math
from collections.abc import Set

from ..._expressions import operations as op
from ..._expressions.expression import Expr, Symbol, find, fold, substitute, with_args
from ..._system.equations import at_source, on_node

_BACK = "back_"
_ODD = ("sin", "tanh", "sinh", "arcsin", "arctan", "arcsinh", "arctanh", "erf", "cbrt", "rint")
_EVEN = ("cos", "cosh", "absolute")

_Signed = tuple[int, Expr]


def forward(symbol: Symbol) -> Symbol:
    """Return the per-edge data that a symbol reads on the reverse arc, or any other symbol as it is."""
    return Symbol(symbol.name.removeprefix(_BACK))


def _reversed_step(node: Expr, operands: list[_Signed]) -> _Signed:
    """Return a step on the reverse arc, given its operands there, with any sign taken out."""
    signs, rests = zip(*operands, strict=True)
    name, exponent = node.operation, op.whole_exponent(node)
    if rests == node.args[::-1] and name in op.PRODUCTS:
        return math.prod(signs), node
    if name in (*op.PRODUCTS, "divide", "negative", *_ODD):
        return math.prod(signs), with_args(node, rests)
    if name in _EVEN or exponent:
        return signs[0] ** abs(exponent or 0), with_args(node, rests)
    if name in op.SUMS and signs[0] == signs[1]:
        if rests == node.args[::-1]:
            return signs[0] * (1 if name == "add" else -1), node
        return signs[0], with_args(node, rests)
    return 1, with_args(node, [sign * rest for sign, rest in operands])


def on_reverse_arc(expression: Expr, uniform: Set[Symbol], data: Set[Symbol]) -> Expr:
    """Return what an arc's reverse gives its source, where the arc gives its target `expression`."""
    swaps: dict[Expr, Expr] = {
        x: Symbol(_BACK + x.name) if x in data else at_source(x) if on_node(x) is x else on_node(x)
        for x in expression.symbols - uniform
    }
    back = fold([expression], lambda x, args: _reversed_step(x, args) if args else (1, swaps.get(x, x)))
    # -(b - a) is -0.0 where a - b is 0.0, which a division or an angle can tell apart.
    divisors = [x.args[1] for x in find([expression], "divide")]
    divisors += [x.args[0] for x in find([expression], "power") if (op.whole_exponent(x) or -1) < 0]
    if find([expression], "arctan2") or any(back[x][0] < 0 for x in divisors):
        return substitute(expression, swaps)
    sign, rest = back[expression]
    return sign * rest
