"""How each NumPy function that a model may call is written as an expression."""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from . import operations as op
from .expression import LEAVES, Expr, number, step

_multiply, _divide = partial(step, "multiply"), partial(step, "divide")


def _power(base: Expr, exponent: Expr) -> Expr:
    return op.raised(base, exponent.value) if exponent.operation == "number" else op.power(base, exponent)


def _truth(x: Expr) -> Expr:
    return x if x.operation in op.COMPARISONS else 1 - op.equal(x, 0)


def _sign(x: Expr) -> Expr:
    return op.where(op.less(0, x), 1, op.where(op.less(x, 0), -1, x))  # zero and NaN stay as they are


def _logaddexp(a: Expr, b: Expr) -> Expr:
    return op.where(op.less(a, b), b + op.log1p(op.exp(a - b)), a + op.log1p(op.exp(b - a)))


def _exprel(x: Expr) -> Expr:
    # Near 0, the quotient's slope would cancel.
    series = 1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120))))
    return op.where(op.less(op.absolute(x), 1e-3), series, op.expm1(x) / x)


UFUNCS: dict[str, Callable[..., Expr]] = {
    **{name: partial(step, name) for name in op.OPERATIONS},
    **dict.fromkeys(["positive", "conjugate"], lambda x: x),
    **dict.fromkeys(["power", "float_power"], _power),
    "square": lambda x: _multiply(x, x),
    "reciprocal": lambda x: _divide(1, x),
    "fabs": op.absolute,
    "fmin": lambda a, b: op.where(op.equal(b, b), op.where(op.less(a, b), a, b), a),
    "fmax": lambda a, b: op.where(op.equal(b, b), op.where(op.less(b, a), a, b), a),
    "sign": _sign,
    "copysign": lambda x, y: op.where(op.less(y, 0), -op.absolute(x), op.absolute(x)),
    "heaviside": lambda x, at_zero: op.where(op.equal(x, 0), at_zero, op.maximum(_sign(x), 0)),
    "ceil": lambda x: -op.floor(-x),
    "trunc": lambda x: op.where(op.less(x, 0), -op.floor(-x), op.floor(x)),
    "fmod": lambda x, y: _sign(x) * op.remainder(op.absolute(x), op.absolute(y)),
    "tan": lambda x: op.sin(x) / op.cos(x),
    "exp2": lambda x: op.power(2, x),
    "logaddexp": _logaddexp,
    "expit": lambda x: 1 / (1 + op.exp(-x)),
    "logit": lambda x: op.log(x / (1 - x)),
    "exprel": _exprel,
    "greater": lambda a, b: op.less(b, a),
    "greater_equal": lambda a, b: op.less_equal(b, a),
    "not_equal": lambda a, b: 1 - op.equal(a, b),
    **dict.fromkeys(["deg2rad", "radians"], lambda x: x * (math.pi / 180)),
    **dict.fromkeys(["rad2deg", "degrees"], lambda x: x * (180 / math.pi)),
    **dict.fromkeys(["logical_and", "bitwise_and"], lambda a, b: _truth(a) * _truth(b)),
    **dict.fromkeys(["logical_or", "bitwise_or"], lambda a, b: op.maximum(_truth(a), _truth(b))),
    **dict.fromkeys(["logical_xor", "bitwise_xor"], lambda a, b: 1 - op.equal(_truth(a), _truth(b))),
    **dict.fromkeys(["logical_not", "invert"], lambda x: op.equal(x, 0)),
    "where": op.choose,
    "sinc": lambda x: op.where(op.equal(x, 0), 1, op.sin(math.pi * x) / (math.pi * x)),
}


def from_tape(tape: Sequence[tuple[Any, ...]]) -> list[Expr]:
    """Return the expression of each entry: a leaf, or a name in `UFUNCS` with positions of earlier ones."""
    made: list[Expr] = []
    for name, *args in tape:
        node = LEAVES[name](*args) if name in LEAVES else UFUNCS[name](*(made[k] for k in args))
        if node.args and all(arg.operation == "number" for arg in node.args):
            with np.errstate(all="ignore"):
                node = number(op.OPERATIONS[node.operation].numeric(*(arg.value for arg in node.args)))
        made.append(node)
    return made
