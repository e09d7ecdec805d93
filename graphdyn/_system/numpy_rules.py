"""How each NumPy function that a model may call is written as an expression."""

import math
import operator
from collections.abc import Callable

import sympy

from . import functions as f
from .functions import Expr

_LARGEST_WHOLE_POWER = 64


def _power(base: Expr, exponent: Expr) -> Expr:
    if exponent.is_Number and abs(exponent) <= _LARGEST_WHOLE_POWER:
        if exponent.is_Integer:
            return base**exponent
        if float(2 * exponent).is_integer():
            return f.sqrt(base) ** int(2 * exponent)
    return f.power(base, exponent)


def _truth(x: Expr) -> Expr:
    return x if isinstance(x, f.COMPARISONS) else 1 - f.equal(x, 0)


def _sign(x: Expr) -> Expr:
    return f.choose(f.less(0, x), 1, f.choose(f.less(x, 0), -1, x))  # zero and NaN stay as they are


def _trunc(x: Expr) -> Expr:
    return _sign(x) * f.floor(f.absolute(x))


def _divmod(x: Expr, y: Expr) -> tuple[Expr, Expr]:
    """Return the whole quotient and the remainder. A rounded x / y can be one off: 49 * (1 / 49) < 1."""
    whole = f.floor(x / y)
    rest = x - y * whole
    ahead = f.choose(f.less(y, 0), -rest, rest)
    shift = f.less_equal(f.absolute(y), ahead) - f.less(ahead, 0)
    return whole + shift, rest - y * shift


def _logaddexp(a: Expr, b: Expr) -> Expr:
    return f.maximum(a, b) + f.log1p(f.exp(-f.absolute(a - b)))


UFUNCS: dict[str, Callable[..., Expr]] = {
    **f.FUNCTIONS,
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "positive": operator.pos,
    "conjugate": operator.pos,
    "power": _power,
    "float_power": _power,
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "hypot": lambda x, y: f.sqrt(x**2 + y**2),
    "fabs": f.absolute,
    "fmin": lambda a, b: f.choose(f.equal(b, b), f.choose(f.less(a, b), a, b), a),
    "fmax": lambda a, b: f.choose(f.equal(b, b), f.choose(f.less(b, a), a, b), a),
    "sign": _sign,
    "copysign": lambda x, y: f.choose(f.less(y, 0), -1, 1) * f.absolute(x),
    "heaviside": lambda x, at_zero: f.choose(f.equal(x, 0), at_zero, f.maximum(_sign(x), 0)),
    "ceil": lambda x: -f.floor(-x),
    "trunc": _trunc,
    "floor_divide": lambda x, y: _divmod(x, y)[0],
    "remainder": lambda x, y: _divmod(x, y)[1],
    "fmod": lambda x, y: _sign(x) * _divmod(f.absolute(x), f.absolute(y))[1],
    "tan": lambda x: f.sin(x) / f.cos(x),
    "exp2": lambda x: f.exp(x * math.log(2)),
    "log2": lambda x: f.log(x) / math.log(2),
    "log10": lambda x: f.log(x) / math.log(10),
    "logaddexp": _logaddexp,
    "expit": lambda x: 1 / (1 + f.exp(-x)),
    "logit": lambda x: f.log(x / (1 - x)),
    "exprel": lambda x: f.choose(f.equal(x, 0), 1, f.expm1(x) / x),
    "greater": lambda a, b: f.less(b, a),
    "greater_equal": lambda a, b: f.less_equal(b, a),
    "not_equal": lambda a, b: 1 - f.equal(a, b),
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / math.pi)),
    **dict.fromkeys(["logical_and", "bitwise_and"], lambda a, b: _truth(a) * _truth(b)),
    **dict.fromkeys(["logical_or", "bitwise_or"], lambda a, b: f.maximum(_truth(a), _truth(b))),
    **dict.fromkeys(["logical_xor", "bitwise_xor"], lambda a, b: 1 - f.equal(_truth(a), _truth(b))),
    **dict.fromkeys(["logical_not", "invert"], lambda x: f.equal(x, 0)),
    "where": f.choose,
    "sinc": lambda x: f.choose(f.equal(x, 0), 1, f.sin(math.pi * x) / (math.pi * x)),
}


def constant(value: float) -> Expr:
    """Return a float as an exact expression; whole numbers become integers, so that x**2.0 is x*x."""
    return sympy.Integer(int(value)) if value.is_integer() and abs(value) < 2**53 else sympy.Float(value)
