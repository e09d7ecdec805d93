"""The functions that a traced expression may hold, beside sums, products and whole powers.

They are opaque to SymPy. Its own would be rewritten in ways that are exact on paper and not in
floating point: exp(x - 1000.0) becomes exp(x) times a constant that rounds to zero.
A comparison is a number, 1 or 0.
"""

import math
import operator
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache, reduce
from typing import Any, ClassVar, TypeAlias

import numpy as np
import sympy

Expr: TypeAlias = sympy.Expr


class Function(sympy.Function):
    """A NumPy function applied to expressions. Each subclass bears its function's name."""

    numeric: ClassVar[Callable[..., Any]]
    partials: ClassVar[Callable[..., Any] | None]  # None where the function is piecewise constant

    def _eval_derivative(self, symbol: sympy.Symbol) -> Expr:
        if (partials := type(self).partials) is None:
            return sympy.S.Zero
        slopes = partials(*self.args)
        slopes = slopes if isinstance(slopes, tuple) else (slopes,)
        return sympy.Add(*(slope * arg.diff(symbol) for slope, arg in zip(slopes, self.args, strict=True)))

    @classmethod
    def _should_evalf(cls, arg: Expr) -> int:
        return -1

    def _eval_evalf(self, prec: int) -> None:
        return None


FUNCTIONS: dict[str, type[Function]] = {}


def _define(name: str, partials: Callable[..., Any] | None = None, numeric: Any = None) -> type[Function]:
    members = {"numeric": numeric or getattr(np, name), "partials": partials, "__module__": __name__}
    FUNCTIONS[name] = type(name, (Function,), members)
    return FUNCTIONS[name]


# Each is bound to its own name, which is where pickle looks for it.
less, less_equal, equal = _define("less"), _define("less_equal"), _define("equal")
floor, rint = _define("floor"), _define("rint")
absolute = _define("absolute", lambda x: less(0, x) - less(x, 0))
minimum = _define("minimum", lambda a, b: (less(a, b), less_equal(b, a)))
maximum = _define("maximum", lambda a, b: (less(b, a), less_equal(a, b)))
sqrt: Any = _define("sqrt", lambda x: 1 / (2 * sqrt(x)))
cbrt: Any = _define("cbrt", lambda x: 1 / (3 * cbrt(x) ** 2))
power: Any = _define("power", lambda x, y: (y * power(x, y - 1), power(x, y) * log(x)))
exp: Any = _define("exp", lambda x: exp(x))
expm1 = _define("expm1", exp)
log: Any = _define("log", lambda x: 1 / x)
log1p = _define("log1p", lambda x: 1 / (1 + x))
sin = _define("sin", lambda x: cos(x))
cos: Any = _define("cos", lambda x: -sin(x))
tanh: Any = _define("tanh", lambda x: 1 - tanh(x) ** 2)
sinh = _define("sinh", lambda x: cosh(x))
cosh: Any = _define("cosh", sinh)
arcsin = _define("arcsin", lambda x: 1 / sqrt(1 - x**2))
arccos = _define("arccos", lambda x: -1 / sqrt(1 - x**2))
arctan = _define("arctan", lambda x: 1 / (1 + x**2))
arctan2 = _define("arctan2", lambda y, x: (x / (x**2 + y**2), -y / (x**2 + y**2)))
arcsinh = _define("arcsinh", lambda x: 1 / sqrt(x**2 + 1))
arccosh = _define("arccosh", lambda x: 1 / sqrt(x**2 - 1))
arctanh = _define("arctanh", lambda x: 1 / (1 - x**2))
erf = _define("erf", lambda x: 2 / math.sqrt(math.pi) * exp(-(x**2)), np.vectorize(math.erf))
erfc = _define("erfc", lambda x: -2 / math.sqrt(math.pi) * exp(-(x**2)), np.vectorize(math.erfc))
where = _define("where")
# The branch not taken may be NaN, so it is selected away and never multiplied by zero.
where._eval_derivative = lambda self, symbol: choose(  # type: ignore[method-assign]
    self.args[0], self.args[1].diff(symbol), self.args[2].diff(symbol)
)

COMPARISONS = (less, less_equal, equal)
KINKED = (*COMPARISONS, floor, rint, absolute, minimum, maximum)


def slow_calls(expressions: Iterable[Expr]) -> set[Expr]:
    """Return the calls of functions such as sin and exp, which take many instructions."""
    calls = (call for expression in expressions for call in expression.atoms(Function))
    return {call for call in calls if not isinstance(call, (where, *KINKED))}


def choose(condition: Expr, chosen: Expr, otherwise: Expr) -> Expr:
    """Return `where`, or the one value that both branches have."""
    return chosen if chosen == otherwise else where(condition, chosen, otherwise)


@lru_cache(maxsize=4096)
def evaluator(expression: Expr) -> Callable[[Mapping[sympy.Symbol, Any]], Any]:
    """Return a function from the symbols' values to the expression's. Unlike `lambdify`, it is exact."""
    if expression.is_Symbol:
        return operator.itemgetter(expression)
    if expression.is_Atom:
        number = float(expression)
        return lambda values: number
    args = [evaluator(arg) for arg in expression.args]
    if expression.is_Add or expression.is_Mul:
        join = operator.add if expression.is_Add else operator.mul
        if len(args) == 2:  # the commonest, which every row of a sweep pays for
            return lambda values: join(args[0](values), args[1](values))
        return lambda values: reduce(join, [arg(values) for arg in args])
    function = np.power if expression.is_Pow else type(expression).numeric
    return lambda values: 1.0 * function(*[arg(values) for arg in args])


def degree(expression: Expr, symbols: set[sympy.Symbol]) -> float:
    """Return the joint polynomial degree in the symbols, or infinity if it is no polynomial.

    Derivatives cannot tell: the second derivative of clip(u, -1, 1) is zero almost everywhere.
    """
    if not expression.free_symbols & symbols:
        return 0
    if expression.is_Symbol:
        return 1
    degrees = [degree(arg, symbols) for arg in expression.args]
    if expression.is_Add or (isinstance(expression, where) and degrees[0] == 0):
        return max(degrees)
    if expression.is_Mul:
        return sum(degrees)
    if expression.is_Pow and expression.exp > 0:
        return degrees[0] * int(expression.exp)
    return math.inf
