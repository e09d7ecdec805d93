"""The operations that an expression may hold, each with its value in NumPy and its partial derivatives.

A comparison is a number, 1 or 0. The operations that select (`where`, `minimum` and the like) have their
derivatives in `derivatives.py`, since the branch not taken must not even be multiplied by zero.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .expression import ONE, ZERO, Expr, step

LARGEST_WHOLE_POWER = 64


class Operation(NamedTuple):
    """`partials` takes the result and then the operands. It is None for a piecewise constant result."""

    numeric: Callable[..., Any]
    partials: Callable[..., Any] | None


OPERATIONS: dict[str, Operation] = {}


def _define(
    name: str, partials: Callable[..., Any] | None = None, numeric: Any = None
) -> Callable[..., Expr]:
    OPERATIONS[name] = Operation(numeric or getattr(np, name), partials)
    return partial(step, name)


def _as_number(comparison: Callable[..., Any]) -> Callable[..., Any]:
    return lambda a, b: 1.0 * comparison(a, b)


def pack_table(points: np.ndarray, values: np.ndarray) -> bytes:
    """Return the data of a table."""
    return np.array([points, values], "<f8").tobytes()


def unpack_table(data: bytes) -> np.ndarray:
    """Return a table's points and values as two rows."""
    return np.frombuffer(data, "<f8").reshape(2, -1)


def table_slopes(points: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the slope before the first point, and after each."""
    return np.pad(np.diff(values) / np.diff(points), 1)


def _interp_slope(x: Any, data: bytes) -> Any:
    points, values = unpack_table(data)
    return table_slopes(points, values)[np.searchsorted(points, x, "right")]


def _power_partials(result: Expr, x: Expr, y: Expr) -> tuple[Expr, Expr]:
    lower = raised(x, y.value - 1) if y.operation == "number" else power(x, y - 1)
    return chain(y, lower), chain(result, log(x))


_ROOT_PI = math.sqrt(math.pi)

_define("add", lambda _, a, b: (ONE, ONE), operator.add)
_define("subtract", lambda _, a, b: (ONE, -ONE), operator.sub)
_define("multiply", lambda _, a, b: (b, a), operator.mul)
_define("divide", lambda q, a, b: (1 / b, -(q * (1 / b))))
_define("negative", lambda _, x: -ONE, operator.neg)
# A product in which 0 times anything is 0, as the chain rule needs where a factor overflows.
chain = _define("chain", lambda _, a, b: (b, a), lambda a, b: np.where((a == 0) | (b == 0), 0.0, a * b))

less, less_equal, equal = (
    _define(x, None, _as_number(getattr(np, x))) for x in ("less", "less_equal", "equal")
)
floor, rint, floor_divide = _define("floor"), _define("rint"), _define("floor_divide")
remainder = _define("remainder", lambda _, x, y: (ONE, -floor_divide(x, y)))
where, minimum, maximum = _define("where"), _define("minimum"), _define("maximum")
absolute = _define("absolute")
interp_slope = _define("interp_slope", None, _interp_slope)
interp = _define(
    "interp",
    lambda _, x, data: (interp_slope(x, data), ZERO),
    lambda x, data: np.interp(x, *unpack_table(data)),
)

sqrt = _define("sqrt", lambda root, x: 0.5 / root)
_define("cbrt", lambda root, x: 1 / (3 * (root * root)))
_define("hypot", lambda length, x, y: (chain(x, 1 / length), chain(y, 1 / length)))
power = _define("power", _power_partials)
exp = _define("exp", lambda result, x: result)
expm1 = _define("expm1", lambda _, x: exp(x))
log = _define("log", lambda _, x: 1 / x)
_define("log2", lambda _, x: (1 / math.log(2)) / x)
_define("log10", lambda _, x: (1 / math.log(10)) / x)
log1p = _define("log1p", lambda _, x: 1 / (1 + x))
sin: Callable[..., Expr] = _define("sin", lambda _, x: cos(x))
cos: Callable[..., Expr] = _define("cos", lambda _, x: -sin(x))
_define("tanh", lambda result, x: 1 - result * result)
_define("sinh", lambda _, x: step("cosh", x))
_define("cosh", lambda _, x: step("sinh", x))
arcsin = _define("arcsin", lambda _, x: 1 / sqrt((1 - x) * (1 + x)))
arccos = _define("arccos", lambda _, x: -1 / sqrt((1 - x) * (1 + x)))
_define("arctan", lambda _, x: 1 / (1 + x * x))
_define("arctan2", lambda _, y, x: (x / (x * x + y * y), -y / (x * x + y * y)))
_define("arcsinh", lambda _, x: 1 / sqrt(x * x + 1))
_define("arccosh", lambda _, x: 1 / sqrt((x - 1) * (x + 1)))
_define("arctanh", lambda _, x: 1 / ((1 - x) * (1 + x)))
_define("erf", lambda _, x: 2 / _ROOT_PI * exp(-(x * x)), np.vectorize(math.erf, otypes=[float]))
_define("erfc", lambda _, x: -2 / _ROOT_PI * exp(-(x * x)), np.vectorize(math.erfc, otypes=[float]))

SUMS = ("add", "subtract", "negative")
PRODUCTS = ("multiply", "chain")
ARITHMETIC = (*SUMS, *PRODUCTS, "divide")
COMPARISONS = ("less", "less_equal", "equal")
STAIRS = ("floor", "rint", "floor_divide", "remainder")
JUMPS = (*COMPARISONS, *STAIRS, "interp_slope")
KINKS = ("absolute", "minimum", "maximum", "interp")
WAVES = ("sin", "cos")


def raised(x: Expr, exponent: float) -> Expr:
    """Return a constant power, with the shortcuts that NumPy takes."""
    shortcuts: dict[float, Callable[[], Expr]] = {
        0: lambda: ONE,
        1: lambda: x,
        2: lambda: step("multiply", x, x),
        -1: lambda: step("divide", 1, x),
        0.5: lambda: sqrt(x),
    }
    return shortcuts[exponent]() if exponent in shortcuts else power(x, exponent)


def whole_exponent(node: Expr) -> int | None:
    """Return the exponent of a power that takes only a few multiplications, and otherwise None."""
    if node.operation != "power" or (exponent := node.args[1]).operation != "number":
        return None
    is_whole = (
        exponent.value.is_integer()
        and 2 <= abs(exponent.value) <= LARGEST_WHOLE_POWER
        and exponent.value != 2
    )
    return int(exponent.value) if is_whole else None


def level(jump: Expr) -> Expr:
    """Return the piecewise constant expression that changes where one of the `JUMPS` does."""
    return floor_divide(*jump.args) if jump.operation == "remainder" else jump


def choose(condition: Expr, chosen: Expr, otherwise: Expr) -> Expr:
    """Return `where`, or the one value that both branches have."""
    return chosen if chosen is otherwise else where(condition, chosen, otherwise)
