"""The stand-in for a number that a user's function is called on, and which records what is done to it.

The record is a tape of plain tuples. That is cheap enough to make for every network in a sweep, and
equal tapes are turned into expressions only once.
"""

import itertools
import numbers
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NoReturn

import numpy as np

from .._errors import TraceError
from .._expressions.numpy_rules import UFUNCS
from .._expressions.operations import pack_table

# ("symbol", name), ("number", value), ("table", data), or a name in UFUNCS with earlier positions.
Entry = tuple[Any, ...]

_CONDITIONS = ("less", "greater", "equal", "not_equal", "logical", "bitwise", "invert")
_KEEPING_CONDITIONS = ("multiply", "minimum", "maximum", "absolute", "where")  # as NumPy's booleans do
_MOST_POINTS_IN_CODE = 5  # a longer table is searched


def _operator(name: str, reflected: bool = False) -> Callable[..., Any]:
    def method(self: "Tracer", other: Any) -> Any:
        if self.is_condition or not isinstance(other, (Tracer, float, int)):
            return _apply(name, *((other, self) if reflected else (self, other)))
        position = position_of(other, self.tape)
        return Tracer(
            self.tape, (name, position, self.position) if reflected else (name, self.position, position)
        )

    return method


class Tracer(np.lib.mixins.NDArrayOperatorsMixin):
    """One symbolic number that behaves like a NumPy scalar. Making one appends its entry to the tape."""

    __slots__ = ("is_condition", "position", "tape")
    shape, ndim, size = (), 0, 1

    def __init__(self, tape: list[Entry], entry: Entry, is_condition: bool = False) -> None:
        self.tape, self.position, self.is_condition = tape, len(tape), is_condition
        tape.append(entry)

    # The commonest operators skip NumPy's dispatch.
    __add__, __radd__ = _operator("add"), _operator("add", reflected=True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", reflected=True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", reflected=True)
    __truediv__, __rtruediv__ = _operator("divide"), _operator("divide", reflected=True)

    def __xor__(self, other: Any) -> Any:
        if not (_is_condition(self) and _is_condition(other)):
            raise TraceError("`^` is not a power in Python. Write x**2 for x^2.")
        return _apply("bitwise_xor", self, other)

    __rxor__ = __ixor__ = __xor__

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        if method != "__call__" or ufunc.__name__ not in UFUNCS:
            _unsupported(ufunc.__name__)
        if "where" in options:
            raise TraceError(f"np.{ufunc.__name__} cannot take where= here. Write np.where(condition, a, b).")
        result = _apply(ufunc.__name__, *inputs)
        if "out" not in options:
            return result
        # `out` is how NumPy spells +=, which for a scalar makes a new value.
        (out,) = options["out"]
        if isinstance(out, np.ndarray):
            out[...] = result
            return out
        if out is not inputs[0]:
            hint = " For another base, write np.log(x) / np.log(base)." if ufunc is np.log else ""
            raise TraceError(f"np.{ufunc.__name__} was given {ufunc.nin + 1} arguments: drop one.{hint}")
        return result

    def __array_function__(self, function: Any, types: Any, args: Any, options: Any) -> Any:
        if function.__name__ not in _ARRAY_FUNCTIONS:
            _unsupported(function.__name__)
        return _ARRAY_FUNCTIONS[function.__name__](*args, **options)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        # On an array of objects, np.sin calls each one's .sin().
        if name not in UFUNCS:
            raise AttributeError(f"a state or parameter is one plain number here, with no .{name}")
        return partial(_apply, name, self)

    def __bool__(self) -> NoReturn:
        raise TraceError(
            "`if`, `and`, `or`, `min` and `max` cannot depend on a state or parameter. Write "
            "np.where(condition, a, b), `&` and `|`, np.minimum, np.maximum or np.clip, and apply them to "
            "one variable at a time, not to a list or array of several."
        )

    def __float__(self) -> NoReturn:
        raise TraceError(
            "a state or parameter cannot become a Python number. Write np.sin for math.sin, np.exp for "
            "math.exp and so on, drop float() and int(), and return a tuple instead of filling an array of "
            "floats."
        )

    __int__ = __index__ = __round__ = __float__

    def __iter__(self) -> NoReturn:
        raise TraceError(
            "a state or parameter is one plain number here, not an array. Take one positional argument "
            "for each variable, as in f(x, y, z), and leave the other nodes to a coupling."
        )

    def __getitem__(self, *_: Any) -> NoReturn:
        self.__iter__()

    def __setitem__(self, *_: Any) -> NoReturn:
        raise TraceError("a state or parameter cannot be assigned into. Write x = np.where(condition, a, x).")

    def __repr__(self) -> str:
        return "<a state or parameter>"

    def clip(self, min: Any = None, max: Any = None) -> Any:
        """Limit the value, as `np.clip` does."""
        return _clip(self, min, max)

    def astype(self, dtype: Any) -> Any:
        """Convert the value, as for `(x > 0).astype(float)`."""
        kind = np.dtype(dtype).kind
        return np.positive(self) if kind == "f" else self != 0 if kind == "b" else np.trunc(self)


def position_of(value: Any, tape: list[Entry]) -> int:
    """Return where a tracer stands on the tape, or put a plain number on it."""
    if isinstance(value, Tracer):
        if value.tape is not tape:
            raise TraceError(
                "it uses a value that was kept from an earlier call. Compute it afresh each time."
            )
        return value.position
    if isinstance(value, (float, int, numbers.Real, np.bool_)):
        tape.append(("number", float(value)))
        return len(tape) - 1
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return position_of(value.item(), tape)
    if isinstance(value, numbers.Complex):
        raise TraceError("complex numbers are not supported. Use a variable each for the two parts.")
    if np.ndim(value) > 0:
        raise TraceError(
            "a result is an array where one number belongs. The function describes one node or edge: "
            "pass data for each as a keyword parameter."
        )
    if value is None:
        raise TraceError("None stands where a number belongs. Is a `return` missing?")
    raise TraceError(f"{value!r} is not a number. Return one expression for each result.")


def _is_condition(value: Any) -> bool:
    return value.is_condition if isinstance(value, Tracer) else isinstance(value, bool | np.bool_)


def _may_be_boolean(value: Any) -> bool:
    """Return whether a value is a condition, or a parameter that may have been given as True or False."""
    kind, name, *_ = value.tape[value.position] if isinstance(value, Tracer) else (None, None)
    return _is_condition(value) or (kind == "symbol" and name.rpartition("source_")[2][0] in "pc")


def _check_booleans(name: str, inputs: Sequence[Any]) -> None:
    """Refuse the steps whose meaning in NumPy depends on a type, since all values are floats here."""
    if name == "add" and all(map(_is_condition, inputs)):
        raise TraceError(
            "NumPy adds two conditions as `or`, so True + True is 1. Write a | b for that, or "
            "1.0 * a + b to count them."
        )
    if name.startswith(("bitwise", "invert")) and not all(map(_may_be_boolean, inputs)):
        raise TraceError(
            "`&`, `|` and `~` take conditions here, each in brackets: (x > 0) & (x < 1). "
            "For the bits of a whole number, use % and //."
        )


def _apply(name: str, *inputs: Any) -> Any:
    if any(isinstance(value, (np.ndarray, list, tuple)) for value in inputs):
        elementwise = np.frompyfunc(partial(_apply, name), len(inputs), 1)
        return elementwise(*(np.asarray(value, dtype=object) for value in inputs))
    tape = next((value.tape for value in inputs if isinstance(value, Tracer)), None)
    if tape is None:
        return np.where(*inputs)[()] if name == "where" else getattr(np, name)(*inputs)
    _check_booleans(name, inputs)
    is_condition = name.startswith(_CONDITIONS) or (
        name in _KEEPING_CONDITIONS and all(map(_is_condition, inputs[name == "where" :]))
    )
    return Tracer(tape, (name, *[position_of(value, tape) for value in inputs]), is_condition)


def _unsupported(name: str) -> NoReturn:
    if name in _INSTEAD:
        raise TraceError(f"{name} is not supported. {_INSTEAD[name]}")
    raise TraceError(
        f"{name} is not supported. The function describes one node or edge: write it with arithmetic "
        "and elementwise functions such as np.sin, np.exp, np.clip and np.where."
    )


def _clip(a: Any, a_min: Any = None, a_max: Any = None, *, min: Any = None, max: Any = None) -> Any:
    for bounds, limit in [((a_min, min), "maximum"), ((a_max, max), "minimum")]:
        for bound in bounds:
            a = a if bound is None else _apply(limit, a, bound)
    return a


def _where(condition: Any, *branches: Any) -> Any:
    if len(branches) != 2:
        raise TraceError("np.where needs both branches here: np.where(condition, a, b).")
    return _apply("where", condition, *branches)


def _select(condlist: Sequence[Any], choicelist: Sequence[Any], default: Any = 0) -> Any:
    for condition, choice in reversed(list(zip(condlist, choicelist, strict=True))):
        default = _apply("where", condition, choice, default)
    return default


def _interp(x: Any, xp: Any, fp: Any, left: Any = None, right: Any = None, period: Any = None) -> Any:
    points, values = np.asarray(xp), np.asarray(fp)
    if points.ndim != 1 or points.shape != values.shape or not len(points):
        raise TraceError(f"np.interp needs as many values as points, not {values.shape} and {points.shape}.")
    is_data = not any(
        isinstance(y, Tracer) for each in (points, values) if each.dtype == object for y in each
    )
    if period is not None:
        if not is_data or isinstance(period, Tracer):
            raise TraceError("np.interp takes period= only with plain numbers. Write x % period instead.")
        period, left, right = abs(period), None, None
        points, order = np.unique(points % period, return_index=True)
        points = np.concatenate([points[-1:] - period, points, points[:1] + period])
        x, values = x % period, values[[order[-1], *order, order[0]]]
    known = points if is_data else [point for point in points if not isinstance(point, Tracer)]
    if not (np.diff(known) > 0).all():
        raise TraceError("np.interp needs strictly increasing points. For a jump, write np.where.")
    if is_data and not np.isfinite(np.array([points, values], float)).all():
        raise TraceError("np.interp was given a NaN or an infinite number. Drop those rows of the table.")
    if is_data and len(points) > _MOST_POINTS_IN_CODE:
        data = Tracer(x.tape, ("table", pack_table(points, values)))
        result = _apply("interp", x, data)
    else:
        result = _by_pieces(x, points.tolist(), values.tolist())
    result = result if left is None else _apply("where", x < points[0], left, result)
    return result if right is None else _apply("where", x > points[-1], right, result)


def _by_pieces(x: Any, points: list[Any], values: list[Any]) -> Any:
    inside, result = _clip(x, points[0], points[-1]), values[-1]
    for (x1, y1), (x0, y0) in itertools.pairwise(zip(points[::-1], values[::-1], strict=True)):
        result = _apply("where", x >= x1, result, (y1 - y0) / (x1 - x0) * (inside - x0) + y0)
    return result


def _polyval(p: Sequence[Any], x: Any) -> Any:
    total = 0
    for coefficient in p:
        total = total * x + coefficient
    return total


def _round(a: Any, decimals: int = 0) -> Any:
    if decimals < 0:
        return np.rint(a / 10.0**-decimals) * 10.0**-decimals
    return np.rint(a * 10.0**decimals) / 10.0**decimals


_INSTEAD = {
    **dict.fromkeys(["max", "amax"], "For the larger of two numbers, write np.maximum(a, b)."),
    **dict.fromkeys(["min", "amin"], "For the smaller of two numbers, write np.minimum(a, b)."),
    **dict.fromkeys(
        ["sum", "mean", "roll", "dot", "matmul"],
        "Each argument is one number, of one node or edge. For input from other nodes, add a layer: "
        "gd.Fixed(graph, coupling).",
    ),
    "piecewise": "Write np.where or np.select.",
}

_ARRAY_FUNCTIONS: dict[str, Callable[..., Any]] = {
    "clip": _clip,
    "where": _where,
    "sinc": partial(_apply, "sinc"),
    "select": _select,
    "interp": _interp,
    "polyval": _polyval,
    "round": _round,
    "around": _round,
    "fix": np.trunc,
    "real": lambda value: value,
    "zeros_like": lambda a, dtype=float: 0.0,
    "ones_like": lambda a, dtype=float: 1.0,
    "full_like": lambda a, fill_value: fill_value,
    "stack": lambda arrays, axis=0: np.array(arrays),
    "hstack": np.array,
    "ndim": lambda a: 0,
    "shape": lambda a: (),
}
