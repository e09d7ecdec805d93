"""A coupling on an undirected edge, written so that its two directions share what they can.

Most are odd or even in the difference of the ends, as tanh(source - target) is, and then cost one evaluation.
"""

import math
import operator
from collections.abc import Set

from sympy import Symbol

from .._system import functions as f
from .._system.equations import at_source, on_node
from .._system.functions import Expr

_BACK = "back_"
_ODD = (f.sin, f.tanh, f.sinh, f.arcsin, f.arctan, f.arcsinh, f.arctanh, f.erf, f.cbrt, f.rint)
_EVEN = (f.cos, f.cosh, f.absolute)


def forward(symbol: Symbol) -> Symbol:
    """Return the per-edge data that a symbol reads on the reverse arc, or any other symbol as it is."""
    return Symbol(symbol.name.removeprefix(_BACK))


def _heeds_sign_of_zero(expression: Expr) -> bool:
    """Return whether it may matter that -(b - a) is -0.0 where a - b is 0.0."""
    if expression.is_Pow and expression.exp < 0:
        return bool(expression.base.as_coeff_Add()[0] == 0)
    return isinstance(expression, f.arctan2)


def _sign_and_rest(expression: Expr) -> tuple[int, Expr]:
    """Take a sign out, such that an expression and its negative leave the same rest."""
    parts = [_sign_and_rest(arg) for arg in expression.args]
    signs, rests = [sign for sign, _ in parts], [rest for _, rest in parts]
    if expression.is_Mul or isinstance(expression, _ODD):
        return math.prod(signs), expression.func(*rests)
    if isinstance(expression, _EVEN):
        return 1, expression.func(*rests)
    if expression.is_Pow:
        return signs[0] ** abs(int(expression.exp)), rests[0] ** expression.exp
    rebuilt = expression.func(*(sign * rest for sign, rest in parts)) if parts else expression
    return (-1, -rebuilt) if rebuilt.could_extract_minus_sign() else (1, rebuilt)


def there_and_back(expression: Expr, uniform: Set[Symbol], data: Set[Symbol]) -> tuple[Expr, Expr]:
    """Return what an arc gives its target, and what its reverse gives its source. `data` is per-edge."""
    swaps = {
        symbol: Symbol(_BACK + symbol.name)
        if symbol in data
        else at_source(symbol)
        if on_node(symbol) == symbol
        else on_node(symbol)
        for symbol in expression.free_symbols - uniform
    }
    there, back = expression, expression.xreplace(swaps)
    if expression.find(_heeds_sign_of_zero):
        return there, back
    return operator.mul(*_sign_and_rest(there)), operator.mul(*_sign_and_rest(back))
